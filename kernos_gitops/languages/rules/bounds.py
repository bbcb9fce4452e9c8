"""This module bounds the cases that a condition can hold of, field by field and without a solver.

Bounds may hold more cases than the condition does, and never fewer. Ids depend on every answer given here.
"""

from collections.abc import Iterable
from typing import TypeAlias

from kernos_gitops.languages.rules import normal, syntax, value_sets
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.normal import ALWAYS, NEVER, Check, Form

Bounds: TypeAlias = dict[str, Check] | None
"""Every case within the bounds passes these checks, which are keyed by subject. None holds no case."""

_KIND = normal.field(syntax.Path(KIND)).text


def of(form: Form) -> Bounds:
    if isinstance(form, Check):
        return {form.subject.text: form}
    if not form.needs_all:
        return around(map(of, form.parts))
    if all(isinstance(part, Check) for part in form.parts):
        return {part.subject.text: part for part in form.parts if isinstance(part, Check)}
    return of(normal.join(True, (as_form(of(part)) for part in form.parts)))


def as_form(bounds: Bounds) -> Form:
    return NEVER if bounds is None else normal.join(True, bounds.values())


def around(several: Iterable[Bounds]) -> Bounds:
    """Returns bounds that hold the cases of all of these."""
    known = [each for each in several if each is not None]
    if len(known) < 2:
        return known[0] if known else None
    shared = [subject for subject in known[0] if all(subject in each for each in known)]
    merged = (
        normal.check(known[0][subject].subject, value_sets.union([each[subject].values for each in known]))
        for subject in shared
    )
    return {each.subject.text: each for each in merged if isinstance(each, Check)}


def of_difference(first: Form, second: Form) -> Bounds:
    """Returns bounds on the cases of which exactly one of two forms holds."""

    def only(one: Form, other: Form) -> Bounds:
        shared = {part.text for part in normal.parts_of(one)}
        rest = normal.join(True, (part for part in normal.parts_of(other) if part.text not in shared))
        return of(normal.join(True, (one, normal.negation(Narrowing(of(one))(rest)))))

    return around([only(first, second), only(second, first)])


def meet(first: Bounds, second: Bounds) -> bool:
    """Whether some case may lie within both."""
    if first is None or second is None:
        return False
    return all(first[subject].values & second[subject].values for subject in first.keys() & second.keys())


def kinds(bounds: Bounds) -> frozenset[str] | None:
    """Returns the values of ``action.kind`` within the bounds, or None unless those are a few strings."""
    if bounds is None:
        return frozenset()
    found = bounds.get(_KIND)
    if found is None or found.values.inverted or found.values.cuts:
        return None
    strings = frozenset(word for word in found.values.words if isinstance(word, str))
    return strings if strings == found.values.words else None


class Narrowing:
    """Rewrites forms for the cases within some bounds, and drops what they say of any other case."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._known: dict[str, Form] = {}

    def __call__(self, form: Form) -> Form:
        found = self._known.get(form.text)
        if found is None:
            found = self._known[form.text] = self._narrowed(form)
        return found

    def _narrowed(self, form: Form) -> Form:
        if self._bounds is None:
            return NEVER
        if not isinstance(form, Check):
            return normal.join(form.needs_all, map(self, form.parts))
        if (bound := self._bounds.get(form.subject.text)) is None:
            return form
        common = form.values & bound.values
        return ALWAYS if common == bound.values else normal.check(form.subject, common)
