"""A rejection outlives pushes, on the pull request and in the merge queue, and the report keeps it."""

import re

import pytest

from kernos_gitops.review.commands import parse
from tests.support.fake_github import nodes
from tests.support.gate import (
    CORPUS,
    HOSTILE,
    NAMED,
    POLICY,
    RAISE,
    REWORDED,
    SETTINGS,
    assert_inert,
    is_acknowledged,
    limit,
)
from tests.support.repos import FINANCE, jsonl, payment

SUPPORT = "policies/support.policy"
TWO_SETS = NAMED | {SUPPORT: "deny when action.amount > 100\n", "corpora/support.jsonl": FINANCE[CORPUS]}
LOOSER = {SUPPORT: "deny when action.amount > 200\n"}


def ready(report):
    """Returns the ids that any ready line names, each once."""
    return list(dict.fromkeys(" ".join(re.findall(r"/kernos approve((?: [a-z2-7]{26})+)", report)).split()))


def push(gate, pull, files):
    gate.hub.push(pull, files)
    return gate.judge(pull)


def queued(gate, *pulls):
    group = None
    for pull in pulls:
        group = gate.hub.enqueue(pull, group)
    return gate.after(gate.hub.events.merge_group(group), group)


@pytest.fixture
def held(gate, pull):
    """Gives the ids that ``colleague`` rejected before a push, whose items ``reviewer`` has approved."""
    gate.judge(pull)
    old = gate.last.ids
    assert gate.say(pull, f"/kernos reject {old} too high {HOSTILE}", "colleague") == "failure"
    assert push(gate, pull, limit(9999)) == "failure"
    assert gate.approve(pull) == "failure"
    return old


def test_the_report_shows_the_reason_unfolded_and_how_to_end_it(gate, hub, pull, held):
    report = gate.report(pull)
    top = report.partition("<details")[0]
    for words in "Held by 1 rejection", "Rejected by colleague", "too high", held[:26], "dismiss":
        assert words in top
    assert_inert(report)
    assert parse(report) == parse(gate.notices(pull)[0]) == [], "a copy of either is no command"
    assert ready(report) == gate.last.ids.split()
    assert hub.status(pull.head).description.startswith("Held by 1 rejection")
    assert [notice.count("@colleague") for notice in gate.notices(pull)] == [1]
    (rejection,) = gate.last.report["rejections"]
    assert (rejection["ids"], rejection["state"], rejection["holds"]) == (held.split(), "standing", True)
    assert (gate.last.report["state"], gate.last.report["counts"]["rejected"]) == ("failure", 0)


@pytest.mark.parametrize("how", ["every item", "old id", "dismissed", "lost access"])
def test_each_ending_turns_it_green_and_is_kept(gate, hub, pull, held, how):
    present = gate.last.ids
    assert queued(gate, pull) == "failure"
    if how == "lost access":
        hub.permissions["colleague"] = "read"
        assert gate.judge(pull) == "success"
    else:
        verb, by = ("dismiss", "owner") if how == "dismissed" else ("approve", "colleague")
        comment = hub.comment(pull, f"/kernos {verb} {present if how == 'every item' else held} settled", by)
        assert (gate.judge(pull), is_acknowledged(comment)) == ("success", True)
    state = {"dismissed": "dismissed", "lost access": "lost_access"}.get(how, "lifted")
    assert [(each["login"], each["state"]) for each in gate.last.report["rejections"]] == [
        ("colleague", state)
    ]
    assert "1 rejection has ended" in gate.report(pull)
    assert_inert(gate.report(pull))
    assert parse(gate.report(pull)) == []
    assert queued(gate, pull) == "success"


def test_a_change_with_no_item_left_is_green_until_an_item_comes_back(gate, pull, held):
    assert push(gate, pull, {POLICY: "# As it was.\n" + FINANCE[POLICY]}) == "success"
    assert push(gate, pull, limit(9999)) == "failure"


def test_no_ready_line_holds_a_rejected_item_or_a_sets_id(start):
    gate, hub = start(TWO_SETS)
    pull = hub.open_pull(RAISE | LOOSER)
    gate.judge(pull)
    first, *others = gate.last.ids.split()
    assert sorted(ready(gate.report(pull))) == sorted([first, *others])
    gate.say(pull, f"/kernos reject {first} too high")
    assert sorted(ready(gate.report(pull))) == sorted(others)
    assert gate.say(pull, f"/kernos approve {' '.join(others)} the rest is fine") == "failure"
    assert ready(gate.report(pull)) == []


def test_a_set_stays_rejected_when_a_push_gives_it_another_item(gate, pull, approval, ids):
    gate.say(pull, approval)
    gate.say(pull, f"/kernos reject {ids} too high", "colleague")
    push(gate, pull, {POLICY: RAISE[POLICY] + '\ndeny when action.kind == "toy"\n'})
    assert gate.approve(pull) == "failure"
    assert gate.approve(pull, "colleague") == "success"


def test_a_flip_stays_rejected_when_its_row_leaves(gate, hub):
    pull = hub.open_pull(RAISE | {"corpora/finance.more.jsonl": jsonl([payment(7777)])})
    gate.judge(pull)
    (flip,) = (f for item in gate.last.report["items"] for f in item["flips"] if "more" in f["corpus"])
    gate.say(pull, f"/kernos reject {flip['id']} not this one", "colleague")
    push(gate, pull, {"corpora/finance.more.jsonl": None})
    assert gate.approve(pull) == "failure"


