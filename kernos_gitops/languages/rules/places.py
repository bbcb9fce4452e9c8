"""This module finds places inside a rule, for warnings to point at."""

from collections.abc import Iterator
from typing import NamedTuple

from kernos_gitops.core.errors import Problem
from kernos_gitops.languages.rules.diagnostics import problem_at
from kernos_gitops.languages.rules.syntax import Path, Rule, RulePolicy, Span, Who, walk


class Remark(NamedTuple):
    """This is a warning whose span counts from the start of its rule."""

    code: str
    span: Span
    cause: str
    hint: str


def problem_in(policy: RulePolicy, rule: Rule, span: Span, cause: str, hint: str) -> Problem:
    """Returns a problem at a span that counts from the start of the rule."""
    start = rule.span[0]
    return problem_at(policy.source, policy.file, (start + span[0], start + span[1]), cause, hint)


def people_in(rule: Rule) -> Iterator[tuple[Who, Span]]:
    """Yields the approver and the escalation target, where the rule states them."""
    if terms := rule.terms:
        for who, span in (terms.approver, terms.approver_span), (terms.escalate_to, terms.escalation_span):
            if span and not isinstance(who, str):
                yield who, span


def paths_in(rule: Rule) -> list[Path]:
    """Returns every path that the rule writes out, in its condition or as a person."""
    nodes = [*walk(rule.condition), *(who for who, _ in people_in(rule))]
    return [node for node in nodes if isinstance(node, Path)]
