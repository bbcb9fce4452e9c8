"""This module decides one case at a time, for the Python interface.

It is the reference evaluator with shortcuts for the usual tests. On the benchmark's 200 rules, a batch of one
row takes 3 to 5 times as long and the plain reference 25 to 40 times, so neither meets the target.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes, reference, values
from kernos_gitops.languages.rules.compiler import allowed_values, conjuncts_within_kinds
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Projection
from kernos_gitops.languages.rules.program import Program
from kernos_gitops.languages.rules.syntax import (
    CALLS,
    Call,
    Compare,
    Constant,
    Expr,
    Logic,
    Not,
    Path,
    RulePolicy,
)

_FieldValues: TypeAlias = dict[FieldPath, Json]
"""It holds the fields of one case that the rules read, and under the empty path the case itself."""
_CaseTest: TypeAlias = Callable[[_FieldValues], bool]


class CaseDecider:
    """Gives a row its outcome. It keeps nothing of a case, so threads can share it and it does not grow."""

    def __init__(self, policies: Sequence[RulePolicy]) -> None:
        self._program = Program(outcomes.deciders(policies))
        paths = self._program.decision_paths()
        self._projection = Projection(paths)  # as for a batch, so that the same rows are refused
        self._paths = [(), *paths | {KIND}]
        self._tests = [
            _tests(conjuncts_within_kinds(decider.rule.condition)) for decider in self._program.deciders
        ]

    def __call__(self, row: bytes) -> Outcome:
        program, case = self._program, self._projection.case(row)
        fields = {path: values.read(look_up(case, path)) for path in self._paths}
        winner = default = len(program.deciders)
        if type(kind := fields[KIND]) is str:
            winner = self._first_match(program.for_kind.get(kind, ()), fields, winner)
        winner = self._first_match(program.for_any_kind, fields, winner)
        if winner == default:
            return outcomes.default_outcome(fields.__getitem__)
        return outcomes.outcome(program.deciders[winner], fields.__getitem__)

    def _first_match(self, positions: Sequence[int], fields: _FieldValues, winner: int) -> int:
        """Returns the first of these rules that matches and comes before ``winner``, or else ``winner``."""
        for position in positions:
            if position > winner:
                break
            for test in self._tests[position]:
                if not test(fields):
                    break
            else:
                return position
        return winner


def _tests(operands: Sequence[Expr]) -> list[_CaseTest]:
    """Returns a test for each operand. None has a side effect, so cheap comparisons can go first."""
    ordered = sorted(operands, key=lambda each: (allowed_values(each) is None, not isinstance(each, Compare)))
    return list(map(_test, ordered))


def _test(expr: Expr) -> _CaseTest:
    if (allowed := allowed_values(expr)) and all(type(option) is str for option in allowed[1]):
        path, strings = allowed[0], frozenset(allowed[1])
        return lambda fields: type(value := fields[path]) is str and value in strings
    match expr:
        case Compare(operator=relation, left=Path(segments=path), right=Constant(value=constant)):
            if type(constant) is float and (holds := values.ORDERINGS.get(relation)):
                return lambda fields: type(value := fields[path]) is float and holds(value, constant)
            return lambda fields: values.compare(relation, fields[path], constant)
        case Call(name=name, arguments=[Constant(value=argument)]):
            path = CALLS[name]
            return lambda fields: values.search(name, argument, fields[path])
        case Not():
            inner = _test(expr.operand)
            return lambda fields: not inner(fields)
        case Logic():
            combine, tests = all if expr.operator == "and" else any, _tests(expr.operands)
            return lambda fields: combine(test(fields) for test in tests)
    return lambda fields: values.truthy(reference.evaluate(expr, fields[()]))
