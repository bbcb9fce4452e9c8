"""Which items a change of rules or rows yields."""

import pytest

from tests.impact.changes import (
    CORPUS,
    POLICY,
    RAISED,
    ROWS,
    SETTINGS,
    assessed,
    change,
    kinds,
    places,
    refusal,
)
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

LOOSENED = [("flips", "finance", "loosens", 4)]
UNPROVEN = [("unproven", "finance", None, 0)]


def test_a_raised_limit_is_one_item_for_each_direction(repo):
    impact = change(repo, FINANCE, RAISED)
    [item, unseen], [changed] = impact.items, impact.sets
    # A supervised agent's payment falls to the default, which asks the manager.
    assert kinds(impact) == [*LOOSENED, ("unseen", "finance", "reroutes", 0)]
    assert item.sentence == (
        "payment.issue: the rule on line 1 now asks finance_admin only when amount is at least 10,000 "
        "(was 5,000). 4 payments no longer need finance_admin: USD 30,500 (5,500 to 9,800 each)"
    )
    assert places(item) == [("b", 3), ("b", 4), ("b", 5), ("b", 6)]
    assert (changed.cases, changed.proof, changed.item_ids) == (7, "differs", (item.id, unseen.id))


def test_loosenings_come_first(repo):
    rules = 'deny when action.amount == {} require approval when action.amount > 9000 -> approver: role("{}")'
    before, after = {POLICY: rules.format(4999, "a")}, {POLICY: rules.format(100, "b")}
    impact = change(repo, FINANCE | before, after, prove=False)
    assert [item.direction for item in impact.items] == ["loosens", "reroutes", "tightens"]


def test_flips_are_grouped_by_the_approver_as_written(repo):
    cases = [payment(9000) | {"run": {"requested_by": {"manager": m}}} for m in ("u-1", "u-2", None)]
    impact = change(
        repo, {POLICY: "", CORPUS: jsonl(cases)}, {POLICY: "require approval when true"}, prove=False
    )
    [item] = impact.items
    assert [flip.after.result["approver"]["value"] for flip in item.flips] == ["u-1", "u-2", "admin"]


def test_a_limit_that_no_case_reaches_is_unseen_or_without_the_prover_unproven(repo):
    impact = change(repo, FINANCE, {POLICY: limit_policy(5100)})
    assert {(item.kind, len(item.flips)) for item in impact.items} == {("unseen", 0)}
    assert all(5000 <= item.witness.case["action"]["amount"] < 5100 for item in impact.items)
    without = assessed(repo, prove=False)
    assert (kinds(without), without.sets[0].proof) == (UNPROVEN, "off")


def test_a_refactor_needs_no_review(repo):
    rewritten = limit_policy(5000).replace(
        ">= 5000", '> 5000 or action.amount == 5000 and action.kind == "payment.issue"'
    )
    impact = change(repo, FINANCE, {POLICY: rewritten})
    assert (impact.items, impact.sets[0].proof) == ((), "equivalent")


def test_a_reformat_or_a_move_changes_no_set(repo):
    after = {
        POLICY: None,
        "policies/team/finance.policy": "# Why\n" + limit_policy("5000.0").replace("4h", "240m"),
    }
    impact = change(repo, FINANCE, after)
    assert (impact.items, impact.sets) == ((), ())


def test_deleting_a_rule_that_restates_the_default_is_unproven(repo):
    rule = "allow when action.writes_to_system_of_record != true\n"
    impact = change(repo, FINANCE | {POLICY: limit_policy(5000) + rule}, {POLICY: limit_policy(5000)})
    assert kinds(impact) == UNPROVEN
    assert "Taken alone, finance gives some cases no matching rule" in impact.items[0].details[0]


def test_moving_a_deny_to_a_sibling_is_unproven(repo):
    settings, deny = (
        "sets:\n  finance:\n    policies: [policies/*.policy]\n",
        "deny when action.amount > 9000\n",
    )
    before = {SETTINGS: settings, POLICY: limit_policy(5000) + deny, "policies/other.policy": ""}
    impact = change(repo, FINANCE | before, {POLICY: limit_policy(5000), "policies/other.policy": deny})
    assert kinds(impact) == UNPROVEN


def test_an_added_or_deleted_policy_is_compared_with_the_default(repo):
    new = {POLICY: None, "policies/strict.policy": "deny when true", "corpora/strict.jsonl": ROWS[0]}
    impact = change(repo, FINANCE, new | {CORPUS: None}, prove=False)
    assert kinds(impact) == [("flips", "finance", "loosens", 5), ("flips", "strict", "tightens", 1)]
    assert {flip.side for flip in impact.items[0].flips} == {"a"}


def test_a_constraint_policy_comes_from_and_goes_to_denial(repo):
    grant = "action: a.b\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"
    row = '{"action": "a.b", "attributes": {"n": 1}}\n'
    before = {"policies/old.constraints.yml": grant, "corpora/old.jsonl": row, "corpora/new.jsonl": row}
    after = {"policies/old.constraints.yml": None, "policies/new.constraints.yml": grant}
    impact = change(repo, before, after, prove=False)
    assert kinds(impact) == [("flips", "new", "loosens", 1), ("flips", "old", "tightens", 1)]


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("".join(ROWS[:2]), [("a", 3), ("a", 4), ("a", 5), ("a", 6)]),
        (None, [("a", 3), ("a", 4), ("a", 5), ("a", 6)]),
        ("".join(ROWS).replace("5500", "55"), [("b", 4), ("b", 5), ("b", 6), ("a", 3)]),
        ("".join(reversed(ROWS)).replace("5500", "5500.0"), [("b", 2), ("b", 3), ("b", 4), ("b", 5)]),
    ],
    ids=["rows deleted", "file deleted", "row edited", "respelt and reordered"],
)
def test_removing_a_row_hides_nothing_and_a_row_on_both_sides_counts_once(repo, corpus, expected):
    impact = change(repo, FINANCE, RAISED | {CORPUS: corpus})
    assert places(impact.items[0]) == expected
    assert impact.sets[0].cases == 7 + (corpus is not None and "55," in corpus)


