"""A version is tagged only while its guarantees hold, and ``verify`` proves them again."""

import json

import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.guarantor import ClaimProof
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.support.gate import NAMED, POLICY, RAISE, SETTINGS, TOY, directory, limit
from tests.support.guarantees import EXEMPT, GUARANTEES, GUARDED, NAME, guarantee, guarantees
from tests.support.releases import approval_in, decisions, failures, retag

V2 = "policy/finance/v2"


@pytest.fixture
def start(start):
    def with_director(*files, **options):
        releases, hub = start(*files, **options)
        hub.permissions["director"] = "write"
        return releases, hub

    return with_director


def listed(evidence):
    return [(each["name"], each["set"], each["state"]) for each in evidence["guarantees"]]


def land_with_both(releases, files):
    pull = releases.reviewed(files)
    for item in releases.ids(pull).split():
        for login in "reviewer", "director":
            releases.hub.comment(pull, f"/kernos approve {item} agreed with the board", login)
    releases.hub.merge(pull)
    return pull


def test_the_tag_lists_the_guarantees_that_held(start):
    releases, hub = start(GUARDED)
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    assert listed(releases.evidence("finance/v1")) == [(NAME, "finance", "holds")]
    assert listed(releases.evidence("finance/v2")) == [(NAME, "finance", "holds")]
    assert f"- holds in finance: {NAME}" in hub.tags()[V2].message
    releases.assert_confirmed()


def test_an_approved_change_that_breaks_one_is_not_released_until_it_is_mended(start):
    releases, _ = start(GUARDED | {"policies/toy.policy": TOY})
    releases.land(EXEMPT | {"policies/toy.policy": f"# Toys.\n{TOY}"})
    assert releases.refused() == ["toy/v2"]
    assert f"{GUARANTEES}:3:11: the guarantee “{NAME}” is broken in finance" in releases.last.log
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    releases.assert_confirmed()


def test_a_guarantee_that_is_pushed_away_holds_the_release_until_its_reviewer_approves(start):
    releases, hub = start(GUARDED)
    hub.commit({GUARANTEES: None})
    releases.land(EXEMPT)
    assert releases.refused() == []
    [issue] = releases.issues
    assert releases.approve_late(issue, code=1) == []
    assert releases.approve_late(issue, "director") == ["finance/v2"]
    assert releases.evidence("finance/v2")["guarantees"] == []
    releases.assert_confirmed()


def test_a_guarantee_that_is_pushed_away_and_back_needs_nobody(start):
    releases, hub = start(GUARDED)
    hub.commit({GUARANTEES: None})
    hub.commit(guarantees())
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_revert_around_a_new_guarantee_does_not_hide_its_removal(start, at_once):
    releases, hub = start(NAMED)
    hub.commit(directory(**{"u-9": {"role": "intern"}}))
    releases.land(guarantees())
    for files in [directory() | {GUARANTEES: None}] if at_once else [{GUARANTEES: None}, directory()]:
        hub.commit(files)
    releases.land(EXEMPT)
    assert releases.refused() == []
    assert "The guarantees of finance are removed" in releases.last.log


@pytest.mark.parametrize("amount", [20000, 15000], ids=["as it is", "made stronger"])
def test_a_revert_around_a_new_guarantee_that_stays_cancels_out(start, amount):
    releases, hub = start(NAMED)
    hub.commit(directory(**{"u-9": {"role": "intern"}}))
    releases.land(guarantees())
    hub.commit(directory())
    hub.commit(guarantees(guarantee(amount)))
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]


def test_a_deletion_that_breaks_a_guarantee_of_its_former_set_gets_no_version(start):
    def grouped(paths):
        return {SETTINGS: f"sets: {{pay: {{policies: [{paths}]}}}}\n"}

    shield = "policies/shield.policy"
    releases, _ = start(
        GUARDED | EXEMPT | {shield: "deny when action.amount >= 20000\n"} | grouped(f"{POLICY}, {shield}")
    )
    releases.land({shield: None} | grouped(POLICY))
    assert (releases.refused(), "is broken in pay" in releases.last.log) == ([], True)
    releases.land(RAISE)
    assert releases.release() == ["finance/v2", "shield/v2"]
    assert listed(releases.evidence("shield/v2")) == [(NAME, "pay", "holds")]


def test_a_weakening_is_in_the_evidence_of_the_next_version(start):
    releases, _ = start(GUARDED)
    land_with_both(releases, guarantees(guarantee(30000)))
    assert releases.release() == []
    [untagged] = json.loads(releases.clone().cli("log", "--format", "json").stdout)["untagged"]
    assert [line.rpartition(" ")[2] for line in untagged["details"]] == ["20000", "30000"]
    releases.land(limit(30000))
    assert releases.release() == ["finance/v2"]
    evidence = releases.evidence("finance/v2")
    assert decisions(evidence)[0]["login"] == "director"
    releases.assert_confirmed()
    retag(releases.hub.history.path, V2, lambda e: e["steps"].pop(0))
    assert "no step accounts for" in failures(releases.hub.history.path)[V2]


