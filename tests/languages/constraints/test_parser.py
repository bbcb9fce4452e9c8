"""Which policies are accepted, at each boundary, and that the JSON Schema agrees."""

import json

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from kernos_gitops.languages.constraints.language import CONSTRAINTS
from tests.languages.constraints.policies import BOOKING, constraint_sets, document, parse, policy, problems
from tests.support.repos import ROOT

SCHEMA = json.loads((ROOT / "schemas/constraints.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)


def one(op, value, name="x"):
    return document({name: (op, value)})


def paying(**changes):
    return document(BOOKING | changes)


def many(count):
    return document({f"x{n}": ("eq", n) for n in range(count)})


def at(path):
    return {"action": "a", "constraints": [{"path": path, "op": "eq", "value": 1}]}


VALID = [
    *(document(BOOKING, action) for action in ("a", "a.b.c", "a1_.b_2", "a" * 100, "a." * 49 + "bc")),
    *(one("eq", 1, name) for name in ("a", "Z", "aB_9", "a" * 64)),
    many(1),
    many(32),
    *(one("eq", value) for value in ("", "x", 0, -1, 10**40, True, False)),
    *(one("in", value) for value in (["a"], [1, 2], [True, False], ["a", "a"])),
    one("min", -5),
    one("max", 0),
    one("between", [3, 3]),
    one("date_between", ["2028-02-29", "2028-02-29"]),
    one("date_between", ["0001-01-01", "9999-12-31"]),
    paying(amount=("max", 1)),
    paying(amount=("eq", 1), city=None, check_in=None),
    paying(currency=("eq", "ZZZ")),
    paying() | {"$schema": "../schemas/constraints.schema.json"},
]
INVALID = [
    (document(BOOKING, "a" * 101), "101 characters; the limit is 100"),
    *(
        (document(BOOKING, action), "not a valid action name")
        for action in (
            "",
            "Hotel.book",
            "hotel.Book",
            "a..b",
            ".a",
            "a.",
            "1a",
            "a.1b",
            "_a",
            "a-b",
            "é",
            "a.*",
        )
    ),
    (document(BOOKING, 5), "the action must be a name"),
    (one("eq", 1, "a" * 65), "65 characters; the limit is 64"),
    *(
        (one("eq", 1, name), "not a valid attribute name")
        for name in ("", "1a", "_a", "a-b", "a.b", "é", "*")
    ),
    *((at(path), "unknown path") for path in ("city", "action", "payment", "payment.fee", "Attributes.a")),
    (at(1), "a path must be a string"),
    (many(0), "1 to 32 constraints, and this has 0"),
    (many(33), "1 to 32 constraints, and this has 33"),
    *((one(op, 1), "unknown operator") for op in ("EQ", "lte", "matches", "")),
    (one(None, 1), "an operator must be"),
    *((one("eq", value), "`eq` takes") for value in (None, [1], {})),
    (one("eq", 1.5), "`1.5` is a float"),
    *((one("in", value), "`in` takes a list") for value in ([], "a", None)),
    *((one("in", value), "of one type") for value in ([1, "1"], [1, True], [True, 0], [None], [[1]])),
    *(
        (one(op, value), "takes an integer")
        for op in ("min", "max")
        for value in ("1", True, [1], "2026-11-01")
    ),
    *((one("between", value), "a list of two") for value in (1, [], [1], [1, 2, 3])),
    *((one("between", value), "takes integers") for value in ([0, True], ["1", 2])),
    *(
        (one("date_between", ["2026-01-01", day]), "real days")
        for day in (
            "2027-02-29",
            "2026-11-31",
            "2026-2-1",
            "20261101",
            "2026-W45-1",
            "2026-11-01T00:00Z",
            20261101,
        )
    ),
    (paying(currency=None), "payment.amount needs a constraint on payment.currency"),
    (paying(amount=None), "payment.currency needs a constraint on payment.amount"),
    *((paying(amount=("max", value)), "positive integer") for value in (0, -1, True, "15000")),
    *(
        (paying(amount=each), "takes `max` or `eq`")
        for each in (("min", 1), ("in", [1]), ("between", [1, 2]))
    ),
    (paying(currency=("in", ["EUR"])), "takes `eq`, not `in`"),
    *((paying(currency=("eq", code)), "three upper-case") for code in ("eur", "EU", "EURO", "ÉUR", 978)),
    *((paying() | {key: 1}, "unknown key") for key in ("cadence", "budget", "reservation")),
    (paying() | {"$schema": 1}, "must be a string"),
    ({"action": "a"}, "needs `constraints`"),
    ({"constraints": many(1)["constraints"]}, "needs `action`"),
    ({"action": "a", "constraints": {}}, "must be a list"),
    ({"action": "a", "constraints": ["x"]}, "a constraint must be a mapping"),
    ({"action": "a", "constraints": [{"path": "attributes.x", "op": "eq"}]}, "needs `value`"),
    ({"action": "a", "constraints": paying()["constraints"] + paying()["constraints"][2:3]}, "already has"),
    ([], "must be a mapping"),
    (None, "must be a mapping"),
]
BEYOND_A_SCHEMA = [
    (one("between", [4, 3]), "wrong way round"),
    (one("date_between", ["2026-11-02", "2026-11-01"]), "wrong way round"),
    (
        {"action": "a", "constraints": many(1)["constraints"] + one("min", 0, "x0")["constraints"]},
        "already has",
    ),
    (paying(amount=("max", 15000.0)), "`15000.0` is a float"),
    (document(BOOKING, "a\n"), "not a valid action name"),
    (paying(currency=("eq", "EUR\n")), "three upper-case"),
]


def test_the_schema_is_one():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("valid", VALID)
def test_accepted(valid):
    """JSON is YAML too, so both readers must make the same of it."""
    assert parse(valid).canonical == CONSTRAINTS.parse(json.dumps(valid), "p.constraints.yaml").canonical
    VALIDATOR.validate(valid)


@pytest.mark.parametrize("ending", ["json", "yml"])
@pytest.mark.parametrize(("invalid", "cause"), INVALID + BEYOND_A_SCHEMA)
def test_refused_with_one_cause(invalid, cause, ending):
    (problem,) = problems(json.dumps(invalid), f"p.constraints.{ending}")
    assert cause in problem.cause
    assert (problem.file, problem.line) == (f"p.constraints.{ending}", 1)


@pytest.mark.parametrize("invalid", [invalid for invalid, _ in INVALID])
def test_the_schema_refuses_it_too(invalid):
    assert not VALIDATOR.is_valid(invalid)


@given(constraint_sets())
def test_the_schema_accepts_random_policies(constraints):
    VALIDATOR.validate(document(constraints))


def test_all_errors_come_at_once_in_the_order_of_the_file():
    source = """\
action: Hotel.Book
constraints:
  - {path: attributes.city, op: equals, value: Lisbon}
  - {path: attributes.city, op: eq, vaule: Porto}
  - {path: attributes.zip, op: in, value: [0755, 1100, x]}
  - {path: payment.amount, op: max, value: 150.00, op: eq}
  - {path: attributes.price, op: max, value: 1,500}
"""
    assert [(p.line, p.column, p.cause) for p in problems(source)] == [
        (1, 9, "`Hotel.Book` is not a valid action name"),
        (3, 33, "unknown operator `equals`"),
        (4, 12, "attributes.city already has a constraint, on line 3"),
        (4, 37, "unknown key `vaule`"),
        (5, 44, "`0755` is a number with a leading zero"),
        (5, 56, "`in` takes values of one type: expected an integer, not the string `x`"),
        (6, 12, "payment.amount needs a constraint on payment.currency too"),
        (6, 44, "`150.00` is a float"),
        (6, 52, "the key `op` is repeated; it is first on line 6"),
        (7, 48, "unknown key `500`"),
    ]
    assert str(problems(source)[1]).splitlines() == [
        "p.constraints.yml:3:33: unknown operator `equals`",
        "    - {path: attributes.city, op: equals, value: Lisbon}",
        "                                  ^",
        "  hint: did you mean `eq`?",
    ]


def test_a_flood_of_errors_is_cut_short():
    found = problems(json.dumps(one("in", [1] + ["a"] * 1000)))
    assert (len(found), found[-1].cause) == (201, "checking stopped after 200 errors")


def test_the_canonical_form_never_changes():
    """Stored ids cover it."""
    assert policy(BOOKING | {"x": ("in", ["é", 'a"', "é"]), "y": ("eq", True)}).canonical.splitlines() == [
        "action hotel.book",
        'attributes.check_in date_between "2026-11-01","2026-11-30"',
        'attributes.city eq "Lisbon"',
        'attributes.x in "a\\"","\\u00e9"',
        "attributes.y eq true",
        "payment.amount max 15000",
        'payment.currency eq "EUR"',
    ]


def test_the_canonical_form_ignores_order_and_keeps_types():
    forwards, backwards = BOOKING | {"x": ("in", [1, 2])}, BOOKING | {"x": ("in", [2, 1])}
    assert policy(forwards).canonical == policy(dict(reversed(backwards.items()))).canonical
    assert len({parse(one("eq", value)).canonical for value in (1, "1", True, "true")}) == 4


@pytest.mark.parametrize("file", ["a/pay.constraints.yml", "pay.constraints.yaml", "pay.Constraints.JSON"])
def test_a_policy_is_named_after_its_file(file):
    assert (
        CONSTRAINTS.name_of("broken: [", file) == CONSTRAINTS.parse(json.dumps(many(1)), file).name == "pay"
    )
