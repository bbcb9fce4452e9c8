"""A missing or quoted value that slips past a limit into an allow, and the guard that stops it."""

import itertools
import random
import re
from collections import Counter

import pytest

from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.advice import RULE_ADVISOR, slip_search
from kernos_gitops.languages.rules.parser import parse
from tests.support.repos import jsonl

POLICY, CORPUS = "policies/p.policy", "corpora/p.jsonl"
PAY = 'action.kind == "pay"'
NO_NUMBER = "not (action.amount >= 0 or action.amount < 0)"
LIMIT = f"require approval when {PAY} and action.amount > 500\n"
ALLOW = f"allow when {PAY} and not (action.amount > 500)\n"
WRITES = {"writes_to_system_of_record": True}


def case(kind="pay", **action):
    return {"action": {"kind": kind, **action}}


def decision(source, row):
    return reference.decide([parse(source, POLICY)], row).decision.effect


def guard_of(hint):
    return hint.removeprefix("add the rule: ")


def rows_of(message):
    return int(re.search(r"\((\d+) recorded row", message)[1])


@pytest.fixture
def notes(findings):
    def notes(files, *args):
        return [each for each in findings(files, *args, slips=True) if each["code"] != "odd-rows"]

    return notes


@pytest.mark.parametrize(
    ("policy", "field", "guard"),
    [
        (LIMIT, "amount", f"{PAY} and {NO_NUMBER}"),
        (f"deny when 5 < action.amount + 1 and {PAY}", "amount", f"{PAY} and {NO_NUMBER}"),
        (
            f'{LIMIT}deny when action.kind == "refund" and action.amount >= 9',
            "amount",
            f'action.kind in ["pay", "refund"] and {NO_NUMBER}',
        ),
        (
            f'deny when action.kind == "wire" or ({PAY} and action.amount > 5)',
            "amount",
            f"{PAY} and {NO_NUMBER}",
        ),
        (
            f"deny when {PAY} and (not action.vip or action.late) and action.amount > 5",
            "amount",
            f"{PAY} and (not action.vip or action.late) and {NO_NUMBER}",
        ),
        (
            f"{LIMIT}require approval when action.amount == null",
            "amount",
            f"{PAY} and action.amount != null and {NO_NUMBER}",
        ),
        ("deny when action.amount > 5", "amount", f"(action.amount != null or {PAY}) and {NO_NUMBER}"),
        (f"deny when {PAY} and action.risk > 5", "risk", f"{PAY} and {NO_NUMBER.replace('amount', 'risk')}"),
        (f'deny when {PAY} and action.due < "2026-01-01"', "due", f'{PAY} and not action.due >= ""'),
    ],
)
def test_the_guard_closes_the_gap_and_ends_the_note(notes, policy, field, guard):
    sound = {"amount": 1, "risk": 1, "due": "2027-01-01", "vip": False, "late": False}
    [note] = notes({POLICY: policy, CORPUS: jsonl([case(**sound), case("read")])})
    assert (note["severity"], note["code"], rows_of(note["message"])) == ("note", "unguarded-field", 0)
    assert guard_of(note["hint"]) == f"deny when {guard}"
    guarded = f"{policy}\n{guard_of(note['hint'])}\n"
    others = {name: value for name, value in sound.items() if name != field}
    odd = [
        case(**others),
        *(case(**others, **{field: v}) for v in (None, 9 if field == "due" else "900", [9])),
    ]
    assert "allow" in [decision(policy, row) for row in odd]
    assert "allow" not in [decision(guarded, row) for row in odd]
    assert all(decision(guarded, row) == decision(policy, row) for row in (case(**sound), case("read")))
    assert notes({POLICY: guarded}) == []
    assert notes({POLICY: f"{policy}\nrequire approval when {guard}"}) == []


@pytest.mark.parametrize(
    "policy",
    [
        f"deny when {PAY} and not action.amount <= 500",
        f"allow when {PAY} and action.amount < 500",
        f"{LIMIT}require approval when {PAY} and not action.amount <= 500 -> approver: run.id",
        f"deny when {PAY} and action.amount > 500\nrequire approval when {PAY}",
        f"deny when {PAY} and action.amount == 500",
        f"{ALLOW}allow when {PAY} and action.amount != 7",
        f"allow when {PAY} and action.amount >= 0 and not action.amount > 500",
        f"# kernos: ignore unguarded-field\n{LIMIT}",
    ],
)
def test_a_policy_that_fails_closed_or_says_so_has_no_note(notes, policy):
    assert notes({POLICY: policy, CORPUS: jsonl([case(), case(amount="900"), case(**WRITES)])}) == []


