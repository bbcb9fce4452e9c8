"""A policy gets other approvers only with the consent of its present ones."""

import pytest

from tests.support.gate import (
    CORPUS,
    GROUPED,
    IN_MONEY,
    MONEY,
    NAMED,
    POLICY,
    SETTINGS,
    TOY,
    directory,
    terms,
)
from tests.support.releases import booking
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

TOP = 'review: {approver: role("finance_admin")}\n'
TREASURY = {"u-5": {"role": "treasury", "github": "director"}}


def approved(gate, files):
    pull = gate.hub.open_pull(files)
    gate.judge(pull)
    assert gate.approve(pull) == "success"
    return pull


def assert_waits_for_the_present_approver(gate, pull):
    assert gate.judge(pull) == "pending"
    assert [gate.approve(pull, by) for by in ("colleague", "reviewer")] == ["pending", "success"]


@pytest.mark.parametrize("lax", ['review: {approver: role("dev")}', "prove: false"])
@pytest.mark.parametrize("mover", ["branch", "base"])
def test_a_policy_cannot_slip_into_a_new_set_after_its_approval(start, mover, lax):
    people = directory(**{"u-4": {"role": "dev", "github": "colleague"}})
    gate, hub = start(FINANCE | people | {SETTINGS: TOP, "policies/sandbox/toy.policy": TOY})
    pull = approved(
        gate, {SETTINGS: f"{TOP}sets:\n  sandbox:\n    policies: [policies/sandbox]\n    {lax}\n"}
    )
    move = {POLICY: None, "policies/sandbox/finance.policy": FINANCE[POLICY]}
    hub.push(pull, move) if mover == "branch" else hub.commit(move)
    assert_waits_for_the_present_approver(gate, pull)
    assert "The terms of review change for finance and toy" in gate.report(pull)


def test_a_policy_cannot_slip_out_of_a_renamed_set(start):
    gate, hub = start(GROUPED)
    pull = approved(gate, {SETTINGS: MONEY.replace("  money:", "  payments:")})
    assert len(gate.last.report["items"]) == 1
    hub.push(pull, {IN_MONEY: None, POLICY: FINANCE[POLICY]})
    assert_waits_for_the_present_approver(gate, pull)


@pytest.mark.parametrize(
    "pushes",
    [
        [{"policies/money/aaa.policy": TOY}, {"policies/money/aaa.policy": "allow when true\n"}],
        [{"policies/money/toy.policy": None, "policies/money/early/toy.policy": TOY}],
        [{CORPUS: jsonl([payment(100)])}],
    ],
    ids=["a policy joins and is edited", "the order changes", "rows leave"],
)
def test_a_set_keeps_its_approver_while_it_is_renamed(start, pushes):
    settings = MONEY + "    prove: false\n"
    gate, hub = start(GROUPED | {SETTINGS: settings})
    pull = approved(gate, {SETTINGS: settings.replace("  money:", "  payments:")})
    for files in pushes:
        hub.push(pull, files)
        assert_waits_for_the_present_approver(gate, pull)


def test_a_set_keeps_its_approver_while_another_absorbs_it(start):
    ops = "  ops:\n    policies: [policies/ops]\n"
    gate, hub = start(GROUPED | {SETTINGS: MONEY + ops, "policies/ops/deploy.policy": TOY})
    merged = MONEY.replace("  money:", "  ops:").replace("[", "[policies/ops, ")
    pull = approved(gate, {SETTINGS: merged})
    hub.push(pull, {"policies/ops/aaa.policy": "allow when true\n"})
    assert_waits_for_the_present_approver(gate, pull)


def test_a_policy_of_its_own_keeps_the_top_level_approver_while_a_set_absorbs_it(start):
    people = directory(**{"u-4": {"role": "dev", "github": "colleague"}})
    ops = f"{TOP}sets:\n  ops:\n    policies: [policies/ops]\n"
    lax = ops + '    review: {approver: role("dev")}\n'
    gate, hub = start(FINANCE | people | {SETTINGS: lax, "policies/ops/deploy.policy": TOY})
    pull = hub.open_pull({SETTINGS: ops.replace("]", f", {POLICY}]")})
    gate.judge(pull)
    assert [gate.approve(pull, by) for by in ("reviewer", "colleague")] == ["pending", "success"]
    hub.push(pull, {"policies/ops/aaa.policy": "allow when true\n"})
    gate.judge(pull)
    assert [gate.approve(pull, by) for by in ("colleague", "reviewer")] == ["pending", "success"]


