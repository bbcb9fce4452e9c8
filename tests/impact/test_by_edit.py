"""One edit gives at most one item for each direction, and every edit is accounted for."""

import json
from pathlib import Path

import pytest

import kernos_gitops
from bench import overlap
from kernos_gitops.languages.rules import neighbours
from kernos_gitops.languages.rules.proof import by_edit
from kernos_gitops.report import markdown, text
from tests.impact.changes import CORPUS, POLICY, SETTINGS, assessed, change, kinds
from tests.report.rendered import unfolded
from tests.support.repos import jsonl, payment

AIRLINE = Path(__file__).with_name("airline.policy").read_text()
OTHER = "policies/other.policy"
ASK = 'require approval when action.amount > {} -> approver: role("{}")\n'


def edited(source, *replacements):
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def words(item):
    return [edit.words for edit in item.edits]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('action.target in ["', 'action.target in ["vNEW", "', "vNEW"),
        ("action.amount > 100000", "action.amount > 150000", "150,000"),
        ('not run.remit.grants("pii")', 'not (run.remit.grants("pii") or run.remit.grants("gdpr"))', "gdpr"),
        ('touches_path("infra/**")', 'touches_path("infra/prod/**")', "infra/prod"),
    ],
)
def test_one_line_among_rules_that_overlap_is_at_most_three_items_that_name_it(repo, old, new, named):
    source, rows = overlap.policy(200, seed=3), b"".join(overlap.rows(2000)).decode()
    impact = change(repo, {POLICY: source, CORPUS: rows}, {POLICY: source.replace(old, new, 1)})
    assert 1 <= len(impact.items) == len({item.direction for item in impact.items}) <= 3
    assert all(named in item.sentence and item.direction for item in impact.items)


def test_an_item_lists_each_pair_of_decisions_and_leads_with_the_furthest(repo):
    rules = "deny when action.amount > {}\n" + ASK.format(2000, "lead") + ASK.format(1500, "clerk")
    before = {POLICY: rules.format(1000), CORPUS: jsonl([payment(1600), payment(2500), payment(2600)])}
    impact = change(repo, before, {POLICY: rules.format(5000)})
    [item] = kernos_gitops.diff("main", "change", repository=repo.path)["items"]
    assert item["sentence"] == (
        "Any action: the rule on line 1 now denies only when amount is over 5,000 (was 1,000). "
        "Some actions are no longer denied, and need no approval "
        "(amounts over 1,000 and up to 1,500; none recorded). "
        "3 payments are no longer denied, but need lead or clerk: USD 6,700 (1,600 to 2,600 each). "
        "Some actions are no longer denied, but need the requester's manager "
        "(amounts over 1,000 and up to 5,000; none recorded)"
    )
    assert (item["kind"], item["count"], item["cause"]["b"]["rule"]) == ("flips", 3, "finance@draft#1")
    unseen, *recorded = item["causes"]
    assert (unseen["b"]["decision"], unseen["count"], unseen["witness"]["b"]["decision"]) == (
        "allow",
        0,
        "allow",
    )
    assert [(each["b"]["rule"], each["count"]) for each in recorded if each["count"]] == [
        ("finance@draft#1", 2),
        ("finance@draft#2", 1),
    ]
    for report in text.render(impact), markdown.render(impact):
        assert report.index("deny becomes allow (no recorded case)") < report.index(
            "approval (3 recorded cases)"
        )
    assert impact.items[0].has_unseen_pair


def test_a_flip_shows_no_field_that_only_another_flips_rule_reads(repo):
    rules = 'deny when action.amount > {}\nallow when action.secret == "x"\n'
    cases = [payment(5), payment(6)]
    for case, secret in zip(cases, "xy", strict=True):
        case["action"]["secret"] = secret
    impact = change(repo, {POLICY: rules.format(1), CORPUS: jsonl(cases)}, {POLICY: rules.format(9)})
    [item] = kernos_gitops.diff("main", "change", repository=repo.path)["items"]
    assert [flip["fields"].get("action.secret") for flip in item["flips"]] == ["x", None]
    assert '"y"' not in text.render(impact)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_denies_that_go_the_blame_does_not_depend_on_their_order(repo, order):
    denies = ["deny when action.amount > 5\n", "deny when action.amount > 5 and action.flagged\n"][::order]
    case = payment(9)
    case["action"]["flagged"] = True
    impact = change(repo, {POLICY: "".join(denies), CORPUS: jsonl([case])}, {POLICY: ""})
    [item] = impact.items
    assert len(item.flips) == 1
    assert [each.partition(" when ")[2] for each in words(item)] == [
        "amount is over 5",
        "amount is over 5 and flagged is true",
    ]