def test_a_repeated_row_counts_each_time_under_one_id(repo):
    impact = change(repo, FINANCE | {CORPUS: ROWS[2] * 3}, RAISED | {CORPUS: ROWS[2] * 2})
    item = impact.items[0]
    assert (len(item.flips), len(set(item.flip_ids)), impact.sets[0].removed_cases) == (3, 1, 1)


def test_removed_rows_are_only_noted_while_the_prover_is_on(repo):
    impact = change(repo, FINANCE, {CORPUS: ROWS[0]})
    assert (impact.items, impact.sets[0].removed_cases, impact.sets[0].proof) == ((), 6, "unchanged")


def test_removed_rows_need_review_where_the_prover_is_off(repo):
    impact = change(repo, FINANCE | {SETTINGS: "prove: false\n"}, {CORPUS: ROWS[0]})
    assert kinds(impact) == [("governance", "finance", None, 0)]
    repo.commit({CORPUS: ROWS[1]})
    assert assessed(repo).items[0].id != impact.items[0].id


def test_a_change_cannot_turn_the_prover_off_for_itself(repo):
    impact = change(repo, FINANCE, {SETTINGS: "prove: false\n", POLICY: limit_policy(5100)})
    assert {item.kind for item in impact.items} == {"unseen", "governance"}


@pytest.mark.parametrize(
    ("broken", "expected"),
    [
        ({POLICY: "deny when ("}, ("finance", "unknown")),
        ({CORPUS: ROWS[0] + "{oops\n"}, ("finance", "unchanged")),
        ({"policies/directory.json": "{"}, None),
        ({SETTINGS: "prov: false\n"}, None),
    ],
)
def test_a_mend_of_the_base_can_land_as_unproven(repo, broken, expected):
    impact = change(repo, FINANCE | broken, dict.fromkeys(broken) | FINANCE)
    assert kinds(impact) == [("unproven", expected and expected[0], None, 0)]
    assert [(each.name, each.proof) for each in impact.sets] == ([expected] if expected else [])
    assert next(iter(broken)) in impact.items[0].sentence


def test_a_bad_row_of_the_base_hides_no_other(repo):
    impact = change(repo, FINANCE | {CORPUS: "{oops\n" + ROWS[2]}, RAISED | {CORPUS: ROWS[0]}, prove=False)
    assert kinds(impact) == [("flips", "finance", "loosens", 1), *UNPROVEN]


def test_a_changed_corpus_is_checked_though_its_policy_is_not_changed(repo):
    assert refusal(repo, FINANCE, {CORPUS: ROWS[0] + "{oops\n"}).startswith("corpora/finance.jsonl:2:2: ")


def test_a_changed_corpus_is_checked_though_no_set_replays_it(repo):
    before = FINANCE | {SETTINGS: f"sets:\n  finance:\n    policies: [{POLICY}]\n    corpora: [{CORPUS}]\n"}
    assert refusal(repo, before, {"corpora/other.jsonl": "nonsense\n"}).startswith("corpora/other.jsonl:1:")


def test_a_broken_policy_that_the_change_leaves_alone_is_a_warning(repo):
    impact = change(repo, FINANCE | {"policies/other.policy": "deny when"}, RAISED)
    assert kinds(impact)[:1] == LOOSENED
    assert [warning.file for warning in impact.warnings] == ["policies/other.policy"]


def test_an_amount_in_quotes_is_decided_as_the_kernel_would_and_counted(repo):
    impact = change(repo, FINANCE | {CORPUS: jsonl([payment("7000"), payment("1"), payment(7000)])}, RAISED)
    assert places(impact.items[0]) == [("b", 3)]
    assert [w.headline for w in impact.warnings] == [
        "corpora/finance.jsonl: in 2 rows, action.amount is a string, not a number"
    ]


def test_a_changed_rule_that_no_case_reaches_is_noted(repo):
    impact = change(repo, FINANCE, {POLICY: limit_policy(10000) + 'deny when action.kind == "x"'})
    assert [edit.after.text for edit in impact.sets[0].unreached] == ['deny when action.kind == "x"']


def test_an_added_or_deleted_policy_replays_the_rows_of_both_sides(repo):
    before = {"policies/old.policy": "deny when true", "corpora/shared.jsonl": "".join(ROWS[:3])}
    after = {"policies/old.policy": None, "policies/new.policy": "deny when true"}
    impact = change(repo, before, after | {"corpora/shared.jsonl": "".join(ROWS[2:4])}, prove=False)
    assert kinds(impact) == [("flips", "old", "loosens", 4), ("flips", "new", "tightens", 4)]


def test_a_number_out_of_range_on_the_base_can_be_mended_with_its_rule(repo):
    before = {CORPUS: ROWS[2].replace('"USD"', "1e999")}
    impact = change(repo, FINANCE | before, RAISED | {CORPUS: ROWS[2]}, prove=False)
    assert kinds(impact) == [("flips", "finance", "loosens", 1), *UNPROVEN]
