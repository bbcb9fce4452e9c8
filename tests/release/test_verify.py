"""``verify``: what a changed tag, a forged one and a later prover come to."""

import hashlib
import json
from functools import partial

import pytest

from kernos_gitops.git.repository import Repository
from kernos_gitops.languages.interface import EditProof
from kernos_gitops.languages.rules.language import Rules
from kernos_gitops.release.evidence import Content
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.plan import plan
from kernos_gitops.release.sources import NoForge
from tests.support.fake_github import FakeGitHub
from tests.support.gate import NAMED, POLICY, RAISE, SETTINGS, limit
from tests.support.releases import Releases, denial, failures, rechained, retag, to_first_format
from tests.support.repos import limit_policy

V2, V3 = "policy/finance/v2", "policy/finance/v3"
REASON = 'per "memo"\x1b[2J \u202e 承認 -----BEGIN PGP SIGNATURE----- {"schema": 1}'


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with FakeGitHub(folder / "hub", NAMED) as hub:
        releases = Releases(hub, folder)
        releases.adopt()
        releases.land(RAISE, reason=REASON)
        releases.release()
        releases.land(limit(11000))
        releases.land(limit(13000))
        releases.release()
        yield releases


def compact(document):
    return json.dumps(document, sort_keys=True, separators=(",", ":"))


def step(evidence):
    return evidence["steps"][0]


def without_items(evidence):
    step(evidence).update(items=[], records=[])


def with_records(edit):
    def apply(evidence):
        edit(step(evidence)["records"])
        rechained(step(evidence)["records"])

    return apply


def as_baseline(evidence):
    evidence.update(since=None, steps=[])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda e: e["content"].update(sha256="0" * 64), "digests"),
        (lambda e: e["content"]["corpora"].update(files=2), "digests"),
        (lambda e: e.update(previous=1), "follows v1"),
        (lambda e: e["since"].update(tag="policy/other/v1"), "is not here"),
        (lambda e: e["since"].update(tag=V3, commit=e["commit"]), "does not lie between"),
        (as_baseline, "claims to be a baseline"),
        (lambda e: e["steps"].pop(0), "no step accounts"),
        (lambda e: e["steps"].pop(), "no step accounts"),
        (lambda e: e["steps"].reverse(), "not in their order"),
        (lambda e: step(e).update(head="1" * 40), "not in the history"),
        (lambda e: step(e)["landings"][0].update(base=step(e)["head"]), "no step accounts"),
        (without_items, "is left out"),
        (lambda e: step(e)["items"][0].update(count=9), "is not as recorded"),
        (lambda e: step(e)["items"][0].update(direction="tightens"), "is not as recorded"),
        (lambda e: step(e)["items"].append(step(e)["items"][0] | {"id": "a" * 26}), "has no item"),
        (lambda e: step(e)["sets"][0].update(proof="equivalent"), "the proof"),
        (lambda e: step(e)["sets"][0].update(proof="unknown"), "the proof"),
        (lambda e: step(e)["sets"][0].update(id="a" * 26), "is not as recorded"),
        (lambda e: step(e)["records"][-1]["payload"].update(reason="other"), "hash chain"),
        (lambda e: step(e).update(records=e["steps"][1]["records"]), "hash chain"),
        (with_records(list.pop), "is not approved"),
        (with_records(lambda r: r[-1]["payload"].update(decision="rejected")), "is not approved"),
        (with_records(lambda r: r[-1]["payload"].update(login="colleague")), "colleague cannot approve"),
        (with_records(lambda r: r[-1]["payload"].update(basis="writer")), "cannot approve"),
        (with_records(lambda r: r[-1]["payload"]["actor"].update(id="u-2")), "is not the actor"),
        (with_records(lambda r: r[-1]["payload"]["actor"].update(role="cfo")), "is not the actor"),
        (with_records(lambda r: r[-1]["payload"].update(approval_id="a" * 26)), "none of its items"),
        (with_records(lambda r: r[-1]["payload"].update(basis="self")), "cannot approve"),
    ],
)
def test_evidence_that_was_rewritten_with_care_fails(released, edit, cause):
    clone = released.clone()
    retag(clone.path, V3, edit)
    assert cause in failures(clone.path)[V3]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("by reviewer", "by director", "its summary"),
        ("no longer need", "still need", "was changed"),
        ('"version":2', '"version":9,"version":2', "was changed"),
        ("evidence/2", "evidence/3", "upgrade"),
        ('{"commit"', "[[[", "no evidence"),
    ],
)
def test_a_message_that_was_edited_fails(released, old, new, cause):
    clone = released.clone()
    message = clone.git("tag", "-l", "--format=%(contents)", V2)
    clone.git("tag", "-fam", message.replace(old, new), V2, f"{V2}^{{commit}}")
    assert cause in failures(clone.path)[V2]


