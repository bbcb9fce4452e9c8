"""A merge group is judged for what it would merge."""

import pytest

from tests.support.gate import CORPUS, NAMED, POLICY, RAISE, directory, limit
from tests.support.repos import FINANCE

SUPPORT = {
    "policies/support.policy": "deny when action.amount > 100\n",
    "corpora/support.jsonl": FINANCE[CORPUS],
}


def judge(gate, group):
    return gate.after(gate.hub.events.merge_group(group), group)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_group_is_green_only_while_its_pull_request_is_approved(gate, hub, pull, approval, method):
    comment = hub.comment(pull, approval)
    hub.commit({"README.md": "Agents\n"})
    group = hub.enqueue(pull, method=method)
    assert judge(gate, group) == "success"
    hub.edit(comment, approval)
    assert judge(gate, group) != "success"


def test_a_group_counts_the_approvals_of_each_of_its_pull_requests(gate, hub, pull, approval):
    second = hub.open_pull(SUPPORT, by="colleague")
    gate.judge(second)
    gate.approve(second)
    group = hub.enqueue(second, behind=hub.enqueue(pull))
    assert judge(gate, group) != "success"
    hub.comment(pull, approval)
    assert judge(gate, group) == "success"


def test_a_harmless_pull_request_does_not_carry_an_unapproved_one_in(gate, hub, pull):
    assert judge(gate, hub.enqueue(hub.open_pull({"README.md": "Agents\n"}), hub.enqueue(pull))) != "success"


def test_an_author_cannot_approve_from_a_neighbour_in_the_group(gate, hub, pull, approval):
    neighbour = hub.open_pull({"README.md": "Agents\n"}, by="colleague")
    hub.comment(neighbour, approval, by="author")
    assert judge(gate, hub.enqueue(neighbour, behind=hub.enqueue(pull))) != "success"


def test_two_clean_pull_requests_that_flip_a_case_together_are_not_green(start):
    rule, spacer = "deny when action.amount > 9000\n", "#\n" * 5
    gate, hub = start(FINANCE | {POLICY: rule + spacer + rule})
    first, second = hub.open_pull({POLICY: spacer + rule}), hub.open_pull({POLICY: rule + spacer})
    assert (gate.judge(first), gate.judge(second)) == ("success", "success")
    assert judge(gate, hub.enqueue(second, behind=hub.enqueue(first))) != "success"


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_edits_of_unrelated_rules_in_one_set_pass_together_and_outlive_each_other(start, method):
    def rules(payments, refunds):
        refund = f'deny when action.kind == "refund" and action.amount > {refunds}\n'
        return {POLICY: limit(payments)[POLICY] + "#\n" * 5 + refund}

    gate, hub = start(FINANCE | rules(5000, 100))
    first, second = hub.open_pull(rules(10000, 100)), hub.open_pull(rules(5000, 200), by="colleague")
    for pull in first, second:
        assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")
    for ahead, behind in (first, second), (second, first):
        assert judge(gate, hub.enqueue(behind, hub.enqueue(ahead, method=method), method)) == "success"
    hub.merge(first, method)
    assert gate.after(hub.events.push(), second) == "success"
    assert (gate.judge(second), gate.last.report["base"]) == ("success", hub.tip())


def test_a_rejection_holds_the_group(gate, hub, approval, ids):
    pull = hub.open_pull(RAISE)
    hub.comment(pull, approval)
    hub.comment(pull, f"/kernos reject {ids} too high", by="colleague")
    assert judge(gate, hub.enqueue(pull)) == "failure"


def test_a_sets_id_keeps_its_meaning_when_the_group_adds_an_item_to_the_set(start):
    people = {"u-4": {"role": "finance_admin", "github": "colleague"}}
    gate, hub = start(NAMED | directory(**people))
    first = hub.open_pull(directory(**people, **{"u-5": {"role": "finance_admin"}}))
    gate.judge(first)
    assert gate.approve(first) == "success"
    second = hub.open_pull(RAISE)
    gate.judge(second)
    whole, items = gate.last.report["sets"][0]["id"], " ".join(i["id"] for i in gate.last.report["items"])
    group = hub.enqueue(second, behind=hub.enqueue(first))
    hub.comment(second, f"/kernos approve {whole} agreed")
    assert judge(gate, group) == "success"
    hub.comment(second, f"/kernos approve {items} each of them")
    hub.comment(second, f"/kernos reject {whole} too high", by="colleague")
    assert judge(gate, group) == "failure"


