"""This module gives the formulas for which rule decides, and for when two sides' outcomes differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kernos_gitops.core.approvers import Approver
from kernos_gitops.languages.interface import Decision
from kernos_gitops.languages.rules import outcomes
from kernos_gitops.languages.rules.fields import AUTONOMY, WRITES
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof.circuit import TRUE, Formula
from kernos_gitops.languages.rules.proof.conditions import condition, of_type
from kernos_gitops.languages.rules.proof.formulas import NULL, Formulas
from kernos_gitops.languages.rules.proof.terms import Term, Truth, Value
from kernos_gitops.languages.rules.syntax import Path, Terms, Who

STEPS_PER_CHARACTER = 20
"""Encoding a rule costs this much for each of its characters."""


@dataclass(frozen=True)
class Choice:
    """A choice is one way in which a side can decide: by a rule, or by either half of the default."""

    decider: Decider | None
    terms: Terms | None
    matches: Formula
    decides: Formula

    @property
    def key(self) -> str:
        return self.decider.key if self.decider else self.decision.clause.key

    @property
    def effect(self) -> str:
        return self.decider.rule.effect if self.decider else self.decision.effect

    @property
    def decision(self) -> Decision:
        if self.decider:
            return self.decider.decision
        return outcomes.DEFAULT_APPROVAL if self.terms else outcomes.DEFAULT_ALLOW


def choices(f: Formulas, deciders: Sequence[Decider]) -> list[Choice]:
    """Returns a side's choices in the order of precedence. Exactly one of them decides a case."""
    matches = []
    for decider in deciders:
        f.spend(STEPS_PER_CHARACTER * len(decider.rule.canonical))
        matches.append(condition(f, decider.rule.condition))
    return ranked(f, deciders, matches)


def ranked(f: Formulas, deciders: Sequence[Decider], matches: Sequence[Formula]) -> list[Choice]:
    """Returns the choices of rules that match when these formulas hold, and last the default's two."""
    found = []
    undecided: Formula = TRUE
    for decider, matching in zip(deciders, matches, strict=True):
        found.append(Choice(decider, decider.rule.terms, matching, f.all((matching, undecided))))
        undecided = f.all((undecided, -matching))
    writes = f.equal(f.field(WRITES), ((TRUE, Truth.YES),))
    supervised = f.all((writes, -f.equal(f.field(AUTONOMY), ((TRUE, "autonomous"),))))
    defaults = ((Terms(), supervised), (None, -supervised))
    return found + [Choice(None, terms, when, f.all((when, undecided))) for terms, when in defaults]


def flip(f: Formulas, before: Iterable[Choice], after: Iterable[Choice], alone: bool) -> Formula:
    """Returns when the outcomes differ. The formula grows with the sum of the sides, not their product."""
    groups: dict[object, tuple[list[Choice], list[Choice]]] = {}
    for side, options in enumerate((before, after)):
        for choice in options:
            fixed = choice.effect, choice.terms and choice.terms.sla_seconds, alone and choice.decider is None
            groups.setdefault(fixed, ([], []))[side].append(choice)
    return -f.any(_agree(f, *group) for group in groups.values() if all(group))


def pair_flips(f: Formulas, before: Choice, after: Choice, alone: bool) -> Formula:
    """Returns when the outcomes differ, given that these two choices decide."""
    return flip(f, [replace(before, decides=TRUE)], [replace(after, decides=TRUE)], alone)


def asks(f: Formulas, side: Iterable[Choice], approver: Approver) -> Formula:
    """Returns when the side requires an approval, and from this approver."""
    approvals = [choice for choice in side if choice.terms]
    return f.equal(_people(f, approvals, "approver"), _person(f, approver))


def _agree(f: Formulas, before: list[Choice], after: list[Choice]) -> Formula:
    """Returns when each side decides by one of these choices of one effect and SLA, with the same people."""
    if before[0].terms is None:
        return f.all(f.any(choice.decides for choice in side) for side in (before, after))
    return f.all(
        f.equal(_people(f, before, part), _people(f, after, part)) for part in ("approver", "escalate_to")
    )


def _people(f: Formulas, side: list[Choice], part: str) -> Value:
    """Returns the person whom the deciding choice names. If none of them decides, no option holds."""
    options: dict[Term, list[Formula]] = {}
    for choice in side:
        for when, person in _person(f, getattr(choice.terms, part)):
            options.setdefault(person, []).append(f.all((choice.decides, when)))
    return tuple((f.any(whens), person) for person, whens in options.items())


def _person(f: Formulas, target: Who | str) -> Value:
    """Returns a user as a string, which can equal a field, a role as itself, and a reporting line as null."""
    if isinstance(target, Approver):
        return ((TRUE, target.value if target.type == "user" else target),)
    if not isinstance(target, Path):
        return NULL
    users = [(f.truthy(((when, user),)), user) for when, user in of_type(f.field(target.segments), str)]
    return *users, (-f.any(named for named, _ in users), outcomes.FALLBACK_APPROVER)