def rules(cap):
    return {"policies/money/booking.policy": f"deny when action.amount > {cap}\n"}


def grant(cap, name="booking"):
    (source,) = booking(cap).values()
    return {f"policies/money/{name}.constraints.yml": source}


@pytest.mark.parametrize(
    "after", [MONEY, MONEY.replace("  money:", "  payments:"), TOP], ids=["kept", "renamed", "dissolved"]
)
@pytest.mark.parametrize(("old", "new"), [(rules, grant), (grant, rules)])
def test_a_set_keeps_its_approver_while_it_changes_language(start, old, new, after):
    gate, hub = start(directory() | {SETTINGS: MONEY} | old(200))
    pull = approved(gate, {SETTINGS: after} | dict.fromkeys(old(200)) | new(200))
    hub.push(pull, new(900000))
    assert_waits_for_the_present_approver(gate, pull)


@pytest.mark.parametrize("name", ["booking", "hotels"])
def test_constraints_that_replace_a_placeholder_need_the_sets_approver(start, name):
    placeholder = dict.fromkeys(rules(0), "# to be written\n")
    gate, hub = start(directory() | {SETTINGS: MONEY} | placeholder)
    pull = hub.open_pull(dict.fromkeys(placeholder) | grant(900000, name))
    assert_waits_for_the_present_approver(gate, pull)


FINANCE_SET = "sets:\n  money:\n    policies: [policies/finance.policy]\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (TOP, TOP + FINANCE_SET),
        (TOP + FINANCE_SET, TOP),
        (FINANCE_SET, FINANCE_SET.replace("money", "payments")),
    ],
    ids=["a set is made", "a set is dissolved", "a set without an approver is renamed"],
)
def test_without_the_prover_rows_cannot_leave_while_sets_are_regrouped(start, before, after):
    gate, hub = start(FINANCE | directory() | {SETTINGS: f"prove: false\n{before}"})
    pull = approved(gate, {SETTINGS: f"prove: false\n{after}"})
    assert len(gate.last.report["items"]) == 1
    hub.push(pull, {CORPUS: jsonl([payment(100)])})
    assert [gate.judge(pull), gate.approve(pull)] == ["pending", "success"]


@pytest.mark.parametrize(
    "naming",
    [
        terms('role("treasury")'),
        terms(more='      escalate_to: role("treasury")\n'),
        {POLICY: FINANCE[POLICY].replace("finance_admin", "treasury")},
    ],
    ids=["approver", "escalation", "rule"],
)
def test_a_writer_cannot_join_the_role_that_the_same_change_names(start, naming):
    gate, hub = start(NAMED | directory(**TREASURY))
    pull = approved(gate, naming)
    hub.push(pull, directory(**TREASURY, **{"u-6": {"role": "treasury", "github": "colleague"}}))
    assert_waits_for_the_present_approver(gate, pull)


def test_a_writer_cannot_become_the_manager_that_a_rule_escalates_to(start):
    asks = 'require approval when x -> approver: user("u-5"), escalate_to: reporting_line\n'
    gate, hub = start(NAMED | directory(**TREASURY) | {POLICY: asks})
    managed = {"u-5": TREASURY["u-5"] | {"manager": "u-6"}, "u-6": {"github": "colleague"}}
    assert_waits_for_the_present_approver(gate, hub.open_pull(directory(**managed)))


def test_a_manager_whom_the_directory_does_not_list_is_guarded_too(start):
    def reporting_to(manager):
        return directory(**{"u-5": TREASURY["u-5"] | {"manager": manager}})

    asks = 'require approval when x -> approver: user("u-5"), escalate_to: reporting_line\n'
    gate, hub = start(NAMED | reporting_to("u-cfo") | {POLICY: asks})
    assert_waits_for_the_present_approver(gate, hub.open_pull(reporting_to("u-author")))