def test_a_baseline_is_refused_while_one_is_broken(start):
    releases, _ = start(GUARDED | EXEMPT, adopt=False)
    with pytest.raises(InputError, match="is broken in finance"):
        releases.adopt()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda e: e.update(guarantees=[]), "its guarantees are not those of its commit"),
        (lambda e: e["guarantees"][0].update(name="Another"), "its guarantees are not those of its commit"),
        (lambda e: e["guarantees"][0].update(id="a" * 26), "does not say what is recorded"),
    ],
)
def test_verify_finds_a_list_that_was_changed(start, edit, cause):
    releases, hub = start(GUARDED)
    retag(hub.history.path, "policy/finance/v1", edit)
    assert cause in failures(hub.history.path)["policy/finance/v1"]
    assert releases.clone().cli("verify").returncode == 1


@pytest.mark.parametrize("state", ["holds", "unknown"])
def test_verify_proves_them_again(start, monkeypatch, state):
    proof = ClaimProof("holds") if state == "holds" else ClaimProof("unknown", unknown_reason="it is hard")
    with monkeypatch.context() as patch:
        patch.setattr(type(RULE_GUARANTOR), "prove", lambda self, policies, claims: [proof] * len(claims))
        _, hub = start(GUARDED | EXEMPT)
        assert failures(hub.history.path) == {}
    assert f"“{NAME}” is broken in finance" in failures(hub.history.path)["policy/finance/v1"]


def test_a_tag_still_verifies_when_a_later_prover_settles_what_a_reviewer_was_asked(start, monkeypatch):
    unknown = ClaimProof("unknown", unknown_reason="it is hard")
    with monkeypatch.context() as patch:
        patch.setattr(type(RULE_GUARANTOR), "prove", lambda self, policies, claims: [unknown] * len(claims))
        patch.setattr(type(RULE_GUARANTOR), "implies", lambda *_: False)
        releases, _ = start(GUARDED)
        land_with_both(releases, RAISE | guarantees(guarantee(15000)))
        assert releases.release() == ["finance/v2"]
    evidence = releases.evidence("finance/v2")
    assert listed(evidence) == [(NAME, "finance", "unknown")]
    assert {"governance", "unproven"} < {item["kind"] for item in evidence["steps"][0]["items"]}
    releases.assert_confirmed()


def test_a_file_that_cannot_be_read_holds_its_policy(start):
    releases, hub = start(NAMED)
    hub.commit({GUARANTEES: "guarantees: [{name: A}]\n", POLICY: f"# Payments.\n{NAMED[POLICY]}"})
    assert releases.refused() == []
    assert GUARANTEES in releases.last.log


INTERN = directory(**{"u-9": {"role": "intern"}})
RENAMED = GUARANTEES.replace(".yml", ".yaml")


def showing(field):
    return {SETTINGS: f"show: [{field}]\n{NAMED[SETTINGS]}"}


@pytest.mark.parametrize(
    ("between", "path"),
    [
        (directory(), GUARANTEES),
        (showing("action.target"), GUARANTEES),
        (showing("action.target") | {GUARANTEES: None} | guarantees(path=RENAMED), RENAMED),
    ],
    ids=["half the revert", "the same key again", "the file is renamed"],
)
def test_a_revert_in_two_pushes_does_not_hide_the_removal_of_a_new_guarantee(start, between, path):
    releases, hub = start(NAMED)
    hub.commit(INTERN | showing("action.summary"))
    releases.land(guarantees())
    hub.commit(between)
    hub.commit(NAMED | {path: None})
    releases.land(EXEMPT)
    assert releases.refused() == []
    assert "The guarantees of finance are removed" in releases.last.log


SHIELD = "policies/shield.policy"


@pytest.mark.parametrize(
    ("change", "approver"),
    [
        ({SETTINGS: NAMED[SETTINGS].replace(f"[{POLICY}]", f"[{POLICY}, {SHIELD}]")}, "reviewer"),
        (directory(**{"u-6": {"role": "director", "github": "colleague"}}), "colleague"),
    ],
    ids=["regroups the policy", "adds a director"],
)
def test_a_revert_that_weakens_a_new_guarantee_from_outside_its_file_asks_its_reviewer(
    start, change, approver
):
    releases, hub = start(NAMED | {SHIELD: "deny when action.amount >= 20000\n"})
    hub.commit(INTERN if SETTINGS in change else showing("action.summary"), by="author")
    releases.land(guarantees())
    pushed = hub.commit(NAMED | change, by="author")
    assert releases.refused() == []
    issue = next(each for each in releases.issues if f"push {pushed}" in each.body)
    hub.comment(issue, approval_in(issue.body), approver)
    assert releases.refused() == []
    assert "guarantees of finance" in releases.last.log


def test_a_clone_alone_does_not_let_a_push_remove_guarantees_that_took_an_approval(start):
    releases, hub = start(NAMED)
    hard = "  - {name: Hard to prove, when: x in y and y in x, never: allow}\n"
    releases.land(guarantees(guarantee(), hard), by="director")
    hub.commit({GUARANTEES: None, POLICY: "# A comment.\n" + NAMED[POLICY]})
    clone = releases.clone()
    assert (clone.cli("release").returncode, clone.git("tag").split()) == (1, ["policy/finance/v1"])


def test_the_job_of_an_older_push_tags_nothing_that_breaks_a_guarantee_added_since(start):
    releases, hub = start(NAMED)
    releases.land(limit(30000))
    older_push = hub.events.push()
    releases.land(limit(10000) | guarantees())
    releases.run(older_push, KERNOS_ONLY="release")
    assert "10000" in releases.clone().git("show", f"{V2}:{POLICY}")
