"""This module turns a condition in normal form into the formula that says when it holds."""

from kernos_gitops.languages.rules.normal import Check, Form
from kernos_gitops.languages.rules.proof.circuit import FALSE, TRUE, Formula
from kernos_gitops.languages.rules.proof.conditions import condition
from kernos_gitops.languages.rules.proof.formulas import Formulas
from kernos_gitops.languages.rules.proof.terms import At, Term, Truth
from kernos_gitops.languages.rules.syntax import Path
from kernos_gitops.languages.rules.value_sets import ValueSet

STEPS_PER_CHARACTER = 20


class Encoder:
    """Encodes each form once."""

    def __init__(self, f: Formulas) -> None:
        self._f = f
        self._known: dict[str, Formula] = {}

    def __call__(self, form: Form) -> Formula:
        if form.text not in self._known:
            self._f.spend(STEPS_PER_CHARACTER * len(form.text))
            if isinstance(form, Check):
                self._known[form.text] = self._check(form)
            else:
                self._known[form.text] = (self._f.all if form.needs_all else self._f.any)(
                    map(self, form.parts)
                )
        return self._known[form.text]

    def _check(self, check: Check) -> Formula:
        f, expr = self._f, check.subject.expr
        if check.subject.is_field and isinstance(expr, Path):
            options = f.field(expr.segments)
        else:
            holds = condition(f, expr)
            options = (holds, Truth.YES), (-holds, Truth.NO)
        return f.any(f.all((when, self._within(term, check.values))) for when, term in options)

    def _within(self, term: Term, values: ValueSet) -> Formula:
        f = self._f
        if not isinstance(term, At):
            return TRUE if (term.value if isinstance(term, Truth) else term) in values else FALSE
        if term.type is float:
            cuts = [*(f.at_least(term, cut) for cut in values.cuts), FALSE]
            return f.any(f.all((low, -high)) for low, high in zip(cuts[::2], cuts[1::2], strict=False))
        strings = frozenset(word for word in values.words if isinstance(word, str))
        listed = f.among(term, strings) if term.type is str else FALSE
        return -listed if values.inverted else listed