@pytest.mark.parametrize(
    "test", ["action.ammount > 5", 'action.amount > "5"', "action.amount > 9 and action.amount < 5"]
)
def test_a_limit_that_stops_nothing_gets_its_warning_alone(notes, test):
    assert [each["severity"] for each in notes({POLICY: f"deny when {test}"})] == ["warning"]


def test_only_rows_that_the_limit_is_for_and_that_end_in_an_allow_are_counted(notes):
    slipping = [case(), case(amount=None), case(amount="900")]
    others = [case(amount=1), case("read"), case("read", amount="9"), case(target="blocked")]
    files = {POLICY: f'deny when action.target == "blocked"\n{LIMIT}{LIMIT.replace("500", "50")}'}
    files |= {CORPUS: jsonl(slipping + others), "corpora/p.more.jsonl": jsonl(slipping)}
    for args in [(), ("--no-prove",)]:
        [note] = notes(files, *args)
        assert (note["line"], rows_of(note["message"])) == (2, 6)


def test_the_note_is_at_the_first_rule_that_a_row_slips_past_and_names_the_kinds(notes):
    policy = f'{LIMIT}deny when action.kind in ["book", "bags", "seat"] and action.amount > 9000\n'
    rows = [case(amount=1), case("bags"), case("seat"), case("seat", amount="9"), case("book", amount=1)]
    [note] = notes({POLICY: policy, CORPUS: jsonl(rows)})
    assert note["line"] == 2
    assert note["message"].endswith('this rule into an allow (3 recorded rows of kind "seat" or "bags")')
    [note] = notes({CORPUS: jsonl([*rows, case()])})
    assert note["line"] == 1
    assert note["message"].endswith(
        'this rule or a later one into an allow (4 recorded rows of kind "seat", "bags" or "pay")'
    )


def test_a_row_without_an_action_does_not_slip_but_a_case_without_a_kind_does(notes):
    rows = [case(amount=1), case(amount=2), {"name": "pay"}, {"action": "pay"}]
    [note] = notes({POLICY: "deny when action.amount > 5", CORPUS: jsonl(rows)})
    assert note["message"].endswith("(0 recorded rows)")
    [note] = notes({CORPUS: jsonl([*rows, {"action": {}}])})
    assert note["message"].endswith("(1 recorded row of kind null)")


@pytest.mark.parametrize("args", [(), ("--no-prove",)])
def test_a_value_slips_through_a_negated_limit_in_an_allow_rule(notes, args):
    slipping, sound = [case(**WRITES), case(amount="900", **WRITES)], [case(amount=900, **WRITES)]
    allowed_anyway = [case(), case(target="test", **WRITES)]
    policy = f'{ALLOW}allow when action.target == "test"\n'
    assert [decision(policy, row) for row in slipping + sound] == ["allow", "allow", "approval_required"]
    [note] = notes({POLICY: policy, CORPUS: jsonl(slipping + sound + allowed_anyway)}, *args)
    assert (note["line"], rows_of(note["message"])) == (1, 2)
    assert guard_of(note["hint"]) == f"deny when {PAY} and {NO_NUMBER}"
    assert notes({POLICY: policy + guard_of(note["hint"])}, *args) == []


def test_an_allow_rule_that_names_a_missing_amount_lets_only_a_quoted_one_slip(notes):
    policy = f"allow when {PAY} and (action.amount == null or not action.amount > 500)"
    [note] = notes({POLICY: policy, CORPUS: jsonl([case(**WRITES)])})
    assert note["message"].startswith("if `action.amount` is quoted,")
    assert rows_of(note["message"]) == 0


def test_a_row_that_owes_nothing_to_an_allow_rule_still_counts_for_a_later_limit(notes):
    [note] = notes({POLICY: ALLOW + LIMIT.replace("500", "900"), CORPUS: jsonl([case()])})
    assert (note["line"], rows_of(note["message"])) == (2, 1)


def test_a_row_that_lacks_two_fields_counts_for_each(notes):
    rows = jsonl([case(), case(age=1, bags=1), case(age=1)])
    found = notes({POLICY: "deny when action.age > 24 and action.bags > 1", CORPUS: rows})
    assert [rows_of(each["message"]) for each in found] == [1, 1]