def test_an_approval_rule_that_still_matches_is_not_blamed_for_one_put_in_above_it(repo):
    above = 'require approval when action.currency == "USD" -> approver: role("treasury")\n'
    before = {POLICY: ASK.format(10, "lead"), CORPUS: jsonl([payment(50)])}
    impact = change(repo, before, {POLICY: above + ASK.format(20, "lead")})
    [item] = [each for each in impact.items if each.flips]
    assert item.edits[0].before is None


def test_an_edit_whose_flips_are_all_blamed_on_another_is_shown_in_that_item(repo):
    settings = {SETTINGS: "sets:\n  finance:\n    policies: [policies/*.policy]\n"}
    before = settings | {POLICY: "deny when action.amount > 5", OTHER: ""}
    impact = change(repo, before, {POLICY: "", OTHER: ASK.format(5, "lead")})
    [item] = impact.items
    assert words(item) == [
        "the rule on line 1 is removed, and no longer denies when amount is over 5",
        "a new rule asks lead when amount is over 5",
    ]
    also = "Approving it also approves this edit: Any action: a new rule asks lead"
    assert also in text.render(impact)
    assert also in unfolded(markdown.render(impact))
    repo.commit({OTHER: ASK.format(5, "clerk")})
    assert assessed(repo).items[0].id != item.id


def test_without_the_prover_each_edit_that_no_row_is_blamed_on_is_an_item_of_its_own(repo):
    before = {POLICY: "deny when action.amount > 5", CORPUS: jsonl([payment(9)])}
    after = {POLICY: ASK.format(1, "lead") + 'deny when action.kind == "x"'}
    impact = change(repo, before, after | {POLICY: "allow when y\n" + after[POLICY]}, prove=False)
    assert (
        sorted((item.kind, len(item.edits)) for item in impact.items if not item.flips)
        == [("unproven", 1)] * 2
    )


def test_a_solver_that_gives_up_leaves_that_edit_alone_unproven(repo, monkeypatch):
    monkeypatch.setattr(by_edit, "STEPS_FOR_AN_EDIT", (300_000,))
    hard = " and ".join(f"f{n + 1} < f{n}" for n in range(300))
    after = f'deny when action.kind == "a" and {hard}\ndeny when action.kind == "b"'
    impact = change(repo, {POLICY: ""}, {POLICY: after})
    assert [(item.kind, [edit.after.line for edit in item.edits]) for item in impact.items] == [
        ("unproven", [1]),
        ("unseen", [2]),
    ]


def test_a_respelt_rule_is_no_edit_even_without_the_prover(repo):
    before = {POLICY: 'deny when action.kind in ["a", "b"] and action.amount > 5'}
    impact = change(
        repo, before, {POLICY: 'deny when 5 < action.amount and action.kind in ["b", "a"]'}, prove=False
    )
    assert (impact.items, impact.sets[0].proof) == ((), "equivalent")


def test_a_policy_that_joins_a_set_is_not_covered_by_an_edit_of_another(repo):
    settings = {SETTINGS: "sets:\n  finance:\n    policies: [policies/*.policy]\n"}
    impact = change(repo, settings | {POLICY: ""}, {POLICY: "deny when x", OTHER: ""})
    assert {item.kind for item in impact.items} == {"unseen", "governance"}


def test_each_edited_constraint_has_its_own_items(repo):
    def grant(cap, city):
        cities = json.dumps(city)
        return (
            "action: a.b\nconstraints:\n"
            f"  - {{path: attributes.n, op: max, value: {cap}}}\n"
            f"  - {{path: attributes.city, op: in, value: {cities}}}\n"
        )

    path = "policies/grant.constraints.yml"
    impact = change(repo, {path: grant(1, ["Lisbon"])}, {path: grant(2, ["Lisbon", "Porto"])})
    assert sorted((item.direction, words(item)[0]) for item in impact.items) == [
        (direction, edit)
        for direction in ("loosens", "reroutes")
        for edit in ('city may now be "Porto"', "n has its maximum raised from 1 to 2")
    ]
    assert all(words(item)[0] in item.sentence for item in impact.items)