@pytest.mark.parametrize("record", [{}, {"kind": "approval.decided"}, {"ts": "2026-01-01T00:00:00"}])
def test_records_of_another_shape_are_a_mismatch(released, record):
    clone = released.clone()
    evidence = released.evidence("finance/v2")
    del evidence["digest"]
    step(evidence)["records"] = [record]
    evidence["digest"] = hashlib.sha256(compact(evidence).encode()).hexdigest()
    clone.git("tag", "-fam", f"Release\n\n{compact(evidence)}", V2, f"{V2}^{{commit}}")
    assert "malformed" in failures(clone.path)[V2]


@pytest.mark.parametrize("edit", [None, to_first_format])
def test_a_baseline_of_a_policy_that_its_commit_lacks_fails(released, edit):
    """In the first format, it would let later hand-made tags ignore the guarantees."""
    clone = released.clone()
    history = GitHistory(Repository(clone.path))
    content = Content.of(history.side(history.tags["finance"][0].commit), "notes")
    retag(clone.path, "policy/finance/v1", edit, to={"policy": "notes", "content": content})
    assert failures(clone.path) == {
        "policy/notes/v1": "it claims to be a baseline, but its commit has no such policy"
    }


def test_a_tag_fails_if_a_kernel_would_get_a_file_that_was_not_checked(released):
    """The checks leave out a file whose name is not UTF-8, but it comes first among those of its policy."""
    clone = released.clone()
    since = {"tag": V3, "commit": clone.git("rev-parse", f"{V3}^{{commit}}")}
    commit = clone.commit({"policies/a\udcff.policy": 'policy "finance"\nallow when true\n'})
    retag(clone.path, V3, to={"version": 4, "previous": 3, "commit": commit, "since": since, "steps": []})
    assert failures(clone.path) == {
        "policy/finance/v4": "its commit has a file of this policy that cannot be checked"
    }


def test_a_tag_that_was_moved_copied_or_stripped_fails(released):
    clone = released.clone()
    clone.git("tag", "-fam", clone.git("tag", "-l", "--format=%(contents)", V2), V2, "main")
    clone.git("tag", "policy/finance/v4", V3)
    clone.git("tag", "policy/finance/v5", "main")
    done = clone.cli("verify")
    assert done.returncode == 1
    assert [line.partition(": ")[2] for line in done.stdout.splitlines() if line[0] != " "] == [
        "verified",
        *["FAILED"] * 4,
    ]


def test_a_reason_is_kept_whole_and_steers_no_terminal(released):
    clone = released.clone()
    for shown in clone.git("tag", "-l", "--format=%(contents)", V2), clone.cli("log").stdout:
        assert "承認" in shown
        assert "\x1b" not in shown
        assert "\u202e" not in shown
    assert clone.git("tag", "-l", "--format=%(contents:signature)", V2) == ""
    assert failures(clone.path) == {}


PROVE_EDITS = Rules.prove_edits


def give_up(monkeypatch, *, keeps_witnesses=False, on=(0,)):
    """Makes the prover leave these edits undecided."""

    def prove_edits(self, pair, **options):
        return [
            EditProof(proof.witnesses if keeps_witnesses else (), doubt="too hard") if number in on else proof
            for number, proof in enumerate(PROVE_EDITS(self, pair, **options))
        ]

    monkeypatch.setattr(Rules, "prove_edits", prove_edits)


