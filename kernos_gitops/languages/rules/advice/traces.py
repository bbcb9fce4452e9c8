"""This module explains why each rule did or did not match one case."""

from collections.abc import Sequence

import msgspec

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import decode_rows
from kernos_gitops.languages.advisor import Trace, TraceState, TraceStep, shown_values
from kernos_gitops.languages.rules import canonical, outcomes, reference, values
from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.syntax import Expr, Logic, Not, RulePolicy, paths_read

_FAR = 2
"""This many failed tests make a miss. One makes a near miss, unless it is about the kind of action."""


def traces(policies: Sequence[RulePolicy], row: bytes) -> list[Trace]:
    [case] = decode_rows(msgspec.json.Decoder(float_hook=float).decode, [row])
    found = []
    for decider in outcomes.deciders(policies):
        distance, steps = _follow(decider.rule.condition, True, case)
        if not distance and (people := outcomes.people_paths(decider.rule.terms)):
            steps.append(TraceStep("whom to ask", True, shown_values(case, people)))
        state: TraceState = "matches" if not distance else "nearly" if distance < _FAR else "misses"
        found.append(Trace(decider.decision.clause, state, tuple(steps)))
    if all(trace.state != "matches" for trace in found):
        reads = outcomes.DEFAULT_APPROVAL.clause.reads[1:]
        default = reference.decide(policies, case).decision.clause
        step = TraceStep("no rule matches", True, shown_values(case, reads))
        found.append(Trace(default, "matches", (step,)))
    return found


def _follow(expr: Expr, wanted: bool, case: Json) -> tuple[int, list[TraceStep]]:
    """Returns how many tests keep the expression from this truth value, and the tests that show it."""
    if isinstance(expr, Not):
        return _follow(expr.operand, not wanted, case)
    if isinstance(expr, Logic):
        parts = [_follow(operand, wanted, case) for operand in expr.operands]
        if (expr.operator == "and") == wanted:
            return sum(distance for distance, _ in parts), [step for _, steps in parts for step in steps]
        least = min(distance for distance, _ in parts)
        return least, [step for distance, steps in parts if distance == least for step in steps]
    holds = values.truthy(reference.evaluate(expr, case)) == wanted
    text = canonical.expression(expr if wanted else Not(expr, expr.span))
    distance = 0 if holds else _FAR if wanted and required_kinds(expr) is not None else 1
    return distance, [TraceStep(text, holds, shown_values(case, paths_read(expr)))]
