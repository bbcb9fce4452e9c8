"""The audit trail: what ``log`` shows of a period, and what it says of changes that no tag records."""

import csv
import io
import json
import re
import shlex
from datetime import UTC, datetime

import pytest

from tests.docs.test_tutorial import FENCE, page
from tests.support.fake_github import FakeGitHub
from tests.support.gate import DIRECTORY, NAMED, POLICY, RAISE, SETTINGS, USERS, directory, limit, terms
from tests.support.releases import BUNDLE, Releases, clone_of, denial, rechained, retag
from tests.support.repos import FINANCE, Repo, limit_policy

FIRST_COLUMNS = (
    "policy,version,date,commit,change,pull_request,issue,item,kind,direction,flips,sentence,"
    "approved_by,approved_at,basis,late,reason,"
)
PROMOTED = {"u-2": {"role": "finance_admin", "github": "director"}}
REFACTORED = {
    POLICY: limit_policy(10000).replace("10000", "10000 and (action.urgent or not action.urgent)"),
    **denial("ops", "db.drop"),
}


def at(hub, *moment):
    hub.now = datetime(2025, *moment, tzinfo=UTC)


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    """The history behind the example in docs/audit.md."""
    folder = tmp_path_factory.mktemp("quarter")
    files = NAMED | denial("ops", "db.drop")
    with FakeGitHub(folder / "hub", files, now=datetime(2025, 9, 1, tzinfo=UTC)) as hub:
        releases = Releases(hub, folder)
        releases.adopt()
        at(hub, 9, 30, 23, 50)
        releases.land(limit(7000))
        at(hub, 10, 1, 0, 10)
        assert releases.release() == ["finance/v2"]

        at(hub, 10, 14)
        pull = hub.open_pull(limit(20000))
        hub.comment(pull, f"/kernos reject {releases.ids(pull)} far too high")
        hub.push(pull, RAISE)
        releases.approve_against(pull, hub.tip())
        hub.merge(pull, by="colleague")
        assert releases.release() == ["finance/v3"]

        at(hub, 11, 3)
        releases.land(directory(**PROMOTED) | terms(more="      sla: 8h\n"), reason="cover for leave")
        assert releases.release() == []
        at(hub, 11, 20)
        hub.merge(
            hub.open_pull(REFACTORED | {"policies/ops.policy": "# Ours\n" + files["policies/ops.policy"]})
        )
        assert releases.release() == ["finance/v4", "ops/v2"]

        at(hub, 12, 18)
        releases.land({DIRECTORY: json.dumps({"users": {"u-1": USERS["u-1"], "u-3": USERS["u-3"]}})})
        assert releases.release() == []
        yield releases.clone()


def rows(clone, *arguments):
    done = clone.cli("log", "--format", "csv", *arguments)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def once(found):
    return [row for row in found if row["first_listing"] == "true"]


def cells(found, *columns):
    return [tuple(row[column] for column in columns) for row in found]


def logged(clone, *arguments):
    return json.loads(clone.cli("log", "--format", "json", *arguments).stdout)


def test_the_manuals_example(quarter):
    section = page("audit.md").partition("## A quarter's changes")[2].partition("\n## ")[0]
    (_, command), (_, quoted), *_ = FENCE.findall(section)
    printed = quarter.cli(*shlex.split(command)[1:]).stdout
    assert re.sub(r"\b[0-9a-f]{12}\b", "*", quoted) == re.sub(r"\b[0-9a-f]{12}\b", "*", printed)


def test_the_manual_explains_every_column(quarter):
    header = quarter.cli("log", "--format", "csv").stdout.splitlines()[0]
    assert header.startswith(FIRST_COLUMNS)
    assert [name for name in header.split(",") if f"`{name}`" not in page("audit.md")] == []


def test_each_event_of_the_quarter_is_one_row_with_its_pull_request(quarter):
    found = once(rows(quarter, "--since", "1 Oct 2025", "--until", "31.12.2025"))
    assert sorted(cells(found, "pull_request", "kind", "direction", "approved_by", "reason")) == [
        ("2", "flips", "loosens", "reviewer", "agreed with treasury"),
        ("2", "rejection", "", "", "far too high"),
        ("2", "unseen", "reroutes", "reviewer", "agreed with treasury"),
        *[("3", "governance", "", "reviewer", "cover for leave")] * 2,
        ("4", "equivalent", "", "", ""),
        ("4", "unchanged", "", "", ""),
        ("5", "", "", "", ""),
    ]
    by_kind = {row["kind"]: row for row in found}
    assert cells([by_kind["flips"]], "author", "merged_by", "role", "dated_by") == [
        ("author", "colleague", "finance_admin", "forge")
    ]
    assert cells([by_kind["rejection"]], "rejected_by", "ending", "ending_reason") == [
        ("reviewer", "lifted", "agreed with treasury")
    ]
    governance = [row for row in found if row["kind"] == "governance"]
    assert set(cells(governance, "versions", "directory")) == {
        ("finance@4 | ops@2", "u-2 (director) lost the role director and gained the role finance_admin"),
        ("finance@4 | ops@2", ""),
    }
    assert any("review.sla" in row["details"] for row in governance)


