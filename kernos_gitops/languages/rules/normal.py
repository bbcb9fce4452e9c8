"""This module gives each condition a normal form, in which most spellings of one condition are equal.

A form holds of exactly the cases that its condition does, whatever types their fields have. It is made of
checks, joined by "all" and "any". All that compares one field with constants is a set of values for that
field. Any other test is taken as a field of its own, which is true or false. Ids cover a form's ``text``.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.languages.rules import canonical, reference, syntax, value_sets, values
from kernos_gitops.languages.rules.value_sets import EVERY_VALUE, ValueSet

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_TRUE = value_sets.one_of([True])


class Subject(msgspec.Struct, frozen=True):
    """A subject is what a check looks at: a field's value, or whether some other test holds."""

    text: str
    expr: syntax.Expr
    is_field: bool

    def value_in(self, case: Json) -> Json:
        value = reference.evaluate(self.expr, case)
        return value if self.is_field else values.truthy(value)


class Check(msgspec.Struct, frozen=True):
    """A check holds if its subject has one of these values."""

    text: str
    subject: Subject
    values: ValueSet


class Junction(msgspec.Struct, frozen=True):
    """A junction holds if all of its parts do or, unless it ``needs_all``, if any does."""

    text: str
    needs_all: bool
    parts: tuple[Form, ...]
    """They are sorted by their text. No two are checks of one subject."""


Form: TypeAlias = Check | Junction

ALWAYS, NEVER = Junction("all()", True, ()), Junction("any()", False, ())


@lru_cache(maxsize=20_000)  # Both sides of a change share the trees of most rules.
def form_of(condition: syntax.Expr) -> Form:
    return _form(condition)


def field(path: syntax.Path) -> Subject:
    return Subject(json.dumps(".".join(path.segments)), path, True)


def check(subject: Subject, allowed: ValueSet) -> Form:
    if not allowed or allowed == EVERY_VALUE:
        return ALWAYS if allowed else NEVER
    return Check(f"{subject.text}{allowed.text}", subject, allowed)


def join(needs_all: bool, forms: Iterable[Form]) -> Form:
    """Returns the form that holds if all of these do, or if any does."""
    neutral, decisive = (ALWAYS, NEVER) if needs_all else (NEVER, ALWAYS)
    parts: dict[str, Form] = {}
    checks: dict[str, list[Check]] = defaultdict(list)
    for form in forms:
        if form is decisive:
            return decisive
        for part in parts_of(form, needs_all):
            if isinstance(part, Check):
                checks[part.subject.text].append(part)
            else:
                parts[part.text] = part
    merge = value_sets.intersection if needs_all else value_sets.union
    for first, *more in checks.values():
        merged = check(first.subject, merge([each.values for each in (first, *more)])) if more else first
        if merged is decisive:
            return decisive
        parts[merged.text] = merged
    if len(parts) < 2:
        return next(iter(parts.values()), neutral)
    texts = sorted(parts)
    text = f"{'all' if needs_all else 'any'}({','.join(texts)})"
    return Junction(text, needs_all, tuple(map(parts.__getitem__, texts)))


def parts_of(form: Form, needs_all: bool = True) -> tuple[Form, ...]:
    """Returns the forms of which all must hold for this one to, or of which any must."""
    return form.parts if isinstance(form, Junction) and form.needs_all == needs_all else (form,)


def negation(form: Form) -> Form:
    if isinstance(form, Check):
        return check(form.subject, ~form.values)
    return join(not form.needs_all, map(negation, form.parts))


def checks_in(form: Form) -> Iterator[Check]:
    if isinstance(form, Check):
        yield form
    else:
        for part in form.parts:
            yield from checks_in(part)


def holds(form: Form, case: Json, known: dict[str, bool]) -> bool:
    """Whether the form holds of the case. ``known`` keeps the answers for one case, by a form's text."""
    if form.text not in known:
        if isinstance(form, Check):
            known[form.text] = form.subject.value_in(case) in form.values
        else:
            known[form.text] = (all if form.needs_all else any)(holds(p, case, known) for p in form.parts)
    return known[form.text]


def _form(expr: syntax.Expr) -> Form:
    match expr:
        case syntax.Logic():
            return join(expr.operator == "and", map(_form, expr.operands))
        case syntax.Not():
            return negation(_form(expr.operand))
        case syntax.Constant():
            return ALWAYS if values.truthy(expr.value) else NEVER
        case syntax.Compare(operator="!="):
            return negation(_form(syntax.Compare("==", expr.left, expr.right, expr.span)))
        case syntax.Compare() if found := _against_constants(expr):
            return check(field(found[0]), found[1])
    return check(Subject(f"?{json.dumps(_spelt(expr))}", expr, False), _TRUE)


def _against_constants(test: syntax.Compare) -> tuple[syntax.Path, ValueSet] | None:
    """Returns the field and the values for which the test holds, if it compares a field with constants."""
    path, relation, other = test.left, test.operator, test.right
    if relation != "in" and not isinstance(path, syntax.Path):
        path, relation, other = other, MIRRORED[relation], path
    if not isinstance(path, syntax.Path) or (relation == "in") != isinstance(other, syntax.ListOf):
        return None
    written = other.items if isinstance(other, syntax.ListOf) else (other,)
    constants = [each.value for each in map(_folded, written) if isinstance(each, syntax.Constant)]
    if len(constants) < len(written):
        return None
    if relation in ("==", "in"):
        return path, value_sets.one_of(constants)
    return (path, value_sets.ordered(relation, constants[0])) if type(constants[0]) is float else None


def _folded(expr: syntax.Expr) -> syntax.Expr:
    """Returns a negative number as a constant, and anything else as it is."""
    if isinstance(expr, syntax.Negate) and isinstance(expr.operand, syntax.Constant):
        return syntax.Constant(values.negate(expr.operand.value))
    return expr


def _spelt(test: syntax.Expr) -> Json:
    """Returns one spelling of a test that compares no field with constants."""
    write = canonical.expression
    match test:
        case syntax.Compare(operator="=="):
            return ["==", *sorted(map(write, (test.left, test.right)))]
        case syntax.Compare(operator=">" | ">="):
            return [MIRRORED[test.operator], write(test.right), write(test.left)]
        case syntax.Compare(operator="in", right=syntax.ListOf(items=items)):
            return ["in", write(test.left), sorted(set(map(write, items)))]
        case syntax.Compare():
            return [test.operator, write(test.left), write(test.right)]
    return write(test)
