"""The reader of a file of guarantees and examples."""

import json

import pytest

from kernos_gitops.config.guarantees import parse_guarantees
from kernos_gitops.config.settings import ReviewTerms, read_review
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.registry import CONSTRAINTS, RULES

CLEAN = """review: {approver: role("controller")}
guarantees:
  - name: Large refunds need a person
    when: action.kind == "refund" and action.amount > 1000
    never: allow
examples:
  - name: Un café
    case: {action: {kind: refund, amount: 999.5}}
    expect: allow
"""
GUARANTEE = "guarantees:\n  - name: a\n    "
EXAMPLE = "examples:\n  - name: a\n    expect: deny\n    case: "


def read(text, language=RULES):
    return parse_guarantees(text, "g.yml", language)


def problems(text, language=RULES):
    with pytest.raises(InputError) as raised:
        read(text, language)
    return raised.value.problems


def example(case, language=RULES):
    return read(EXAMPLE + case, language).entries[0].says


def examples(names):
    return json.dumps({"examples": [{"name": n, "case": {"action": {}}, "expect": "deny"} for n in names]})


def test_a_file_gives_its_entries_with_their_places():
    found = read(CLEAN)
    assert [(e.kind, e.name, e.file, e.line, e.column) for e in found.entries] == [
        ("guarantee", "Large refunds need a person", "g.yml", 3, 11),
        ("example", "Un café", "g.yml", 7, 11),
    ]
    assert read_review(found.review, ReviewTerms()) != ReviewTerms()
    says = found.entries[1].says
    assert says.case == json.loads(says.row) == {"action": {"kind": "refund", "amount": 999.5}}
    assert says.canonical == 'expect allow for {"action":{"amount":999.5,"kind":"refund"}}'
    assert says.words == 'expect allow for {"action": {"kind": "refund", "amount": 999.5}}'


@pytest.mark.parametrize("text", ["", "# none yet\n", "guarantees:\nexamples: []\nreview:", "{}"])
def test_an_empty_file_is_valid(text):
    assert (read(text).entries, read(text).review) == ((), None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("review", "\ufeff---\nreview"),
        ("Un café", "Un\xa0 cafe\u0301"),
        ("Un café", ">\n      Un\n      café"),
        ("expect: allow", "expect: ALLOW"),
        ("{action: {kind: refund, amount: 999.5}}", '{\n\t"action":{"amount":9.995E2,"kind":"refund"}\n}'),
    ],
)
def test_another_way_to_write_it_says_the_same(old, new):
    clean, other = (read(text).entries for text in (CLEAN, CLEAN.replace(old, new)))
    assert [(e.name, e.says.canonical) for e in other] == [(e.name, e.says.canonical) for e in clean]


def test_quoted_text_is_never_a_number():
    found = example("{action: {a: 1.5, b: '1.5', c: [1e3, '1,000', 7], d: null, e: 'None'}}").case["action"]
    assert found == {"a": 1.5, "b": "1.5", "c": [1000.0, "1,000", 7], "d": None, "e": "None"}


def test_a_decision_is_spelt_as_its_language_does():
    assert example("{action: a.b}", CONSTRAINTS).expect == "DENY"