@pytest.mark.parametrize("method", ["merge", "rebase"])
@pytest.mark.parametrize("change", [limit(1000), directory()], ids=["a rule", "the directory"])
def test_an_entry_cannot_undo_an_approved_entry_ahead_of_it(start, change, method):
    files = NAMED | directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
    gate, hub = start(files)
    first = hub.open_pull(change)
    gate.judge(first)
    assert gate.approve(first) == "success"
    undoing = hub.history.commit([first.head], {path: files[path] for path in change}, "colleague")
    second = hub.open_pull(head=undoing, by="colleague")
    assert gate.judge(second) == "success"
    ahead = hub.enqueue(first, method=method)
    group = hub.enqueue(second, behind=ahead, method=method)
    assert (judge(gate, ahead), judge(gate, group)) == ("success", "failure")
    assert "ahead in the queue" in hub.status(group.head).description
    last = hub.enqueue(hub.open_pull({"README.md": "Agents\n"}), behind=group, method=method)
    assert judge(gate, last) == "failure"


def test_a_rejection_low_in_a_stack_holds_a_group_that_changes_nothing(gate, hub, pull, ids):
    upper = hub.stack(pull, limit(5000))
    hub.comment(pull, f"/kernos reject {ids} too high", by="colleague")
    assert judge(gate, hub.enqueue(upper)) == "failure"


def test_a_stack_may_revise_its_own_lower_entry(gate, hub, pull, approval):
    hub.comment(pull, approval)
    upper = hub.stack(pull, limit(6000))
    gate.judge(upper)
    assert gate.approve(upper) == "success"
    assert judge(gate, hub.enqueue(upper, behind=hub.enqueue(pull))) == "success"


def test_an_entry_outside_a_stack_cannot_undo_the_stacks_lower_entry(gate, hub, pull, approval):
    hub.comment(pull, approval)
    upper = hub.stack(pull, {"README.md": "Agents\n"})
    undoing = hub.open_pull(head=hub.history.commit([pull.head], limit(5000), "colleague"), by="colleague")
    stack = hub.enqueue(upper, behind=hub.enqueue(pull))
    assert judge(gate, stack) == "success"
    assert judge(gate, hub.enqueue(undoing, behind=stack)) == "failure"


def approved_in_turn(gate, *pulls):
    for pull in pulls:
        gate.judge(pull)
        gate.approve(pull)
    assert {gate.state(pull) for pull in pulls} == {"success"}


@pytest.mark.parametrize("change", [limit(1000), directory()], ids=["a rule", "the directory"])
def test_one_stack_cannot_undo_another(start, change):
    files = NAMED | directory(**{"u-9": {"role": "finance_admin", "github": "colleague"}})
    gate, hub = start(files)
    lower = hub.open_pull(change)
    upper = hub.stack(lower, {"README.md": "Agents\n"})
    approved_in_turn(gate, lower, upper)
    undoing = hub.history.commit([upper.head], {path: files[path] for path in change}, "colleague")
    bottom = hub.open_pull(head=undoing, by="colleague")
    top = hub.stack(bottom, {"NOTES.md": "Notes\n"}, by="colleague")
    assert (gate.judge(bottom), gate.judge(top)) == ("success", "success")
    group = hub.enqueue(upper, behind=hub.enqueue(lower))
    assert judge(gate, group) == "success"
    for pull in bottom, top:
        group = hub.enqueue(pull, behind=group)
        assert judge(gate, group) == "failure"


@pytest.mark.parametrize("order", ["other first", "other between"])
@pytest.mark.parametrize("other_is", ["plain", "stacked, on the same commit"])
def test_a_stack_cannot_undo_another_entry_whose_commit_it_holds(start, other_is, order):
    gate, hub = start(NAMED)
    other = hub.open_pull(limit(1000))
    if other_is == "plain":
        head = hub.history.commit([other.head], {"NOTES.md": "Notes\n"}, "colleague")
    else:
        head = other.head
        hub.stack(other, {"README.md": "Agents\n"})
    lower = hub.open_pull(head=head, by="colleague")
    upper = hub.stack(lower, limit(5000), by="colleague")
    approved_in_turn(gate, other, lower)
    assert gate.judge(upper) == "success"
    first, second = (other, lower) if order == "other first" else (lower, other)
    group = hub.enqueue(second, behind=hub.enqueue(first))
    assert judge(gate, group) == "success"
    assert judge(gate, hub.enqueue(upper, behind=group)) == "failure"


def test_a_stack_may_revise_its_lower_entry_with_other_entries_around_it(gate, hub, pull):
    other = hub.open_pull(SUPPORT, by="colleague")
    middle = hub.stack(pull, {"README.md": "Agents\n"})
    upper = hub.stack(middle, limit(6000))
    top = hub.stack(upper, RAISE)
    approved_in_turn(gate, other, pull, middle, upper, top)
    group = None
    for each in other, pull, middle, upper, top:
        group = hub.enqueue(each, behind=group)
    assert judge(gate, group) == "success"
