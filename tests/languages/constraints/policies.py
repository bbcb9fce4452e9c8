"""Policies and cases for the tests of constraints."""

import json

import pytest
from hypothesis import strategies as st

from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.interface import PolicyPair

BOOKING = {
    "city": ("eq", "Lisbon"),
    "check_in": ("date_between", ["2026-11-01", "2026-11-30"]),
    "amount": ("max", 15000),
    "currency": ("eq", "EUR"),
}


def path_of(name):
    return f"payment.{name}" if name in ("amount", "currency") else f"attributes.{name}"


def document(constraints, action="hotel.book"):
    """``constraints`` holds an operator and a value by short name; None leaves one out."""
    listed = [{"path": path_of(n), "op": c[0], "value": c[1]} for n, c in constraints.items() if c]
    return {"action": action, "constraints": listed}


def parse(document):
    return CONSTRAINTS.parse(json.dumps(document), "p.constraints.json")


def policy(constraints, action="hotel.book"):
    return parse(document(constraints, action))


def pair(a, b):
    return PolicyPair(*(() if side is None else (policy(side),) for side in (a, b)))


def problems(source, file="p.constraints.yml"):
    with pytest.raises(InputError) as raised:
        CONSTRAINTS.parse(source, file)
    return raised.value.problems


def case(action="hotel.book", **values):
    """``...`` leaves a value out."""
    values = {name: value for name, value in values.items() if value is not ...}
    payment = {name: values.pop(name) for name in ("amount", "currency") if name in values}
    return {"action": action, "attributes": values} | ({"payment": payment} if payment else {})


def booking(**changes):
    return case(**{"city": "Lisbon", "check_in": "2026-11-15", "amount": 14900, "currency": "EUR"} | changes)


def row(case):
    return case if isinstance(case, bytes) else json.dumps(case).encode()


def result(policy, case):
    (outcome,), _ = CONSTRAINTS.decider([policy] if policy else [])([row(case)])
    return outcome.result


def verdict(policy, case):
    """The decision, then each reason as ``code path``."""
    found = result(policy, case)
    return (found["decision"], *(f"{reason['code']} {reason['path']}" for reason in found["reasons"]))


# A small world. Policies use its inner values, so that the outer ones lie beyond every bound.
DAYS = ["2028-02-27", "2028-02-28", "2028-02-29", "2028-03-01", "2028-03-02"]
VALUES = [-1, 0, 1, 2, 3, True, False, "a", "other", "b", *DAYS]
AMOUNTS = [1, 2, 3, 4]
CURRENCIES = ["EUR", "USD", "JPY"]

_integers, _days = st.integers(0, 2), st.sampled_from(DAYS[1:-1])
_scalars = [_integers, st.booleans(), st.sampled_from(["a", "other"]) | _days]
attribute_constraints = st.one_of(
    st.tuples(st.just("eq"), st.one_of(_scalars)),
    st.tuples(st.just("in"), st.one_of([st.lists(each, min_size=1, max_size=3) for each in _scalars])),
    st.tuples(st.sampled_from(["min", "max"]), _integers),
    st.tuples(st.just("between"), st.lists(_integers, min_size=2, max_size=2).map(sorted)),
    st.tuples(st.just("date_between"), st.lists(_days, min_size=2, max_size=2).map(sorted)),
)
payment_constraints = st.fixed_dictionaries(
    {
        "amount": st.tuples(st.sampled_from(["max", "eq"]), st.sampled_from(AMOUNTS[:-1])),
        "currency": st.tuples(st.just("eq"), st.sampled_from(CURRENCIES[:-1])),
    }
)


def constraint_sets(names="xy", most=None):
    attributes = st.dictionaries(st.sampled_from(names), attribute_constraints, max_size=most)
    return st.builds(dict.__or__, attributes, st.just({}) | payment_constraints).filter(bool)


@st.composite
def pairs(draw, names="xy"):
    """Mostly edits that keep some constraints; now and then another action, or no policy."""
    old, new = draw(constraint_sets(names)), draw(constraint_sets(names))
    for name in draw(st.sets(st.sampled_from(sorted(old)))):
        if name in names or name in new:
            new[name] = old[name]
    action = draw(st.sampled_from(["hotel.book"] * 9 + ["hotel.cancel"]))
    sides = [(policy(old),), (policy(new, action),)]
    if (absent := draw(st.integers(0, 19))) > 17:
        sides[absent % 2] = ()
    return PolicyPair(*sides)
