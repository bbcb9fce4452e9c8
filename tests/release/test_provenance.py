"""Who wrote and merged a change, and what it did to the directory: in the evidence, and under ``verify``."""

import json
from datetime import timedelta

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.model import stamp
from tests.support.gate import NAMED, POLICY, RAISE, SETTINGS, USERS, directory, limit, terms
from tests.support.releases import Releases, failures, retag, to_first_format

V2 = "policy/finance/v2"
COMMENTED = {POLICY: "# Ours\n" + RAISE[POLICY]}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """One version with three steps: the directory and settings, a loosening, and a push without items."""
    folder = tmp_path_factory.mktemp("released")
    with FakeGitHub(folder / "hub", NAMED) as hub:
        releases = Releases(hub, folder)
        releases.adopt()
        moved = {"u-0": {"manager": "u-1"}, "u-2": USERS["u-2"] | {"github": "colleague", "manager": "u-3"}}
        releases.land(directory(**moved) | terms(more="      sla: 8h\n"))
        pull = hub.open_pull(limit(7000))
        hub.push(pull, RAISE, by="colleague", message="More\n\nCo-authored-by: Pair <pair@example.com>")
        releases.approve_against(pull, hub.tip())
        hub.merge(pull, by="owner")
        hub.commit(COMMENTED, by="author", pusher="owner")
        releases.release()
        yield releases


def landing(evidence, step):
    return evidence["steps"][step]["landings"][0]


def made(evidence, step):
    return landing(evidence, step)["provenance"]


def verdict(releases, *arguments):
    done = releases.verify("--json", V2, *arguments)
    (found,) = json.loads(done.stdout)["tags"]
    assert done.returncode == (found["verdict"] == "failed")
    return found


def test_the_evidence_names_who_wrote_and_who_merged(released):
    evidence = released.evidence("finance/v2")
    pull, push = made(evidence, 1), made(evidence, 2)
    assert (pull["author"], pull["merged_by"]) == ("author", "owner")
    assert pull["merged_at"] == stamp(released.hub.issues[2].merged_at)
    assert [each.split()[0] for each in pull["commit_authors"]] == ["Pair", "author", "colleague"]
    assert (push["author"], push["merged_by"]) == ("author", "owner")
    assert push["merged_at"] == stamp(released.hub.pushes[-1][-1])
    assert (
        f"written by author, merged by owner at {pull['merged_at'][:19]}" in released.hub.tags()[V2].message
    )
    released.assert_confirmed()


def test_the_directory_and_the_settings_are_spelt_out(released):
    step = released.evidence("finance/v2")["steps"][0]
    assert step["directory"]["users"][1] == {
        "user": "u-2",
        "before": {"role": "director", "manager": None, "login": "director"},
        "after": {"role": "director", "manager": "u-3", "login": "colleague"},
    }
    (detail,) = (line for item in step["items"] for line in item.get("details", ()))
    assert detail.endswith("becomes 8h")
    table = released.clone().cli("log").stdout
    assert detail in table
    assert "u-0 was added and gained the manager u-1\n" in table
    assert "lost the login director, gained the login colleague and kept the role director\n" in table


def test_a_large_change_is_bounded_with_the_roles_first(start):
    staff = {f"staff-{n:03}": {"manager": "u-1"} for n in range(600)}
    releases, _ = start(NAMED | directory(**staff))
    moved = {user: {"manager": "u-2"} for user in staff} | {"u-3": {"role": "x" * 5000, "github": "owner"}}
    policies = {f"policies/p{n}.policy": 'deny when action.kind == "x"\n' for n in range(2)}
    sets = "".join(f"  {'s' * 600}{n}:\n    policies: [policies/p{n}.policy]\n" for n in range(2))
    releases.land(directory(**moved) | RAISE | policies | {SETTINGS: NAMED[SETTINGS] + sets})
    releases.release()
    step = releases.evidence("finance/v2")["steps"][0]
    users = step["directory"]["users"]
    assert (len(users), step["directory"]["omitted"], users[0]["after"]["role"]) == (500, 101, "x" * 200)
    assert max(len(line) for item in step["items"] for line in item.get("details", ())) == 500
    assert "101 more users changed" in releases.clone().cli("log").stdout


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda e: e["steps"][0].update(directory=None), "the change to the directory"),
        (lambda e: e["steps"][0]["directory"]["users"].pop(), "the change to the directory"),
        (lambda e: e["steps"][1].update(directory=e["steps"][0]["directory"]), "the change to the directory"),
        (lambda e: made(e, 1)["commit_authors"].pop(), "the authors or the date"),
        (lambda e: made(e, 2).update(committed_at="2020-01-01T00:00:00Z"), "the authors or the date"),
    ],
)
def test_git_alone_finds_a_misstated_directory_or_commit(released, edit, cause):
    clone = released.clone()
    retag(clone.path, V2, edit)
    assert cause in failures(clone.path)[V2]