def test_custom_fields_of_a_rule_share_a_note_until_a_row_slips(notes):
    policy = f"deny when {PAY} and (action.a > 1 or action.b > action.c or action.amount > 5)\n"
    sound = {"a": 0, "b": 0, "c": 0, "amount": 0}
    shared, amount = notes({POLICY: policy, CORPUS: jsonl([case(**sound)])})
    assert shared["message"].startswith("if `action.a`, `action.b` or `action.c` is missing or quoted")
    guarded = policy + guard_of(shared["hint"])
    odd = [case(**sound | {name: value}) for name in "abc" for value in (None, "9")]
    assert [decision(guarded, row) for row in [case(**sound), *odd]] == ["allow"] + ["deny"] * 6
    assert notes({POLICY: guarded}) == [amount]
    found = notes({POLICY: policy, CORPUS: jsonl([case(**sound), odd[0]])})
    assert [rows_of(each["message"]) for each in found] == [1, 0, 0]


def test_the_guard_may_stand_in_another_policy_of_the_set(notes):
    files = {POLICY: LIMIT, "policies/guards.policy": f"deny when {NO_NUMBER}"}
    one = f"sets:\n  one: {{policies: [{POLICY}, policies/guards.policy]}}\n"
    assert notes(files | {".github/kernos.yml": one}) == []
    more = f"  two: {{policies: [{POLICY}]}}\n  three: {{policies: [{POLICY}]}}\n"
    assert [each["file"] for each in notes({".github/kernos.yml": one + more})] == [POLICY]


def test_without_the_prover_or_its_budget_only_rows_give_a_note(notes, monkeypatch):
    policy = f'{LIMIT}deny when action.kind == "refund" and action.amount > 5'
    assert notes({POLICY: policy}, "--no-prove") == []
    monkeypatch.setattr(slip_search, "STEPS", 1)
    assert notes({}) == []
    [note] = notes({CORPUS: jsonl([case()])})
    assert 'action.kind in ["pay", "refund"]' in note["hint"]


def test_notes_on_hundreds_of_fields_do_not_fail_the_check(notes):
    names = [f"f{n}" for n in range(150)]
    policy = "".join(f"deny when action.{name} > 1\n" for name in names)
    found = notes({POLICY: policy, CORPUS: jsonl([case(**dict.fromkeys(names, 0)), case()])}, "--no-prove")
    assert [each["severity"] for each in found] == ["note"] * 50


def random_condition(rng, depth=2):
    if depth and rng.random() < 0.7:
        parts = [random_condition(rng, depth - 1) for _ in range(2)]
        return rng.choice(["", "", "", "not "]) + f"({rng.choice([' and ', ' and ', ' or ']).join(parts)})"
    limit = f"action.{rng.choice(['amount', 'risk'])} {rng.choice(['<', '>', '>='])} {rng.choice([2, 4])}"
    return rng.choice([limit, limit, limit, PAY, 'action.kind == "refund"', "action.vip"])


def notes_on(source, cases):
    policies, survey = [parse(source, POLICY)], CorpusSurvey()
    rows = jsonl(cases).encode().splitlines()
    RULE_ADVISOR.surveyor(policies, survey)(rows)
    return RULE_ADVISOR.slip_notes(policies, survey, RULE_ADVISOR.slip_counter(policies)(rows), True)


def slipping_fields(source, cases):
    """The fields whose odd value turns some stopped case into an allowed one, by brute force."""
    policies = [parse(source, POLICY)]
    return {
        name
        for row, name, odd in itertools.product(cases, ["amount", "risk"], [None, "9"])
        if reference.decide(policies, row).decision.effect != "allow"
        and reference.decide(policies, case(**row["action"] | {name: odd})).decision.effect == "allow"
    }


@pytest.mark.parametrize(
    ("writes", "choices"), [({}, ["deny", "require approval", "allow"]), (WRITES, ["deny", *["allow"] * 4])]
)
def test_random_policies_get_a_note_for_each_slip_and_none_once_guarded(writes, choices):
    rng, seen = random.Random(15), Counter()
    values = itertools.product(["pay", "refund", "other"], range(1, 6), range(1, 6), [True, False])
    cases = [case(kind, amount=amount, risk=risk, vip=vip, **writes) for kind, amount, risk, vip in values]
    for _ in range(60):
        effects = rng.choices(choices, k=rng.randint(1, 3))
        source = "".join(f"{effect} when {random_condition(rng)}\n" for effect in effects)
        found = notes_on(source, cases)
        assert {note.field[1] for note in found} >= slipping_fields(source, cases), source
        guarded = source + "\n".join(guard_of(note.finding.problem.hint) for note in found)
        assert (notes_on(guarded, cases), slipping_fields(guarded, cases)) == ([], set()), guarded
        assert all(decision(guarded, row) == decision(source, row) for row in cases[::7])
        seen[len(found)] += 1
    assert min(seen[0], seen[1], seen[2]) >= 5