@pytest.mark.parametrize("forced", [False, True])
def test_the_reviewer_of_a_set_that_the_change_no_longer_touches_still_holds_it(start, forced):
    gate, hub = start(TWO_SETS)
    pull = hub.open_pull(LOOSER)
    gate.judge(pull)
    old = gate.last.ids
    gate.say(pull, f"/kernos reject {old} too high", "colleague")
    if forced:
        hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author"))
    else:
        hub.push(pull, RAISE | {SUPPORT: TWO_SETS[SUPPORT]})
    gate.judge(pull)
    assert gate.approve(pull) == "failure"
    assert gate.say(pull, f"/kernos approve {old} that is gone", "colleague") == "success"


def test_a_push_does_not_make_a_refused_rejection_count(start):
    gate, hub = start(TWO_SETS)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert gate.say(pull, f"/kernos reject {gate.last.ids} too high", "colleague") == "pending"
    push(gate, pull, limit(9999))
    assert gate.approve(pull) == "success"


def test_in_a_group_its_writer_need_approve_only_their_own_pull_request(start):
    gate, hub = start(FINANCE | {SUPPORT: TWO_SETS[SUPPORT]})
    first, second = hub.open_pull(LOOSER), hub.open_pull(RAISE)
    gate.judge(first)
    gate.approve(first)
    gate.judge(second)
    gate.say(second, f"/kernos reject {gate.last.ids} too high", "colleague")
    push(gate, second, limit(9999))
    gate.approve(second)
    present = gate.last.ids
    assert queued(gate, second, first) == "failure"
    gate.say(second, f"/kernos approve {present} better", "colleague")
    assert queued(gate, second, first) == "success"


def test_a_rejection_whose_id_is_gone_holds_the_stack_above_it(gate, hub, pull, held):
    upper = hub.stack(pull, limit(20000))
    gate.judge(upper)
    assert gate.approve(upper) == "success"
    assert queued(gate, upper) == "failure"
    gate.say(pull, f"/kernos dismiss {held} away for a month", "owner")
    assert queued(gate, upper) == "success"


def test_a_squash_that_frees_the_approver_does_not_end_the_rejection_of_the_admin_who_stood_in(start):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")
    hub.commit({"README.md": "Agents\n"})
    hub.rebase(pull)
    hub.push(pull, REWORDED, by="reviewer")
    assert gate.judge(pull) == "pending"
    assert gate.say(pull, f"/kernos reject {gate.last.ids} treasury has not agreed", "owner") == "failure"
    hub.set_head(pull, hub.history.commit([hub.tip()], REWORDED, "author"))
    assert gate.judge(pull) == "failure"


def test_a_push_that_deletes_what_barred_the_approver_does_not_end_an_admins_rejection(start):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")
    ids = gate.last.ids
    hub.push(pull, {"policies/notes.txt": "Ask treasury.\n"}, by="reviewer")
    assert gate.say(pull, f"/kernos reject {ids} treasury has not agreed", "owner") == "failure"
    assert push(gate, pull, {"policies/notes.txt": None}) == "failure"
    assert gate.say(pull, f"/kernos approve {ids} treasury agrees now", "owner") == "success"


def test_a_push_does_not_end_the_top_level_approvers_rejection(start):
    named = '    review: {approver: role("finance_admin")}\n'
    sets = f"sets:\n  money:\n    policies: [{POLICY}]\n{named}  help:\n    policies: [{SUPPORT}]\n{named}"
    gate, hub = start(TWO_SETS | {SETTINGS: 'review: {approver: role("director")}\n' + sets})
    hub.permissions["director"] = "write"
    swapped = {POLICY: 'policy "former"\n' + RAISE[POLICY], SUPPORT: 'policy "finance"\n' + TWO_SETS[SUPPORT]}
    pull = hub.open_pull(swapped)
    assert gate.judge(pull) == "pending"
    assert gate.say(pull, f"/kernos reject {gate.last.ids} finance keeps its name", "director") == "failure"
    push(gate, pull, {SUPPORT: TWO_SETS[SUPPORT]})
    assert gate.approve(pull) == "failure"


def test_a_rejection_stands_when_the_forge_does_not_name_the_head_that_a_push_replaced(start, monkeypatch):
    gate, hub = start(TWO_SETS | {SETTINGS: NAMED[SETTINGS] + 'review: {approver: role("director")}\n'})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert gate.say(pull, f"/kernos reject {gate.last.ids} too high") == "failure"
    replaced, real = pull.head, nodes._commit
    monkeypatch.setattr(
        nodes, "_commit", lambda at, each: None if str(each.id) == replaced else real(at, each)
    )
    hub.set_head(pull, hub.history.commit([hub.tip()], LOOSER, "author"))
    assert (gate.judge(pull), gate.approve(pull, "director")) == ("failure", "failure")


def test_the_rejection_of_a_set_without_items_holds_the_change(start):
    gate, hub = start(TWO_SETS)
    pull = hub.open_pull(RAISE | {SUPPORT: "deny when not action.amount <= 100 and action.amount > 100\n"})
    gate.judge(pull)
    (idle,) = (each["id"] for each in gate.last.report["sets"] if each["name"] == "support")
    assert {item["set"] for item in gate.last.report["items"]} == {"finance"}
    assert gate.approve(pull) == "success"
    assert gate.say(pull, f"/kernos reject {idle} leave support alone", "owner") == "failure"
    assert gate.say(pull, f"/kernos approve {idle} it is the same after all", "owner") == "success"