def test_an_unproven_item_stands_only_for_what_its_own_edit_flips(start, monkeypatch):
    releases, hub = start()
    with monkeypatch.context() as earlier:
        give_up(earlier)
        releases.land({POLICY: limit_policy(10000) + 'deny when action.kind == "db.drop"\n'})
        releases.release()
    assert failures(hub.history.path) == {}
    items = step(releases.evidence("finance/v2"))["items"]
    (unseen,) = (item for item in items if item["kind"] == "unseen")

    def without_it(evidence):
        records = step(evidence)["records"]
        records[:] = [each for each in records if each["payload"]["approval_id"] != unseen["id"]]
        rechained(records)
        step(evidence)["items"].remove(unseen)

    with monkeypatch.context() as later:
        give_up(later, on=(0, 1))
        assert "is left out" in failures(hub.history.path)[V2]
    retag(hub.history.path, V2, without_it)
    assert f"item {unseen['id']} is left out" in failures(hub.history.path)[V2]


@pytest.mark.parametrize("claimed", ["open", "missing", None])
def test_a_tag_cannot_choose_the_set_whose_approver_an_unproven_item_needs(start, monkeypatch, claimed):
    releases, hub = start(NAMED | {SETTINGS: NAMED[SETTINGS] + f"  open:\n    policies: [{POLICY}]\n"})
    with monkeypatch.context() as earlier:
        give_up(earlier)
        releases.land(RAISE)
        releases.release()
    assert failures(hub.history.path) == {}

    def misfile(evidence):
        items = step(evidence)["items"]
        doubt = next(each for each in items if (each["kind"], each["set"]) == ("unproven", "finance"))
        doubt["set"] = claimed

    retag(hub.history.path, V2, misfile)
    assert "it belongs to set finance" in failures(hub.history.path)[V2]


def test_other_words_and_a_stronger_prover_leave_a_tag_verified_and_confirmed(start, monkeypatch):
    releases, hub = start()
    with monkeypatch.context() as earlier:
        give_up(earlier)
        earlier.setattr(Rules, "describe", lambda *_: "Words of another time")
        pull = hub.open_pull(RAISE)
        releases.judge(pull)
        releases.say(pull, f"/kernos approve {releases.last.report['sets'][0]['id']} by the set's id")
        hub.merge(pull)
        releases.release()
    assert [item["kind"] for item in step(releases.evidence("finance/v2"))["items"]] == ["flips", "unproven"]
    done = releases.clone().cli("verify", env=hub.runner_env)
    assert done.returncode == 0, done.stdout


def test_a_prover_that_gives_up_sooner_is_excused_only_where_the_doubt_was_approved(start, monkeypatch):
    releases, hub = start()
    releases.land(RAISE)
    releases.release()
    give_up(monkeypatch, keeps_witnesses=True)
    releases.land(limit(11000))
    monkeypatch.setattr("kernos_gitops.release.plan.mismatches_at_hand", lambda *_: [])
    assert releases.release() == ["finance/v3"]
    give_up(monkeypatch)
    assert list(failures(hub.history.path)) == [V2]


def test_a_later_baseline_cannot_bring_in_a_new_policy(start):
    releases, hub = start()
    releases.land(denial("ops", "db.drop"))
    releases.release()
    retag(hub.history.path, "policy/ops/v1", as_baseline)
    assert list(failures(hub.history.path)) == ["policy/ops/v1"]


def test_the_forge_confirms_with_a_reviewers_own_token(released):
    env = released.hub.runner_env | {"GITHUB_TOKEN": "ghp_reviewer"}
    released.hub.tokens["ghp_reviewer"] = released.hub.tokens[released.hub.issue_token("reviewer", [])]
    done = released.clone().cli("verify", "finance", env=env)
    assert (done.returncode, done.stdout.count("confirmed on the forge")) == (0, 3), done.stdout