def test_a_change_belongs_to_the_period_of_its_merge_and_not_of_its_tag(quarter):
    assert cells(rows(quarter, "finance", "--until", "2025-09"), "version", "pull_request") == [
        *(("2", "1"), ("2", "1"), ("1", ""))
    ]
    assert rows(quarter, "--since", "2025-10-01", "--until", "2025-10-01") == []
    assert len(rows(quarter, "--since", "2025-10-01 00:00+01:00", "--until", "2025-10-01")) == 2
    found = logged(quarter, "--since", "2025-11-03", "--until", "2025-11-03")
    assert [(each["kind"], each["pull_request"]) for each in found["events"]] == [("governance", 3)] * 2
    assert [len(each["items"]) for each in found["versions"]] == [2, 2]
    assert (found["since"], found["until"]) == ("2025-11-03T00:00:00Z", "2025-11-03T23:59:59Z")


def test_one_policys_log_has_the_governance_too(quarter):
    assert cells(rows(quarter, "ops@2"), "policy", "kind") == [("ops", "governance")] * 2 + [
        ("ops", "unchanged")
    ]


def test_one_policys_log_warns_of_governance_that_only_another_records(start):
    releases, _ = start(NAMED | denial("ops", "db.drop"))
    releases.land(directory(**PROMOTED))
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    clone = releases.clone()
    assert "only other policies' tags record the governance items of #1" in clone.cli("log", "ops").stderr
    assert clone.cli("log", "finance").stderr == ""


def test_an_empty_period_gives_the_header_alone(quarter):
    for form in "csv", "table":
        done = quarter.cli("log", "--format", form, "--since", "2026")
        assert (done.returncode, len(done.stdout.splitlines()), done.stderr) == (0, 1, "")
    found = logged(quarter, "--since", "2026")
    assert [found[key] for key in ("versions", "events", "untagged", "gaps")] == [[]] * 4


@pytest.mark.parametrize("period", [("--since", "2025-Q1", "--until", "2025-Q2"), ("--until", "2024")])
def test_a_period_from_before_the_baseline_gets_a_warning(quarter, period):
    done = quarter.cli("log", "--format", "csv", *period)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)
    assert "starts before the baseline of 2025-09-01" in done.stderr


def test_a_date_that_could_mean_two_days_is_refused(quarter):
    done = quarter.cli("log", "--format", "csv", "--since", "01/02/2025")
    assert (done.returncode, done.stdout, "1 February or 2 January" in done.stderr) == (2, "", True)


def test_a_merged_change_without_a_version_is_listed_as_such(quarter):
    done = quarter.cli("log", "--format", "csv", "--since", "2025-12")
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert (row["change"], row["author"], row["approved_by"]) == (
        "untagged",
        "author <author@example.com>",
        "",
    )
    assert row["directory"] == "u-2 was removed, lost the role finance_admin and lost the login director"
    assert "no tag yet records 1 merged change" in done.stderr


def test_a_held_change_is_untagged_until_it_is_taken_back(start):
    releases, hub = start()
    pushed = hub.commit(RAISE, message="=HYPERLINK(1);=2")
    hub.commit(
        {"README.md": "Nothing to review", "corpora/finance.more.jsonl": FINANCE["corpora/finance.jsonl"]}
    )
    (found,) = logged(releases.clone())["untagged"]
    assert (found["commit"], found["change"], found["changed"]) == (
        pushed,
        "untagged",
        ["the policy finance"],
    )
    reverted = hub.commit(limit(5000))
    assert [each["change"] for each in logged(releases.clone())["untagged"]] == ["undone"] * 2
    releases.land(limit(6000))
    releases.release()
    clone = releases.clone()
    assert cells(rows(clone)[:2], "commit", "change") == [(reverted, "undone"), (pushed, "undone")]
    assert ";=2" not in clone.cli("log", "--format", "csv").stdout
    assert "taken back before the next version" in clone.cli("log").stdout