@pytest.mark.parametrize(
    ("text", "place", "cause", "hint"),
    [
        ("guarantee: []", "1:1", "unknown key `guarantee`", "did you mean `guarantees`?"),
        ("- name: a", "1:1", "must be a mapping, not a list", "`guarantees`"),
        ("guarantees: {name: a}", "1:13", "must be a list", "`- `"),
        ("guarantees: [a]", "1:14", "must be a mapping", "`when`"),
        ("examples: []\nexamples: []", "2:1", "is repeated", "keep one"),
        ("review: {loosens: {approvals: 2}}", "1:10", "means nothing here", "right under `review`"),
        ("review: {aprover: role(a)}", "1:10", "unknown key", "`approver`"),
        ("review:\n  approver:\xa0role(a)", "2:3", "expected keys", "no-break space"),
        ("review: {sla: 1.5}", "1:15", "is a float", "integer"),
        ("guarantees: [{when: x, never: allow}]", "1:14", "needs `name`", "the keys"),
        ("guarantees: [{name: a, b, when: x, never: allow}]", "1:24", "unknown key", "a comma ends"),
        ("guarantees:\n  - name: Refunds: large", "2:18", "not valid YAML", "in quotes"),
        (GUARANTEE + "wehn: x\n    never: allow", "3:5", "unknown key", "did you mean `when`?"),
        (GUARANTEE + "within: []", "3:5", "unknown key", "for a constraint policy"),
        (GUARANTEE + "when: x >\n    never: allow", "3:14", "expected a value", "a field"),
        (GUARANTEE + "when: 1.5\n    never: allow", "3:11", "is a float", "quotes"),
        (GUARANTEE + 'when: "a" in x', "3:15", "not valid YAML", "in quotes"),
        ("examples: [{name: a, case: {action: {}}}]", "1:12", "needs `expect`", "the keys"),
        ("examples: [{name: a, case: {action: {}}, expect: denny}]", "1:50", "unknown decision", "`deny`?"),
        ("examples: [{name: a, case: {action: {}}, expect: true}]", "1:50", "not a boolean", "`allow`"),
        ("examples: [{name: 1.5, case: {action: {}}, expect: deny}]", "1:19", "is a float", "quotes"),
        ("examples: [{case: {action: {a: &x 1.5}}, name: *x, expect: deny}]", "1:48", "decimal", "quotes"),
        (EXAMPLE + "{name: refund}", "4:11", "has no `action`", "looks like"),
        (EXAMPLE + "{action: refund}", "4:20", "`action` is the string", "looks like"),
        (EXAMPLE + "{action.kind: a}", "4:12", "nests its fields", "looks like"),
        (EXAMPLE + "{action: {knid: a}}", "4:21", "has no `kind`", "`kind`?"),
        (EXAMPLE + "'{\"action\": {}}'", "4:11", "must be a mapping", "no quotes around it"),
        (EXAMPLE + "{action: {kind:a}}", "4:21", "has no value", "with a space"),
        (EXAMPLE + "{action: {amount: 1,000}}", "4:31", "has no value", "a comma ends"),
        (EXAMPLE + "\n      action:\n        amount: 1,000", "6:17", "not a plain number", "plain digits"),
        (EXAMPLE + "{action: {amount: $5}}", "4:29", "not a plain number", "plain digits"),
        (EXAMPLE + "{action: {amount: .inf}}", "4:29", "not a plain number", "0.5"),
        (EXAMPLE + "{action: {amount: 1e999}}", "4:29", "too large", "0.5"),
        (EXAMPLE + "{action: {amount: None}}", "4:29", "not a JSON value", "null"),
        (EXAMPLE + "{action: {kind: \u201ca\u201d}}", "4:27", "curly quote", "straight"),
        (EXAMPLE + '{"action": {"a": "\\ud83d\\ude00"}}', "4:31", "not valid YAML", "the character itself"),
    ],
)
def test_a_mistake_gets_one_error_with_its_place_and_a_hint(text, place, cause, hint):
    (problem,) = problems(text)
    assert problem.place == f"g.yml:{place}"
    assert cause in problem.cause
    assert hint in problem.hint


@pytest.mark.parametrize(
    ("text", "place", "cause", "hint"),
    [
        (GUARANTEE, "2:5", "needs `within`", "lists constraints"),
        (GUARANTEE + "when: x", "3:5", "unknown key", "for a rule policy"),
        (GUARANTEE + "within: []", "3:13", "1 to 32 constraints", "lists constraints"),
        (GUARANTEE + "within: [{path: attributes.a, op: lte, value: 1}]", "3:39", "operator", "`max`?"),
        (GUARANTEE + "within: [{path: attributes.a, op: in, value: [1.5, 2]}]", "3:51", "a float", "minor"),
        (GUARANTEE + "within: [{path: attributes.a, op: eq, value: 1}]\n    never: x", "4:5", "key", "alone"),
        (EXAMPLE + "{action: a, payment: {amount: 150.00}}", "4:41", "is a float", "minor units"),
        (EXAMPLE + "{action: {kind: a}}", "4:20", "`action` is a mapping", "hotel.book"),
    ],
)
def test_a_mistake_in_the_file_of_a_constraint_policy(text, place, cause, hint):
    (problem,) = problems(text, CONSTRAINTS)
    assert problem.place == f"g.yml:{place}"
    assert cause in problem.cause
    assert hint in problem.hint


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("large  REFUNDS need aperson", "already used on line 3"),
        ('"a\\nb"', "one line"),
        ('"a\\u202eb"', "U+202E"),
        ("' '", "some text"),
        ("2026", "not the integer"),
        ("n" * (limits.GUARANTEE_NAME + 1), "the limit is 120"),
    ],
)
def test_a_bad_name(name, cause):
    (problem,) = problems(CLEAN.replace("Un café", name))
    assert problem.place == "g.yml:7:11"
    assert cause in problem.cause


def test_every_error_is_reported_in_the_order_of_the_file():
    text = CLEAN.replace("approver", "sla: x, aprover").replace("allow", "alow").replace("> 1000", ">")
    assert [problem.line for problem in problems(text)] == [1, 1, 4, 5, 9]


def test_errors_are_bounded():
    found = problems(examples(["same"] * 900))
    assert (len(found), found[-1].cause) == (201, "checking stopped after 200 errors")


def test_a_file_may_reach_its_limits_but_not_pass_them():
    names = [f"{n:0{limits.GUARANTEE_NAME}}" for n in range(limits.GUARANTEES)]
    assert len(read(examples(names)).entries) == limits.GUARANTEES
    (problem,) = problems(examples([*names, *names[:1]]))
    assert problem.cause == "the file has 1,001 guarantees and examples; the limit is 1,000"


def test_a_case_longer_than_a_row_is_refused():
    (problem,) = problems(EXAMPLE + f"{{action: {{a: &long {'x' * 600_000}, b: *long}}}}")
    assert (problem.place, "longer than the limit" in problem.cause) == ("g.yml:4:11", True)
