"""This is the plain evaluator, which works straight from the tree. Tests hold the faster ones to it."""

from collections.abc import Sequence
from functools import partial

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes, values
from kernos_gitops.languages.rules.syntax import (
    CALLS,
    Call,
    Compare,
    Constant,
    Expr,
    ListOf,
    Logic,
    Negate,
    Not,
    Path,
    Rule,
    RulePolicy,
    Sum,
)


def decide(policies: Sequence[RulePolicy], case: Json) -> Outcome:
    for decider in outcomes.deciders(policies):
        if matches(decider.rule, case):
            return outcomes.outcome(decider, partial(look_up, case))
    return outcomes.default_outcome(partial(look_up, case))


def matches(rule: Rule, case: Json) -> bool:
    return values.truthy(evaluate(rule.condition, case))


def evaluate(expr: Expr, case: Json) -> Json:
    match expr:
        case Compare():
            return values.compare(expr.operator, evaluate(expr.left, case), evaluate(expr.right, case))
        case Path():
            return values.read(look_up(case, expr.segments))
        case Constant():
            return expr.value
        case Logic():
            results = (values.truthy(evaluate(operand, case)) for operand in expr.operands)
            return all(results) if expr.operator == "and" else any(results)
        case Not():
            return not values.truthy(evaluate(expr.operand, case))
        case Call():
            argument = evaluate(expr.arguments[0], case) if expr.arguments else None
            return values.search(expr.name, argument, look_up(case, CALLS[expr.name]))
        case ListOf():
            return [evaluate(item, case) for item in expr.items]
        case Negate():
            return values.negate(evaluate(expr.operand, case))
        case Sum():
            total = evaluate(expr.first, case)
            for sign, operand in expr.rest:
                total = values.add(sign, total, evaluate(operand, case))
            return total
