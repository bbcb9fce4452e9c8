"""A broken guarantee fails the gate and the merge queue, whatever is approved."""

import pytest

from tests.support.gate import NAMED, POLICY, SETTINGS, TOY, directory, limit
from tests.support.guarantees import EXEMPT, GUARANTEES, GUARDED, NAME, guarantee, guarantees


def queued(gate, pull, behind=None):
    group = gate.hub.enqueue(pull, behind=behind)
    return gate.after(gate.hub.events.merge_group(group), group)


def test_no_approval_lifts_a_broken_guarantee(start):
    gate, hub = start(GUARDED)
    hub.permissions["director"] = "write"
    pull = hub.open_pull(EXEMPT)
    assert gate.judge(pull) == "failure"
    assert f"::error file={GUARANTEES},line=3" in gate.last.log
    assert [gate.approve(pull, by) for by in ("reviewer", "director", "owner")] == ["failure"] * 3
    assert hub.status(pull.head).description.startswith(f'Blocked by 1 broken guarantee. Guarantee "{NAME}"')
    assert (gate.last.report["state"], gate.last.outputs["state"]) == ("failure", "failure")
    for words in NAME, "This edit breaks it", 'run.department: "vip"', f"{GUARANTEES}#L3":
        assert words in gate.report(pull)
    assert queued(gate, pull) == "failure"


def test_weakening_it_in_the_same_change_takes_both_reviewers(start):
    gate, hub = start(GUARDED)
    hub.permissions["director"] = "write"
    pull = hub.open_pull(limit(30000) | guarantees(guarantee(30000)))
    assert gate.judge(pull) == "pending"
    weakening, *others = (item["id"] for item in gate.last.report["items"])
    assert gate.say(pull, f"/kernos approve {' '.join(others)} agreed with treasury") == "pending"
    assert gate.say(pull, f"/kernos approve {weakening} agreed with treasury") == "pending"
    assert gate.say(pull, f"/kernos approve {weakening} the board agreed", "director") == "success"
    assert queued(gate, pull) == "success"


def test_no_push_removes_a_rejection_by_the_guarantees_reviewer(start):
    gate, hub = start(GUARDED | {SETTINGS: 'review: {approver: role("finance_admin")}\n'})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(limit(10000) | guarantees(guarantee(30000)))
    gate.judge(pull)
    rejection = f"/kernos reject {gate.last.report['items'][0]['id']} none of this may go in"
    assert gate.say(pull, rejection, "director") == "failure"
    hub.push(pull, guarantees())
    assert (gate.judge(pull), gate.approve(pull)) == ("failure", "failure")


def test_the_id_of_the_set_does_not_approve_a_weakening(start):
    gate, hub = start(NAMED | guarantees(review=""))
    pull = hub.open_pull(limit(30000) | {GUARANTEES: None})
    gate.judge(pull)
    assert gate.say(pull, f"/kernos approve {gate.last.report['sets'][0]['id']} agreed") == "pending"


def test_a_new_guarantee_is_green_only_if_it_holds(start):
    gate, hub = start(NAMED)
    holds, fails = hub.open_pull(guarantees()), hub.open_pull(guarantees(guarantee(100)))
    assert (gate.judge(holds), gate.judge(fails)) == ("success", "failure")
    assert "1 guarantee holds" in gate.report(holds)
    assert "It is new" in gate.report(fails)


def test_a_guarantee_that_lands_takes_back_the_green_of_a_change_that_breaks_it(start):
    gate, hub = start(NAMED)
    pull = hub.open_pull(EXEMPT)
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")
    hub.commit(guarantees())
    assert gate.after(hub.events.push(), pull) == "failure"


def test_two_green_pull_requests_that_break_it_together_fail_in_the_queue(start):
    gate, hub = start(NAMED)
    adds, breaks = hub.open_pull(guarantees(), by="colleague"), hub.open_pull(EXEMPT)
    assert (gate.judge(adds), gate.judge(breaks), gate.approve(breaks)) == ("success", "pending", "success")
    assert queued(gate, breaks, behind=hub.enqueue(adds)) == "failure"
    assert queued(gate, adds, behind=hub.enqueue(breaks)) == "failure"


def test_a_typo_fails_the_gate_with_its_place(start):
    gate, hub = start(GUARDED)
    pull = hub.open_pull({GUARANTEES: GUARDED[GUARANTEES].replace("never", "nevr")})
    assert gate.judge(pull) == "failure"
    assert hub.status(pull.head).description.startswith(f"{GUARANTEES}:5:5: unknown key")


