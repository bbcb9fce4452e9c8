"""Joined steps keep the writer and rejections of each step, whatever the settings were when it landed."""

import pytest

from tests.support.gate import CORPUS, DIRECTORY, GROUPED, IN_MONEY, MONEY, SETTINGS, directory
from tests.support.guarantees import GUARANTEES, guarantee, guarantees
from tests.support.releases import approval_in
from tests.support.repos import limit_policy

COLLEAGUE = {"u-9": {"role": "finance_admin", "github": "colleague"}}
CAP, TYPO = "deny when action.amount >= 9000\n", "typo: 1\n"
BASE = GROUPED | directory(**COLLEAGUE) | {"policies/money/cap.policy": CAP}
CAP_LEAVES = {"policies/money/cap.policy": None, "policies/cap.policy": CAP}
WITH_FRIEND = directory(**COLLEAGUE, **{"u-7": {"role": "finance_admin", "github": "friend"}})[DIRECTORY]
MOVED, SELF = "policies/money/finance.guarantees.yml", "self_review: true\n" + MONEY
RULES = "policies: rules\n" + MONEY.replace("policies/", "rules/")
IN_RULES = {path.replace("policies/", "rules/"): text for path, text in BASE.items()} | {SETTINGS: RULES}
COMMENTED = {IN_MONEY: "# A comment.\n" + BASE[IN_MONEY]}


def promise(amount, path=GUARANTEES):
    return guarantees(guarantee(amount), review="", path=path)


WAYS = {
    "the set has another name": [{SETTINGS: MONEY.replace("money:", "cash:")}, CAP_LEAVES, {SETTINGS: MONEY}],
    "the guarantees lie elsewhere": [
        {GUARANTEES: None, SETTINGS: MONEY + "show: [action.summary]\n"} | promise(20000, MOVED),
        promise(900000, MOVED),
        {MOVED: None, SETTINGS: MONEY} | promise(900000),
    ],
    "the settings are broken": [{SETTINGS: MONEY + TYPO}, CAP_LEAVES, {SETTINGS: MONEY}],
    "it edits broken settings": [{SETTINGS: MONEY + TYPO}, {SETTINGS: SELF + TYPO}, {SETTINGS: SELF}],
    "it edits a broken directory": [
        {DIRECTORY: text} for text in (BASE[DIRECTORY] + ",", WITH_FRIEND + ",", WITH_FRIEND)
    ],
}
"""Each way has a push, the step in between, and what reverts or mends the push."""


def approvers_who_release(releases, last):
    """Pushes the last step, and returns whether a late approval by each of two people releases all."""
    releases.hub.commit(last, by="author")
    assert releases.refused() == []
    place, outcomes = releases.issues[-1], []
    for login in "reviewer", "colleague":
        releases.hub.comment(place, approval_in(releases.notice(place)), login)
        outcomes.append(releases.run(releases.hub.events.push(), KERNOS_ONLY="release").code == 0)
    return outcomes


@pytest.mark.parametrize("way", WAYS)
def test_its_writer_cannot_approve_it(start, way):
    first, between, last = WAYS[way]
    releases, hub = start(BASE | promise(20000))
    hub.commit(first, by="author")
    hub.commit(between, by="reviewer")
    assert approvers_who_release(releases, last | COMMENTED) == [False, True]


def test_its_writer_cannot_approve_it_where_broken_settings_hid_the_folder(start):
    releases, hub = start(IN_RULES)
    hub.commit({SETTINGS: RULES + TYPO}, by="author")
    hub.commit({"rules/money/finance.policy": limit_policy(8000)}, by="reviewer")
    assert approvers_who_release(releases, {SETTINGS: RULES}) == [False, True]


@pytest.mark.parametrize("way", list(WAYS)[:2])
def test_its_rejection_stands(start, way):
    first, between, last = WAYS[way]
    releases, hub = start(BASE | promise(20000))
    hub.commit(first, by="author")
    pull = hub.open_pull(between)
    hub.comment(pull, f"/kernos reject {releases.ids(pull)} this protection must stay", "colleague")
    hub.merge(pull, by="owner")
    hub.commit(last | COMMENTED, by="author")
    assert releases.refused() == []
    assert "this protection must stay" in releases.last.log + releases.notice(releases.issues[-1])


def test_whoever_broke_the_settings_cannot_approve_the_policy_that_this_hid(start):
    releases, hub = start(IN_RULES)
    hub.commit({SETTINGS: RULES + TYPO, "rules/wire.policy": "allow when true\n"}, by="reviewer")
    assert approvers_who_release(releases, {SETTINGS: RULES}) == [False, True]


@pytest.mark.parametrize("by_hand", [False, True], ids=["beside a corpus commit", "in a merge by hand"])
def test_broken_settings_do_not_hide_the_writer_of_an_edit_inside_a_pull_request(start, by_hand):
    releases, hub = start(IN_RULES)
    edit = {"rules/money/finance.policy": limit_policy(8000)}
    hub.commit({SETTINGS: RULES + TYPO}, by="author")
    pull = hub.open_pull({CORPUS: BASE[CORPUS] * 2})
    if by_hand:
        tree = hub.history.merged_tree(hub.tip(), pull.head)
        hub._land(pull, hub.history.commit([hub.tip(), pull.head], edit, "reviewer", tree=tree), "reviewer")
    else:
        hub.push(pull, edit, by="reviewer")
        hub.merge(pull, by="owner")
    assert approvers_who_release(releases, {SETTINGS: RULES}) == [False, True]


def test_settings_that_broke_after_a_branch_began_do_not_hide_its_writer(start):
    releases, hub = start(IN_RULES)
    pull = hub.open_pull({CORPUS: BASE[CORPUS] * 2})
    hub.push(pull, {"rules/money/finance.policy": limit_policy(8000)}, by="reviewer")
    hub.commit({SETTINGS: RULES + TYPO}, by="author")
    hub.merge(pull, "squash", by="owner")
    assert approvers_who_release(releases, {SETTINGS: RULES}) == [False, True]


def test_the_writer_of_a_squashed_commit_cannot_approve_it_on_another_steps_page(start):
    releases, hub = start(BASE)
    raised = {IN_MONEY: limit_policy(8000)}
    hub.commit({DIRECTORY: WITH_FRIEND}, by="author")
    pull = hub.open_pull({"README.md": "Agents\n"})
    hub.push(pull, raised, by="reviewer")
    hub.set_head(pull, hub.history.commit([hub.tip()], raised, "author"))
    hub.comment(pull, f"/kernos approve {releases.ids(pull)} agreed", "colleague")
    hub.merge(pull, by="owner")
    last = {DIRECTORY: BASE[DIRECTORY], IN_MONEY: raised[IN_MONEY] + 'deny when action.kind == "gift"\n'}
    assert approvers_who_release(releases, last) == [False, True]