MOVED = 'deny when action.kind == "a"\n' + ASK.format(5, "lead")
STAYS = 'deny when action.kind == "b"\n' + ASK.format(1, "clerk")


def test_a_split_file_gets_the_settings_that_make_it_one_move(repo):
    impact = change(repo, {POLICY: MOVED + STAYS}, {POLICY: STAYS, OTHER: MOVED})
    [advice] = impact.advice
    assert advice.settings == f'sets:\n  "finance":\n    policies: ["{OTHER}", "{POLICY}"]'
    for report in text.render(impact), markdown.render(impact):
        assert "a set would make this a refactor" in report
        assert advice.settings in report
    repo.commit({SETTINGS: advice.settings})
    joined = assessed(repo)
    assert sorted(item.sentence for item in joined.items) == [
        "2 rules move from finance to other",
        "The settings change",
    ]
    assert not joined.advice


def test_for_a_move_between_two_policies_the_settings_are_merged_first(repo):
    after = {POLICY: STAYS, OTHER: MOVED + "allow when x"}
    [advice] = change(repo, {POLICY: MOVED + STAYS, OTHER: "allow when x"}, after).advice
    assert "first, in a change of its own" in advice.words
    repo.git("checkout", "-q", "main")
    repo.commit({SETTINGS: advice.settings})
    assert kinds(assessed(repo)) == [("unproven", "finance", None, 0)]


def test_a_move_that_no_order_of_policies_makes_harmless_gets_no_advice(repo):
    first, second, third = (ASK.format(limit, limit) for limit in (9, 5, 1))
    assert not change(repo, {POLICY: first + second + third}, {POLICY: first + third, OTHER: second}).advice


RAISE = "action.amount > 500\n", "action.amount > 1000\n"
UNRELATED = {
    "a new limit on certificates": ("action.amount > 100\n", "action.amount > 150\n"),
    "a sorted list": (
        '["get_reservation_details", "get_user_details",',
        '["get_user_details", "get_reservation_details",',
    ),
    "swapped operands": (
        'action.kind == "cancel_reservation" and action.booking.flown',
        'action.booking.flown and "cancel_reservation" == action.kind',
    ),
    "a new tool in the shared lists": ('"send_certificate"]', '"send_certificate", "upgrade_seat"]'),
    "a rule for another tool above": (
        "# FIN 1",
        'require approval when action.kind == "book_reservation" and action.amount > 900\n# FIN 1',
    ),
    "another approver for larger refunds": ('role("finance_manager"), sla: 8h', 'role("cfo"), sla: 8h'),
}
RELATED = {
    "the deny in front goes": ('deny when action.kind == "cancel_reservation" and action.booking.flown', ""),
    "the allow behind goes": (AIRLINE[AIRLINE.index("allow when") :], ""),
}


def refund_ids(impact):
    return {item.id for item in impact.items if "1,000 (was 500)" in item.edits[0].words}


@pytest.mark.parametrize("where", ["branch", "base"])
@pytest.mark.parametrize("name", [*UNRELATED, *RELATED])
def test_the_id_for_a_raised_refund_limit_lapses_only_with_what_can_touch_its_cases(repo, name, where):
    first = refund_ids(change(repo, {POLICY: AIRLINE}, {POLICY: edited(AIRLINE, *RAISE)}))
    other = edited(AIRLINE, *(UNRELATED | RELATED)[name])
    if where == "base":
        repo.git("checkout", "-q", "main")
        repo.commit({POLICY: other})
        repo.git("checkout", "-q", "-B", "change")
    repo.commit({POLICY: edited(other, *RAISE)})
    later = refund_ids(assessed(repo))
    assert first
    assert later
    assert later == first if name in UNRELATED else later.isdisjoint(first)