def test_one_that_is_broken_on_the_base_holds_up_no_other_change(start):
    gate, hub = start(GUARDED | EXEMPT | {"policies/toy.policy": TOY})
    assert gate.judge(hub.open_pull({"README.md": "Agents\n"})) == "success"
    assert gate.judge(hub.open_pull({"policies/toy.policy": f"# Toys.\n{TOY}"})) == "success"
    assert gate.judge(hub.open_pull({POLICY: f"# Payments.\n{EXEMPT[POLICY]}"})) == "failure"


@pytest.mark.parametrize("had", [{GUARANTEES: None}, guarantees(guarantee(90000))], ids=["new", "stronger"])
@pytest.mark.parametrize("stacked", [False, True])
def test_only_its_own_stack_may_take_back_a_guarantee_that_is_ahead_in_the_queue(start, had, stacked):
    gate, hub = start(NAMED | (had if had[GUARANTEES] else {}))
    adds, change = hub.open_pull(guarantees(), by="colleague"), had | limit(50000)
    if stacked:
        drops = hub.stack(adds, change)
    else:
        drops = hub.open_pull(head=hub.history.commit([adds.head], change, "author"))
    assert (gate.judge(adds), gate.judge(drops), gate.approve(drops)) == ("success", "pending", "success")
    assert queued(gate, drops, behind=hub.enqueue(adds)) == ("success" if stacked else "failure")


def test_a_push_cannot_fill_the_role_that_a_guarantee_is_handed_to(start):
    cfo = {"u-5": {"role": "cfo", "github": "cfo"}}
    gate, hub = start(GUARDED | directory(**cfo))
    hub.permissions["director"] = "write"
    pull = hub.open_pull(guarantees(review='review: {approver: role("cfo")}\n'))
    assert (gate.judge(pull), gate.approve(pull, "director")) == ("pending", "success")
    hub.push(pull, directory(**cfo, **{"u-6": {"role": "cfo", "github": "colleague"}}))
    assert (gate.judge(pull), gate.approve(pull, "colleague")) == ("pending", "pending")
    assert gate.approve(pull, "director") == "success"


def test_a_typo_in_the_file_does_not_shed_its_reviewer_from_a_change_of_terms(start):
    gate, hub = start(GUARDED | {GUARANTEES: GUARDED[GUARANTEES].replace("never", "nevr")})
    hub.permissions["director"] = "write"
    pull = hub.open_pull({SETTINGS: "self_review: true\n" + NAMED[SETTINGS]})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")
    assert gate.approve(pull, "director") == "success"


def test_an_approved_mend_does_not_cover_self_review_that_is_pushed_later(start):
    gate, hub = start(GUARDED | {GUARANTEES: GUARDED[GUARANTEES].replace("never", "nevr")})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(guarantees())
    assert (gate.judge(pull), gate.approve(pull, "director")) == ("pending", "success")
    hub.push(pull, {SETTINGS: "self_review: true\n" + NAMED[SETTINGS]})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")


def test_an_approved_mend_does_not_cover_a_policy_that_then_leaves_the_set(start):
    toys, path = "policies/toys.policy", "policies/money.guarantees.yml"
    apart = NAMED[SETTINGS].replace("finance:", "money:")
    together, good = apart.replace(f"[{POLICY}]", f"[{POLICY}, {toys}]"), guarantees(path=path)
    gate, hub = start(NAMED | {SETTINGS: together, toys: TOY, path: good[path].replace("never", "nevr")})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(good)
    assert (gate.judge(pull), gate.approve(pull, "director")) == ("pending", "success")
    hub.push(pull, {SETTINGS: apart})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")


def test_the_approval_of_one_policys_leaving_does_not_cover_anothers_joining(start):
    def sets(**members):
        listed = {key: ", ".join(f"policies/{n}.policy" for n in names) for key, names in members.items()}
        return {SETTINGS: "sets:\n" + "".join(f"  {k}: {{policies: [{v}]}}\n" for k, v in listed.items())}

    drop, own = 'deny when action.kind == "drop"\n', 'review: {approver: role("director")}\n'
    own += 'guarantees:\n  - name: No drop\n    when: action.kind == "drop"\n    never: allow\n'
    files = {"policies/a.policy": drop, "policies/b.policy": TOY, "policies/c.policy": drop}
    gate, hub = start(directory() | files | sets(a="ab", solo="a") | {"policies/a.guarantees.yml": own})
    hub.permissions["director"] = "write"
    pull = hub.open_pull(sets(a="a", solo="a"))
    assert (gate.judge(pull), gate.approve(pull, "director")) == ("pending", "success")
    hub.push(pull, sets(a="ac") | {"policies/a.policy": TOY})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")
    assert gate.approve(pull, "director") == "success"
