"""Changes to who approves and to what is compared."""

import json

import pytest

from kernos_gitops.config.settings import DIRECTIONS, DirectionTerms, ReviewTerms
from kernos_gitops.core.approvers import Approver
from kernos_gitops.impact.governance import canonical_terms
from tests.impact.changes import DIRECTORY, RAISED, SETTINGS, assessed, change
from tests.support.repos import FINANCE, limit_policy

USERS = {
    "u-1": {"role": "finance_admin", "github": "lead"},
    "u-2": {"role": "support_lead", "github": "helper"},
}
SETS = """\
sets:
  finance:
    policies: [policies/fin*.policy]
    review: {approver: role("finance_admin")}
  support:
    policies: [policies/support*.policy]
    review: {approver: role("support_lead")}
"""
BASE = FINANCE | {
    SETTINGS: SETS,
    DIRECTORY: json.dumps({"users": USERS}),
    "policies/support.policy": "",
    "policies/fine.policy": 'policy "extra"\ndeny when x',
}


def approvers(impact, kind="governance"):
    return sorted("".join(each.value for each in i.review.approvers) for i in impact.items if i.kind == kind)


def directory(**changes):
    return {DIRECTORY: json.dumps({"users": USERS | changes})}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({SETTINGS: SETS.replace("finance_admin", "intern")}, ["finance_admin"]),
        ({SETTINGS: SETS.replace('lead")', 'lead"), sla: 1h')}, ["support_lead"]),
        ({SETTINGS: None}, ["finance_admin", "support_lead"]),
        ({SETTINGS: SETS + "self_review: true\n"}, ["finance_admin", "support_lead"]),
        ({SETTINGS: SETS + "show: [action.summary]\n"}, ["finance_admin", "support_lead"]),
        (
            {"policies/fine.policy": None, "policies/out.policy": BASE["policies/fine.policy"]},
            ["finance_admin"],
        ),
        (directory(me={"role": "finance_admin", "github": "author"}), ["finance_admin"]),
        (directory(**{"u-2": {"role": "support_lead", "github": "author"}}), ["support_lead"]),
        (directory(me={"role": "admin", "github": "author"}), ["finance_admin", "support_lead"]),
        (directory(me={"role": "clerk"}), [""]),
    ],
)
def test_a_change_goes_to_the_present_approver_of_each_set_that_it_bears_on(repo, after, expected):
    assert approvers(change(repo, BASE, after)) == expected


def test_a_change_of_spelling_alone_is_no_item(repo):
    users = {user: person | {"github": person["github"].upper()} for user, person in reversed(USERS.items())}
    after = {
        SETTINGS: "# Who approves\nprove: true\n" + SETS.replace('admin")', 'admin"), sla: 1d'),
        DIRECTORY: json.dumps({"users": users}, indent=2),
    }
    assert change(repo, BASE, after).items == ()


def test_who_may_approve_comes_from_the_base(repo):
    after = RAISED | directory(me={"role": "intern", "github": "friend"})
    impact = change(
        repo, BASE, after | {SETTINGS: SETS.replace("finance_admin", "intern") + "self_review: true"}
    )
    assert approvers(impact, "flips") == ["finance_admin"]
    assert "me" not in impact.approval_rules.directory.users
    assert not impact.approval_rules.self_review


def test_an_edit_reaches_the_approver_of_a_set_that_the_change_dissolves(repo):
    impact = change(
        repo, BASE, RAISED | {SETTINGS: SETS.replace("  finance:", "  money:").replace("finance_admin", "x")}
    )
    assert "finance_admin" in approvers(impact, "flips")


def test_moving_the_folders_hides_no_flip(repo):
    after = {SETTINGS: "policies: elsewhere\n", "elsewhere/finance.policy": limit_policy(10000)}
    impact = change(repo, FINANCE, after)
    assert [(item.kind, len(item.flips)) for item in impact.items if item.kind != "unseen"] == [
        ("flips", 4),
        ("governance", 0),
    ]


def test_a_set_keeps_the_top_level_approver_unless_it_names_one(repo):
    settings = 'review: {approver: user("u-1")}\nsets: {finance: {policies: policies, review: {sla: 2h}}}'
    review = change(repo, FINANCE | {SETTINGS: settings}, RAISED).items[0].review
    assert (review.approvers[0].value, review.sla_seconds) == ("u-1", 7200)


def test_a_governance_id_lapses_when_the_content_changes_again(repo):
    first = change(repo, BASE, directory(me={"role": "clerk"}))
    repo.commit(directory(me={"role": "clerk", "manager": "u-1"}))
    assert assessed(repo).items[0].id != first.items[0].id


def test_with_broken_settings_on_the_base_only_an_admin_has_authority(repo):
    impact = change(repo, BASE | {SETTINGS: SETS + "typo: 1\n"}, {SETTINGS: SETS})
    assert impact.approval_rules.broken
    assert {item.kind for item in impact.items} >= {"governance", "unproven"}


def test_a_set_that_matches_nothing_on_the_base_keeps_its_approver(repo):
    astray = {"policies/support.policy": None, "policies/x/support.policy": ""}
    repo.commit(BASE)
    impact = change(repo, astray, {SETTINGS: SETS.partition("  support:")[0]})
    assert approvers(impact, "unproven") == ["", "support_lead"]
    assert len({item.id for item in impact.items}) == len(impact.items)


def test_a_change_cannot_borrow_another_sets_escalation(repo):
    lax = SETS.replace('support_lead")', 'finance_admin"), sla: 1h, escalate_to: role("intern")')
    impact = change(
        repo, BASE | {SETTINGS: lax}, {SETTINGS: lax.replace("1h", "2h").replace("finance_admin", "me", 1)}
    )
    assert {(item.set, item.review.sla_seconds) for item in impact.items} == {
        ("finance", 86400),
        ("support", 3600),
    }
    assert len({item.id for item in impact.items}) == 2


@pytest.mark.parametrize("rules", ["", "deny when false"])
def test_a_policy_that_decides_nothing_cannot_leave_its_set_unreviewed(repo, rules):
    impact = change(repo, BASE | {"policies/fine.policy": rules}, {"policies/fine.policy": None})
    assert (approvers(impact), len(impact.items)) == (["finance_admin"], 1)


def test_a_new_policy_in_a_set_is_reviewed_as_its_flips(repo):
    impact = change(repo, BASE, {"policies/final.policy": "deny when action.amount == 100"}, prove=False)
    assert [(item.kind, item.review.approvers[0].value) for item in impact.items] == [
        ("flips", "finance_admin")
    ]


def test_granting_a_role_that_a_sets_rules_ask_goes_to_its_approver(repo):
    asks = {"policies/support.policy": 'require approval when x -> approver: role("refunds")'}
    assert approvers(change(repo, BASE | asks, directory(me={"role": "refunds"}))) == ["support_lead"]


def test_every_term_of_review_is_in_the_canonical_form():
    """A term that is left out could be changed without an item. Add a new one here, and there."""
    user = Approver("user", "u")
    own = {"approvers": (user,), "approvals": 2}
    assert set(own) == set(DirectionTerms.__struct_fields__)
    others = [*own.items(), ("sla_seconds", 1), ("escalate_to", user)]
    others += [(way, DirectionTerms(**{key: value})) for way in DIRECTIONS for key, value in own.items()]
    assert {key for key, _ in others} == set(ReviewTerms.__struct_fields__)
    every = [ReviewTerms(), *(ReviewTerms(**{key: value}) for key, value in others)]
    assert len({str(canonical_terms(terms)) for terms in every}) == len(every)