def test_mending_a_doubled_name_needs_the_approver_of_the_policy_that_goes(start):
    gate, hub = start(GROUPED)
    hub.commit({"policies/drafts/finance.policy": limit_policy(10**6)}, by="owner")
    assert_waits_for_the_present_approver(gate, hub.open_pull({IN_MONEY: None}))


@pytest.mark.parametrize("held", [rules(200), grant(200)], ids=["two languages", "two constraint policies"])
def test_mending_a_set_that_cannot_be_formed_needs_its_approver(start, held):
    gate, hub = start(directory() | {SETTINGS: MONEY} | held)
    hub.commit(grant(900000, "hotels"), by="owner")
    moved = {path.replace("money/", ""): source for path, source in held.items()}
    assert_waits_for_the_present_approver(gate, hub.open_pull(dict.fromkeys(held) | moved))


def test_a_set_that_cannot_be_formed_does_not_replace_another_sets_approver(start):
    settings = NAMED[SETTINGS] + "  everything:\n    policies: [policies]\n"
    gate, hub = start(NAMED | {SETTINGS: settings})
    hub.commit(booking(200), by="owner")
    pull = hub.open_pull(dict.fromkeys(booking(200)) | {POLICY: limit_policy(900000)})
    assert_waits_for_the_present_approver(gate, pull)


def test_only_an_admin_can_approve_deleting_a_broken_directory(start):
    gate, hub = start(NAMED)
    hub.commit(dict.fromkeys(directory(), "{"), by="owner")
    pull = hub.open_pull(dict.fromkeys(directory()))
    gate.judge(pull)
    assert [gate.approve(pull, by) for by in ("colleague", "owner")] == ["pending", "success"]


def test_a_policy_keeps_its_approver_while_its_set_is_split(start):
    gate, hub = start(GROUPED)
    toys = MONEY.removeprefix("sets:\n").replace("money:", "toys:").replace("]", "/toy.policy]")
    pull = approved(gate, {SETTINGS: MONEY.replace("]", "/finance.policy]") + toys})
    hub.push(pull, {"policies/money/toy.policy": "allow when true\n"})
    assert_waits_for_the_present_approver(gate, pull)


def test_a_writer_cannot_join_a_role_that_a_broken_policy_may_name(start):
    gate, hub = start(NAMED | directory(**TREASURY))
    hub.commit({POLICY: FINANCE[POLICY].replace("finance_admin", "treasury") + "deny when\n"}, by="owner")
    pull = hub.open_pull(directory(**TREASURY, **{"u-6": {"role": "treasury", "github": "author"}}))
    assert_waits_for_the_present_approver(gate, pull)


CAP, LOOSE = "deny when action.amount >= 9000\n", 'require approval when true -> approver: role("intern")\n'
UNNAMED = "sets:\n  {}:\n    policies: [policies/money]\n"


@pytest.mark.parametrize("was_a_set", [True, False], ids=["renamed", "new"])
@pytest.mark.parametrize(
    "move",
    [
        {"policies/money/cap.policy": None, "policies/cap.policy": CAP},
        {"policies/loose.policy": None, "policies/money/loose.policy": LOOSE},
        {"policies/money/toy.policy": None, "policies/money/a/toy.policy": TOY},
    ],
    ids=["a deny leaves", "a policy joins", "the order changes"],
)
def test_the_approval_of_a_set_lapses_when_its_policies_move_though_their_terms_stay(start, was_a_set, move):
    files = GROUPED | {"policies/money/cap.policy": CAP, "policies/loose.policy": LOOSE}
    gate, hub = start(files | {SETTINGS: UNNAMED.format("money") if was_a_set else "prove: true\n"})
    pull = approved(gate, {SETTINGS: UNNAMED.format("cash")})
    hub.push(pull, move)
    assert gate.judge(pull) == "pending"
    (item,) = gate.last.report["items"]
    assert any(line.startswith("Set cash held nothing, and holds") for line in item["details"])