def test_a_change_whose_tag_was_not_fetched_does_not_pass_for_undone(quarter, tmp_path):
    clone = clone_of(quarter.path, tmp_path)
    clone.git("tag", "-d", "policy/finance/v3")
    assert cells(rows(clone, "--since", "2025-10", "--until", "2025-10"), "pull_request", "change") == [
        ("2", "untagged")
    ]


def test_an_item_of_a_shared_set_is_listed_under_the_policy_that_was_edited(start):
    settings = {SETTINGS: "sets:\n  all:\n    policies: [policies]\n"}
    releases, _ = start(FINANCE | denial("audit", "db.drop") | settings)
    releases.land(RAISE)
    releases.land(denial("audit", "db.wipe"))
    assert releases.release() == ["audit/v2", "finance/v2"]
    found = once(rows(releases.clone(), "--since", "2000"))
    assert set(cells([row for row in found if row["item"]], "policy", "pull_request", "versions")) == {
        ("audit", "2", "audit@2 | finance@2"),
        ("finance", "1", "finance@2 | audit@2"),
    }
    assert sum(int(row["flips"] or 0) for row in found) == 4


def test_joined_steps_name_all_their_authors(start):
    releases, hub = start()
    base = hub.tip()
    hub.merge(hub.open_pull({POLICY: RAISE[POLICY] + "deny when ("}, by="colleague"))
    mend = hub.open_pull(RAISE)
    hub.merge(mend)
    releases.refused()
    releases.approve_late(mend)
    assert releases.evidence("finance/v2")["steps"][0]["base"] == base
    found = cells(rows(releases.clone(), "finance@2"), "pull_request", "landings", "author")
    assert set(found) == {("2", "#1 | #2", "colleague | author")}
    releases.assert_confirmed()


def test_each_of_many_approvers_has_a_row_and_a_line(quarter, tmp_path):
    clone, logins = clone_of(quarter.path, tmp_path), [f"approver-{n}" for n in range(12)]

    def add_approvers(evidence):
        records = evidence["steps"][0]["records"]
        last = evidence["steps"][0]["items"][-1]["id"]
        decided = [each for each in records if each["payload"]["approval_id"] == last][-1]
        records.remove(decided)
        for login in logins:
            more = {"login": login, "reason": f"={login}", "teams": ["acme/treasury"]}
            records.append(decided | {"payload": decided["payload"] | more})
        rechained(records)

    retag(clone.path, "policy/finance/v2", add_approvers)
    assert cells(rows(clone, "finance@2"), "approved_by", "reason", "teams")[-12:] == [
        (login, f"'={login}", "acme/treasury") for login in logins
    ]
    assert clone.cli("log", "finance@2").stdout.count(" of acme/treasury: =approver-") == 12
    summary = clone.git("tag", "-l", "--format=%(contents)", "policy/finance/v2")
    assert "by approver-9 (approver, acme/treasury): =approver-9\n  and 2 more\n" in summary


def test_a_tag_of_the_first_format_takes_its_authors_and_dates_from_the_commits(tmp_path):
    clone = clone_of(BUNDLE, tmp_path)
    row, _ = rows(clone, "booking@2")
    assert (row["author"], row["merged_by"], row["dated_by"]) == ("author <author@example.com>", "", "commit")
    assert rows(clone, "booking@2", "--since", row["merged_at"], "--until", row["merged_at"])[0] == row


def test_a_partial_clone_still_lists_what_the_tags_record(quarter, tmp_path):
    quarter.git("config", "uploadpack.allowFilter", "true")
    partial = Repo(tmp_path / "partial")
    partial.git("remote", "add", "origin", f"file://{quarter.path}")
    partial.git("fetch", "-q", "--filter=blob:none", "--tags", "origin")
    partial.git("checkout", "-q", "-B", "main", "origin/main")
    columns = "pull_request", "item", "kind", "approved_by"
    whole = [row for row in rows(quarter) if row["item"]]
    assert cells([row for row in rows(partial) if row["item"]], *columns) == cells(whole, *columns)


def test_the_log_says_what_it_could_not_read(quarter, tmp_path):
    shallow = Repo(tmp_path / "shallow")
    shallow.git("fetch", "-q", "--depth=1", "--tags", f"file://{quarter.path}")
    found = logged(shallow)
    assert (len(found["versions"]), "--unshallow" in found["gaps"][0]) == (6, True)
    clone = clone_of(quarter.path, tmp_path / "clone")
    clone.git("tag", "-f", "policy/finance/v4", "policy/finance/v4^{commit}")
    done = clone.cli("log", "--format", "csv", "--until", "2025-10")
    assert "policy/finance/v4 has no readable evidence" in done.stderr
