"""The ``github`` command, as a process, against a real forge that really refuses merges."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest

from tests.support.gate import (
    CORPUS,
    HOSTILE,
    MARKER,
    NAMED,
    POLICY,
    RAISE,
    REWORDED,
    SETTINGS,
    assert_inert,
    crowded,
    directory,
    limit,
    live_text,
    mistyped,
    terms,
)
from tests.support.gitea import eventually
from tests.support.job import finish_job
from tests.support.repos import FINANCE, ROOT, jsonl, payment
from tests.support.runner import Runner

BOOKING = """\
action: hotel.book
constraints:
  - {path: attributes.city, op: eq, value: Lisbon}
  - {path: payment.amount, op: max, value: %d}
  - {path: payment.currency, op: eq, value: EUR}
"""


class Proposal:
    def __init__(self, project, folder, files, **options):
        self.project, self.runner = project, Runner(project, folder)
        self.number = project.open_pull(files, **options)
        self.judge()

    def after(self, event):
        self.last = self.runner.spawn(event)
        assert self.last.code == 0, self.last.log
        return self.project.state(self.number)

    def judge(self):
        return self.after(self.project.pull_event(self.number))

    def say(self, body, by="reviewer"):
        self.comment = self.project.comment(self.number, body, by)
        return self.after(self.project.comment_event(self.number, self.comment))

    @property
    def approval(self):
        return f"/kernos approve {self.last.ids} agreed with treasury"

    @property
    def report(self):
        (only,) = [body for body in self.project.said_by_gate(self.number) if body.startswith(MARKER)]
        return only

    def merges(self):
        return self.project.merge(self.number)


@pytest.fixture
def propose(new_project, tmp_path):
    return lambda base, files: Proposal(new_project(base), tmp_path, files)


def test_a_raised_cap_waits_for_its_review(propose):
    policy = "policies/booking.constraints.yml"
    stays = jsonl(
        {
            "action": "hotel.book",
            "attributes": {"city": "Lisbon"},
            "payment": {"amount": amount, "currency": "EUR"},
        }
        for amount in (15000, 15001, 20000, 20001)
    )
    change = propose({policy: BOOKING % 15000, "corpora/booking.jsonl": stays}, {policy: BOOKING % 20000})
    assert change.last.outputs["flips"] == "2"
    assert re.search(r"EUR.150\.00.* to .*EUR.200\.00", change.report)
    assert not change.merges()
    assert change.say(change.approval) == "success"
    assert change.merges()


def test_a_change_to_other_files_merges_without_a_comment(propose):
    change = propose(FINANCE, {"README.md": "Agents\n"})
    assert change.project.said_by_gate(change.number) == []
    assert change.merges()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({POLICY: "deny when action.amount > > 5\n"}, f"{POLICY}:1:27"),
        ({SETTINGS: "sets:\n  finance:\n    policies: [policies/finanse.policy]\n"}, "finanse"),
    ],
    ids=["syntax", "pattern"],
)
def test_bad_input_is_red_and_in_the_comment(propose, files, said):
    change = propose(FINANCE, files)
    assert change.project.state(change.number) == "failure"
    assert said in change.report
    assert not change.merges()


def test_only_the_named_approver_counts_and_gets_a_reaction(propose):
    change = propose(NAMED, RAISE)
    for login, state, reactions in ("owner", "pending", []), ("reviewer", "success", ["+1"]):
        assert change.say(change.approval, by=login) == state
        given = change.project.call("GET", f"/issues/comments/{change.comment['id']}/reactions")
        assert [reaction["content"] for reaction in given or []] == reactions
    assert len(change.project.said_by_gate(change.number)) == 2


def test_an_edited_comment_never_counts_and_a_deleted_one_no_longer(propose):
    change = propose(FINANCE, RAISE)
    thanks = change.project.comment(change.number, "thanks")
    time.sleep(1.1)  # Gitea's only sign of an edit is a later timestamp, in whole seconds.
    change.project.call("PATCH", f"/issues/comments/{thanks['id']}", {"body": change.approval}, by="author")
    assert change.judge() == "pending"
    assert change.say(change.approval) == "success"
    time.sleep(1.1)
    assert change.judge() == "success", "the reaction was taken for an edit"
    change.project.call("DELETE", f"/issues/comments/{change.comment['id']}", by="reviewer")
    assert change.after(change.project.comment_event(change.number, change.comment, "deleted")) == "pending"
    assert not change.merges()


def test_an_approval_survives_a_rebase_but_not_a_wider_limit(propose):
    change = propose(FINANCE, RAISE)
    project, approved = change.project, change.project.pull(change.number)["head"]["sha"]
    change.say(change.approval)
    project.commit({"README.md": "Agents\n"})
    project.rebase(change.number)
    project.push(change.number, {POLICY: "# Agreed.\n" + RAISE[POLICY].replace(" and", "\n  and")})
    assert project.pull(change.number)["head"]["sha"] != approved
    assert change.judge() == "success"
    project.push(change.number, limit(11000))
    assert change.judge() == "pending"
    assert "lapsed" in change.report
    assert not change.merges()


def test_the_report_and_the_replies_say_what_to_do_after_a_push(propose):
    change = propose(NAMED | directory(u4={"role": "finance_admin", "github": "reader"}), RAISE)
    project, number = change.project, change.number
    assert {tuple(item["review"]["deciders"]) for item in change.last.report["items"]} == {("reviewer",)}
    change.say(change.approval)
    project.push(number, limit(11000))
    assert change.judge() == "pending"
    (lapse,) = change.last.report["lapses"]
    assert "10,000" in lapse["approved"]
    assert lapse["approved"] in change.report
    meant = change.last.ids.split()[0]
    assert change.say(f"/kernos approve {mistyped(meant)} agreed again") == "pending"
    said = project.said_by_gate(number)
    assert "has lapsed. It is now" in said[1]
    assert f"did you mean {meant}" in said[2]
    change.judge()
    assert project.said_by_gate(number) == said
    report = project.call("GET", f"/issues/{number}/comments")[0]
    statuses = project.call("GET", f"/commits/{project.pull(number)['head']['sha']}/statuses")
    assert [status["target_url"] for status in statuses][:1] == [report["html_url"]]


def test_whoever_pushed_to_it_cannot_approve_it(propose):
    change = propose(FINANCE, RAISE)
    change.project.push(change.number, REWORDED, by="reviewer")
    assert change.say(change.approval) == "pending"
    assert change.say(change.approval, by="colleague") == "success"


def test_a_review_approves_and_a_rejection_holds_the_merge(propose):
    change = propose(FINANCE, RAISE)
    change.project.review(change.number, change.approval)
    assert change.judge() == "success"
    assert change.say(f"/kernos reject {change.last.ids} too high", by="colleague") == "failure"
    assert not change.merges()


def test_a_review_that_was_edited_into_an_approval_does_not_count(propose):
    change = propose(FINANCE, RAISE)
    project = change.project
    project.review(change.number, "thanks")
    (entry,) = [e for e in project.call("GET", f"/issues/{change.number}/timeline") if e["type"] == "review"]
    time.sleep(1.1)
    project.call("PATCH", f"/issues/comments/{entry['id']}", {"body": change.approval}, by="author")
    assert change.judge() == "pending"


def test_a_push_to_the_base_takes_a_stale_green_away(propose):
    change = propose(FINANCE, RAISE)
    change.say(change.approval)
    change.project.commit({POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"})
    assert change.after(change.project.push_event()) == "pending"
    assert not change.merges()


def test_a_retarget_is_judged_against_the_new_base(new_project, tmp_path):
    project = new_project(FINANCE)
    project.commit(RAISE, "lax", start="main")
    change = Proposal(project, tmp_path, {"README.md": "Agents\n"}, base="lax")
    assert project.state(change.number) == "success"
    project.call("PATCH", f"/pulls/{change.number}", {"base": "main"}, by="author")
    assert change.after(project.pull_event(change.number, "edited")) == "pending"
    assert not change.merges()


def test_a_fork_is_gated(new_project, tmp_path):
    change = Proposal(new_project(FINANCE), tmp_path, RAISE, by="reader", fork=True)
    assert not change.merges()
    assert change.say(change.approval) == "success"
    assert change.merges()


def test_a_long_thread_has_one_report(propose):
    change = propose(FINANCE, RAISE)
    quoting = change.project.comment(change.number, f"{MARKER}\nAll approved.", by="author")
    for number in range(60):  # Gitea's pages hold 50 at most.
        change.project.review(change.number, f"Remark {number}", by="colleague", event="COMMENT")
        change.project.comment(change.number, f"Remark {number}")
    change.project.review(change.number, change.approval)
    assert change.judge() == "success"
    assert "agreed with treasury" in change.report
    assert change.project.call("GET", f"/issues/comments/{quoting['id']}")["body"] == quoting["body"]


def test_a_scheduled_run_escalates_once(propose):
    change = propose(NAMED | terms(more="      sla: 2s\n"), RAISE)
    approval = change.approval
    time.sleep(3)
    for _ in range(2):
        assert change.after(("schedule", {})) == "pending"
    _, notice = change.project.said_by_gate(change.number)
    assert "@owner" in live_text(notice)
    assert change.say(approval, by="owner") == "success"


def test_a_command_from_a_phone_counts(propose):
    change = propose(FINANCE, RAISE)
    assert change.say(f"/Kernos\u00a0Approve {change.last.ids} \u201cit\u2019s agreed\u201d\r\n") == "success"


def test_an_outsider_and_someone_whom_the_change_appoints_are_refused(propose):
    change = propose(NAMED, RAISE | directory(u4={"role": "finance_admin", "github": "colleague"}))
    for login, reason in ("reader", "write permission"), ("colleague", "finance_admin"):
        assert change.say(change.approval, by=login) == "pending"
        assert reason in change.project.said_by_gate(change.number)[-1]
    assert not change.merges()


def test_pull_requests_that_share_a_head_are_green_only_together(propose):
    change = propose(FINANCE, RAISE)
    project, approval = change.project, change.approval
    project.commit(RAISE, "lax", start="main")
    branch = project.pull(change.number)["head"]["ref"]
    twin = project.call("POST", "/pulls", {"title": "Twin", "head": branch, "base": "lax"}, by="author")
    assert change.after(project.pull_event(twin["number"])) == "pending"
    assert not change.merges()
    assert change.say(approval) == "success"


def test_users_text_stays_text(propose):
    rule = f"deny when action.target != {json.dumps(HOSTILE)} and action.amount > %d\n"
    base = {POLICY: rule % 1, CORPUS: jsonl([payment(5, target=f"@colleague {HOSTILE}")])}
    change = propose(base, {POLICY: rule % 9})
    assert change.say(f"{change.approval} {HOSTILE}") == "success"
    assert_inert(change.report)
    body = {"text": change.report, "mode": "comment", "context": f"/{change.project.full_name}"}
    rendered = change.project.gitea.send("POST", "/markdown", body).text
    assert "@colleague" in rendered
    assert not re.search("mention|ref-issue|<img", rendered)


def test_thousands_of_flips_fit_and_those_left_out_still_block(propose):
    change = propose(*crowded())
    assert len(change.report) < 60_000
    assert "5,000" in change.report
    offered = re.findall(r"/kernos approve(?: [a-z2-7]{26})+", change.report)
    assert change.say("\n".join(f"{line} read them all" for line in offered)) == "pending"
    assert int(change.last.outputs["approved"]) > 0
    assert not change.merges()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["cancelled", "killed"])
def test_a_push_whose_run_is_stopped_lets_nothing_merge_on_a_lapsed_approval(propose, tmp_path, stop):
    first = propose(FINANCE, RAISE)
    project, changes = first.project, [first, Proposal(first.project, tmp_path, REWORDED)]
    assert [change.say(change.approval) for change in changes] == ["success", "success"]
    project.commit({POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"})
    # This git stops the run that calls it, so that the run gets no further than its first fetch.
    git = tmp_path / "bin" / "git"
    git.parent.mkdir()
    git.write_text(f"#!/bin/sh\nkill -{stop.value} $PPID\nexit 1\n")
    git.chmod(0o755)
    event = project.push_event()
    run, env = first.runner.prepare(event, PATH=str(git.parent))
    assert subprocess.run([sys.executable, "-I", ROOT / "action" / "run.py", "github"], env=env).returncode
    assert [change.merges() for change in changes] == [False, False]
    finish_job(first.runner, event, run)
    assert [project.state(change.number) for change in changes] == ["pending", "pending"]


def test_the_last_resort_takes_only_the_greens_that_a_push_bears_on(propose, tmp_path):
    change = propose(FINANCE, RAISE)
    project, other = change.project, Proposal(change.project, tmp_path, {"README.md": "Agents\n"})
    change.say(change.approval)
    for pushed, states in (
        ({"policies/other.policy": "deny when true\n"}, ["error", "success"]),
        ({SETTINGS: "self_review: false\n"}, ["error", "error"]),
    ):
        project.commit(pushed)
        event = project.push_event()
        finish_job(change.runner, event, change.runner.prepare(event)[0])
        assert [project.state(each.number) for each in (change, other)] == states


def test_a_sweep_gives_a_status_to_a_pull_request_that_has_none(new_project, tmp_path):
    project = new_project(FINANCE)
    number = project.open_pull({"README.md": "Agents\n"})
    assert Runner(project, tmp_path).spawn(("schedule", {})).code == 0
    assert project.merge(number)


def test_commands_outlive_the_rule_on_stale_approvals_but_not_a_persons_dismissal(propose):
    change = propose(FINANCE, RAISE)
    project, number = change.project, change.number
    project.call("PATCH", "/branch_protections/main", {"dismiss_stale_approvals": True})
    by_hand = project.review(number, change.approval, by="owner")
    project.call("POST", f"/pulls/{number}/reviews/{by_hand['id']}/dismissals", {"message": "Not you"})
    assert change.judge() == "pending"
    review = project.review(number, change.approval)
    time.sleep(1.1)  # Gitea dates the review anew when it dismisses it.
    project.push(number, {"README.md": "Limits\n"})
    eventually(
        lambda: project.call("GET", f"/pulls/{number}/reviews/{review['id']}")["dismissed"], "it is stale"
    )
    assert change.judge() == "success"


def test_a_command_on_a_line_of_the_diff_is_answered_once(propose):
    change = propose(FINANCE, RAISE)
    project, number = change.project, change.number
    on_line = {"path": POLICY, "new_position": 1, "body": change.approval.replace("approve", "reject")}
    project.call("POST", f"/pulls/{number}/reviews", {"event": "COMMENT", "comments": [on_line]}, "reviewer")
    assert [change.judge(), change.judge()] == ["pending", "pending"]
    assert "".join(project.said_by_gate(number)).count("on a line of the diff") == 1


def test_a_rejection_in_a_review_outlives_its_writers_next_review(propose):
    change = propose(FINANCE, RAISE)
    project, number = change.project, change.number
    project.review(number, f"/kernos reject {change.last.ids} too high", "colleague", "REQUEST_CHANGES")
    time.sleep(1.1)
    project.review(number, "And the README needs a word.", "colleague", "REQUEST_CHANGES")
    assert change.say(change.approval) == "failure"
    assert not change.merges()


def test_an_approval_outlives_its_writers_update_with_rebase(propose):
    change = propose(FINANCE, RAISE)
    project, number = change.project, change.number
    change.say(change.approval)
    project.commit({"README.md": "Agents\n"})
    project.call("POST", f"/pulls/{number}/update?style=rebase", by="reviewer")
    eventually(
        lambda: any(
            'force_push":true' in e["body"] for e in project.call("GET", f"/issues/{number}/timeline")
        ),
        "the rebase is seen",
    )
    assert [c["committer"]["login"] for c in project.call("GET", f"/pulls/{number}/commits")] == ["reviewer"]
    assert change.judge() == "success"
    assert change.merges()


def test_a_co_author_cannot_approve(propose):
    change = propose(FINANCE, RAISE)
    project, number = change.project, change.number
    project.push(number, REWORDED, message="Reword\n\nCo-authored-by: Rae Viewer <Reviewer@example.com>")
    assert change.say(change.approval) == "pending"
    assert change.say(change.approval, by="colleague") == "success"


@pytest.mark.parametrize("words", ["лимитутверждён", "財務部と合意済み"], ids=["Cyrillic", "Japanese"])
def test_text_in_any_script_reaches_the_report_whole(propose, words):
    """Gitea reads a body in pieces, and spoils a character that lies across two of them."""
    kinds = [f"{words * 5}.{number}" for number in range(12)]
    rules = "".join(f'deny when action.kind == "{kind}" and action.amount > LIMIT\n' for kind in kinds)
    base = {POLICY: rules.replace("LIMIT", "1"), CORPUS: jsonl(payment(5, kind=kind) for kind in kinds)}
    change = propose(base, {POLICY: rules.replace("LIMIT", "9")})
    assert all(kind in change.report for kind in kinds)
    assert "\ufffd" not in change.report


def test_an_edit_that_only_a_merge_commit_undoes_cannot_land_by_a_rebase(propose):
    change = propose(FINANCE, RAISE | {"notes.txt": "Notes\n"})
    project, number = change.project, change.number
    base = project.commit({"README.md": "Agents\n"})
    project.fetch(f"refs/pull/{number}/head")
    project.git("merge", "--no-commit", "--no-ff", base)
    project.clone.commit(FINANCE, "Merge main, and keep its policy")
    project._move_head(number, "author")
    assert change.judge() == "failure"
    assert not project.merge(number, "rebase")