def test_a_value_added_to_a_list_keeps_its_id_when_the_base_adds_another(repo):
    rule = "deny when action.target in [{}]"
    first = change(repo, {POLICY: rule.format('"a"')}, {POLICY: rule.format('"a", "new"')})
    repo.git("checkout", "-q", "main")
    repo.commit({POLICY: rule.format('"a", "b"')})
    repo.git("checkout", "-q", "-B", "change")
    repo.commit({POLICY: rule.format('"a", "b", "new"')})
    assert [item.id for item in assessed(repo).items] == [item.id for item in first.items]


def test_in_a_huge_change_each_id_covers_every_rule(repo, monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_EDITS_TIMES_RULES", 1)
    both = edited(AIRLINE, *RAISE, *UNRELATED["a new limit on certificates"])
    first = [item.id for item in change(repo, {POLICY: AIRLINE}, {POLICY: both}).items]
    repo.commit({POLICY: edited(both, "> 150", "> 160")})
    later = [item.id for item in assessed(repo).items]
    assert len({*first, *later}) == 4


def test_what_an_item_covers_names_the_edited_test_of_a_long_rule(repo):
    last = 'and action.booking.cabin != "business" and not action.booking.insured'
    [item] = change(
        repo, {POLICY: AIRLINE}, {POLICY: edited(AIRLINE, last, f'{last} and tier != "gold"')}
    ).items
    assert ['tier == "gold"' in each.witness.region for each in item.transitions] == [True, True]


BOTH = {SETTINGS: "sets:\n  finance:\n    policies: [policies/*.policy]\n"}


def test_an_edit_that_another_policys_edit_hides_is_still_asked_about(repo):
    before = BOTH | {POLICY: ASK.format(5, "lead"), OTHER: ASK.format(5, "cfo")}
    impact = change(repo, before, {POLICY: ASK.format(5, "clerk"), OTHER: "allow when action.amount > 5"})
    assert [(item.kind, item.edits[0].policies) for item in impact.items] == [
        ("unproven", ("other",)),
        ("unseen", ("finance",)),
    ]


@pytest.mark.parametrize(("was", "becomes"), [("", "allow when x"), ("allow when x", "")])
def test_no_approval_covers_a_later_edit_of_another_policy_on_the_same_cases(repo, was, becomes):
    first = change(repo, BOTH | {POLICY: "allow when x", OTHER: was}, {POLICY: "allow when x deny when x"})
    repo.commit({OTHER: becomes})
    later = assessed(repo)
    assert {item.id for item in first.items}.isdisjoint(item.id for item in later.items)
    assert ("other",) in [edit.policies for item in later.items for edit in item.edits]


def test_an_approver_that_no_row_shows_is_named_beside_the_one_that_rows_do(repo):
    rest = 'require approval when action.currency == "USD" -> approver: role("y")\n' + ASK.format(0, "intern")
    before = {POLICY: ASK.format(100, "x") + rest, CORPUS: jsonl([payment(500)])}
    [item] = change(repo, before, {POLICY: ASK.format(1000, "x") + rest}).items
    assert item.effects == (
        "1 payment now needs y instead of x: USD 500",
        "Some actions now need intern instead of x (amounts over 100 and up to 1,000; none recorded)",
    )
    assert item.has_unseen_pair


def test_an_item_lists_no_edit_that_has_no_part_in_its_flips(repo):
    both = edited(AIRLINE, *RAISE, *UNRELATED["a new tool in the shared lists"])
    impact = change(repo, {POLICY: AIRLINE}, {POLICY: both})
    assert [len(item.edits) for item in impact.items if "1,000" in item.sentence] == [1]


def test_the_advice_for_two_files_that_become_one_works_in_both_its_steps(repo):
    [advice] = change(repo, {POLICY: STAYS, OTHER: MOVED}, {POLICY: MOVED + STAYS, OTHER: None}).advice
    assert f'In this change, the list must be ["{POLICY}"].' in advice.words
    repo.git("checkout", "-q", "main")
    repo.commit({SETTINGS: advice.settings})
    repo.git("checkout", "-q", "change")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.commit({SETTINGS: advice.settings.replace(f'"{OTHER}", ', "")})
    assert sorted(item.kind for item in assessed(repo).items) == ["governance", "unproven"]