def test_what_only_the_forge_can_tell(start):
    releases, hub = start()
    fork = hub.tip()
    pull = releases.land(RAISE)
    releases.release()
    clone = releases.clone()

    def verify(*args):
        done = clone.cli("verify", "finance@2", *args, env=hub.runner_env)
        return done.returncode, done.stdout

    del hub.permissions["reviewer"]
    code, said = verify()
    assert (code, "reviewer, who approved pull request #1, has no write permission today" in said) == (
        0,
        True,
    )

    pull.author = "reviewer"
    code, said = verify()
    assert (code, "the forge has no approval" in said) == (1, True)
    pull.author = "author"
    hub.delete(next(comment for comment in pull.comments if comment.login == "reviewer"))
    assert "the forge has no approval" in verify()[1]
    hub.set_branch("main", fork)
    assert "not on the default branch" in verify()[1]
    hub.history.git.references.delete(f"refs/tags/{V2}")
    assert "does not have this tag" in verify()[1]
    assert verify("--offline") == (0, f"{V2}: verified\n")


@pytest.mark.parametrize("author", ["author", "owner"])
def test_an_admins_approval_stands_when_the_approver_is_back(start, author):
    settings = "self_review: true\n" + NAMED[SETTINGS]
    releases, hub = start(NAMED | {SETTINGS: settings})
    del hub.permissions["reviewer"]
    pull = hub.open_pull(RAISE, by=author)
    releases.judge(pull)
    assert releases.approve(pull, "owner") == "success"
    hub.merge(pull)
    assert releases.release() == ["finance/v2"]
    hub.permissions["reviewer"] = "write"
    done = releases.clone().cli("verify", V2, env=hub.runner_env)
    assert (done.returncode, done.stdout) == (0, f"{V2}: verified, and confirmed on the forge\n")


def test_a_pull_request_recorded_as_a_push_needs_its_issue_and_still_bars_its_author(start):
    releases, hub = start()
    pull = releases.land(RAISE, "squash")
    releases.release()
    pull.author = "reviewer"

    def as_push(evidence, number):
        step(evidence)["landings"][0].update(pull_request=None, issue=number)
        with_records(lambda records: [r["payload"].update(late=True) for r in records])(evidence)

    for number in pull.number, 99:
        retag(hub.history.path, V2, partial(as_push, number=number))
        done = releases.clone().cli("verify", V2, env=hub.runner_env)
        assert (done.returncode, "the forge has no approval" in done.stdout) == (1, True), done.stderr


def test_a_tag_on_no_commit_is_named(released):
    clone = released.clone()
    clone.git("tag", "policy/finance/v4", "main^{tree}")
    done = clone.cli("verify")
    assert (done.returncode, "the tag policy/finance/v4 is on no commit" in done.stderr) == (2, True)


def test_an_audit_does_not_go_through_every_tag_for_each_tag(start, monkeypatch):
    _, hub = start()
    for number in range(12):
        history = GitHistory(Repository(hub.history.path))
        head = hub.commit({POLICY: f"# {number}\n" + limit_policy(5000)})
        history.add_tags(plan(history, NoForge(hub.now), head, hub.now).versions[:1], hub.now)
    read, tree = [], Repository.tree
    monkeypatch.setattr(Repository, "tree", lambda self, commit: read.append(commit) or tree(self, commit))
    assert failures(hub.history.path) == {}
    assert max(map(read.count, read)) <= 4


def test_a_missing_tag_and_a_shallow_clone_name_the_cure(released, repo):
    done = released.clone().cli("verify", "policy/finance/v9")
    assert (done.returncode, "git fetch --tags" in done.stderr) == (2, True)
    assert repo.cli("verify").returncode == 2
    repo.git("fetch", "-q", "--depth=1", "--tags", f"file://{released.hub.history.path}")
    done = repo.cli("verify", V3)
    assert (done.returncode, "--unshallow" in done.stderr) == (3, True)
