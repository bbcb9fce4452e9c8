"""This module lists one side's rules in normal form, which is how the two sides of a change are compared."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from kernos_gitops.languages.rules import bounds, canonical, normal, outcomes
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.syntax import Effect, Rule, RulePolicy


@dataclass(eq=False)
class Entry:
    """An entry is a rule in normal form, with what became of it on the other side."""

    decider: Decider
    policy: str
    effect: Effect
    form: normal.Form
    answer: str
    """This spells the rule's effect and terms. Ids cover it."""
    edit: int | None = None
    """This is the number of the edit that it is a part of, if it is edited."""
    twin: Entry | None = None
    """This is the same rule on the other side, if it keeps its answer and its precedence there."""

    @cached_property
    def bounds(self) -> bounds.Bounds:
        return bounds.of(self.form)

    @cached_property
    def kinds(self) -> frozenset[str] | None:
        return bounds.kinds(self.bounds)

    @property
    def key(self) -> tuple[str, str, str]:
        """No two entries of a side have one key. Denies, and allows, are blamed in the order of theirs."""
        return self.form.text, self.answer, self.policy


def entries(policies: Sequence[RulePolicy]) -> list[Entry]:
    """Returns the rules in the order of precedence, less those that repeat an earlier one of their policy."""
    found: dict[tuple[str, str, str], Entry] = {}
    for decider in outcomes.deciders(policies):
        rule = decider.rule
        entry = Entry(decider, decider.policy.name, rule.effect, normal.form_of(rule.condition), answer(rule))
        found.setdefault(entry.key, entry)
    return list(found.values())


def answer(rule: Rule) -> str:
    if (terms := rule.terms) is None:
        return rule.effect
    return json.dumps([canonical.who(terms.approver), terms.sla_seconds, canonical.who(terms.escalate_to)])
