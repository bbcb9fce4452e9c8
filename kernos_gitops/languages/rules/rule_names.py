"""This module gives each rule the name that its author wrote above it."""

import re
from functools import lru_cache

from kernos_gitops.languages.author_names import name_above
from kernos_gitops.languages.rules import canonical
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.syntax import Rule, RulePolicy, conjuncts, paths_read

_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")


@lru_cache(maxsize=256)
def names_of(policy: RulePolicy) -> list[str | None]:
    """Returns each rule's name. One comment heads a run of rules that do the same to one kind of action."""
    lines = policy.source.split("\n")
    names: list[str | None] = []
    for index, rule in enumerate(policy.rules):
        previous = policy.rules[index - 1] if index else None
        shares_a_line = previous is not None and previous.line == rule.line
        name = None if shares_a_line else name_above(lines, rule.line)
        if name is None and previous and names[-1] and _continues(policy, previous, rule):
            name = names[-1]
        names.append(name)
    return names


def _continues(policy: RulePolicy, previous: Rule, rule: Rule) -> bool:
    if previous.effect != rule.effect or _BLANK_LINE.search(policy.source, *previous.span):
        return False
    return _kind_tests(previous) == _kind_tests(rule) != []


def _kind_tests(rule: Rule) -> list[str]:
    return [canonical.expression(test) for test in conjuncts(rule.condition) if paths_read(test) == [KIND]]