def test_a_tag_has_the_keys_of_its_own_format(released):
    def first_with_an_author(evidence):
        provenance = made(evidence, 1)
        to_first_format(evidence)
        landing(evidence, 1)["provenance"] = provenance

    for edit in first_with_an_author, lambda e: landing(e, 1).pop("provenance"):
        with pytest.raises(ValueError, match="mixes the keys"):
            retag(released.clone().path, V2, edit)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda e: made(e, 1).update(author="colleague"), "who wrote pull request #2"),
        (lambda e: made(e, 1).update(merged_by="author"), "the tag says author and the forge owner"),
        (lambda e: made(e, 1).update(merged_by=None), "does not say who merged pull request #2"),
        (lambda e: made(e, 1).update(merged_at="2020-01-01T00:00:00Z"), "when pull request #2 was merged"),
        (lambda e: made(e, 2).update(merged_by="author"), "who pushed direct push"),
        (lambda e: landing(e, 2).update(pull_request=1), "does not have pull request #1"),
    ],
)
def test_only_the_forge_finds_a_misstated_author_or_merge(released, edit, cause):
    git = released.hub.history.git
    original = git.references[f"refs/tags/{V2}"].target
    try:
        retag(released.hub.history.path, V2, edit)
        assert failures(released.hub.history.path) == {}
        found = verdict(released)
    finally:
        git.references.create(f"refs/tags/{V2}", original, force=True)
    assert (found["verdict"], cause in " ".join(found["problems"])) == ("failed", True), found


def test_what_the_forge_has_forgotten_is_not_confirmed_and_fails_nothing(released, monkeypatch):
    hub = released.hub
    later = (*hub.pushes[-1][:2], "f" * 40, "colleague", hub.now + timedelta(days=400))
    monkeypatch.setattr(hub, "pushes", [later])
    monkeypatch.setattr(hub.issues[2], "merged_by", "ghost")
    found = verdict(released)
    assert found["verdict"] == "partly_confirmed"
    assert [each["about"] for each in found["unconfirmed"]] == ["provenance"] * 3
    assert (
        "no longer says who merged pull request #2; the tag says owner" in found["unconfirmed"][0]["detail"]
    )


def test_a_later_push_is_not_taken_for_one_that_the_forge_no_longer_lists(start):
    releases, hub = start(NAMED | RAISE)
    hub.commit(COMMENTED, by="author")
    hub.commit({"README.md": "Later"}, by="colleague")
    pushes, hub.pushes = hub.pushes, hub.pushes[-1:]
    releases.release()
    found = made(releases.evidence("finance/v2"), 0)
    assert (found["author"], found["merged_by"], found["merged_at"]) == ("author", None, None)
    hub.pushes = pushes
    found = verdict(releases)
    assert (found["verdict"], found["notes"][0].endswith("the forge says author")) == ("confirmed", True)


def test_the_verdicts_as_json(released):
    report = json.loads(released.verify("--json").stdout)
    assert (report["schema"], report["forge_asked"]) == ("kernos-gitops.verify/1", True)
    assert [(each["version"], each["verdict"], each["unconfirmed"]) for each in report["tags"]] == [
        *((1, "confirmed", []), (2, "confirmed", []))
    ]
    found = verdict(released, "--offline")
    assert found["verdict"] == "verified"
    assert {each["about"] for each in found["unconfirmed"]} == {"tag", "provenance", "approval", "permission"}
    assert "cannot show that reviewer approved pull request #2" in json.dumps(found["unconfirmed"])

    clone = released.clone()
    clone.git("tag", "policy/finance/v3", "main")
    done = clone.cli("verify", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["forge_asked"]) == (1, False)
    assert [each["verdict"] for each in report["tags"]] == ["verified", "verified", "failed"]
    assert "no evidence" in report["tags"][2]["problems"][0]
