"""This module decides one case at a time, for the Python interface.

It is the reference evaluator with shortcuts for the usual tests. On the benchmark's overlapping rules, a
batch of one row takes 7 times as long and the plain reference 40 times. Our limit is ten ``json.loads``.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules import outcomes, reference, syntax, values
from kernos_gitops.languages.rules.compiler import allowed_strings, conjuncts_within_kinds, required_kinds
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Projection
from kernos_gitops.languages.rules.program import Program

_FieldValues: TypeAlias = dict[FieldPath, Json]
"""It holds the fields of one case that the rules read, and under the empty path the case itself."""
_CaseTest: TypeAlias = Callable[[_FieldValues], bool]


class CaseDecider:
    """Gives a row its outcome. It keeps nothing of a case, so threads can share it and it does not grow.

    Most rules require some field to be one of a few strings, so a look-up for each such field leaves few
    rules to test. A set of rules is an int, in which bit n is the rule at place n in the order of precedence.
    """

    def __init__(self, policies: Sequence[syntax.RulePolicy]) -> None:
        self._deciders = outcomes.deciders(policies)
        paths = Program(self._deciders).decision_paths()
        self._projection = Projection(paths)  # as for a batch, so that the same rows are refused
        self._paths = [(), *paths]
        self._tests: list[list[_CaseTest]] = []
        self._requiring: dict[FieldPath, int] = defaultdict(int)
        """This gives, for a field, the rules that require it to be one of some strings."""
        self._accepting: dict[tuple[FieldPath, str], int] = defaultdict(int)
        """This gives, for a field and a string, which of those rules accept the string."""
        for position, decider in enumerate(self._deciders):
            required, others = _split(decider.rule.condition)
            self._tests.append(others)
            for path, strings in required.items():
                self._requiring[path] |= 1 << position
                for string in strings:
                    self._accepting[path, string] |= 1 << position

    def __call__(self, row: bytes) -> Outcome:
        case = self._projection.case(row)
        fields = {path: values.read(look_up(case, path)) for path in self._paths}
        candidates = (1 << len(self._deciders)) - 1
        for path, requiring in self._requiring.items():
            accepting = self._accepting.get((path, value), 0) if type(value := fields[path]) is str else 0
            candidates &= ~requiring | accepting
        while candidates:
            first = candidates & -candidates  # the lowest bit
            position = first.bit_length() - 1
            for test in self._tests[position]:
                if not test(fields):
                    break
            else:
                return outcomes.outcome(self._deciders[position], fields.__getitem__)
            candidates ^= first
        return outcomes.default_outcome(fields.__getitem__)


def _split(condition: syntax.Expr) -> tuple[dict[FieldPath, frozenset[str]], list[_CaseTest]]:
    """Returns the strings that the condition requires of some fields, and a test for each other part."""
    kinds, others = required_kinds(condition), []
    required = {} if kinds is None else {KIND: kinds}
    for part in conjuncts_within_kinds(condition):
        if (found := allowed_strings(part)) and found[0] not in required:
            required[found[0]] = found[1]
        else:
            others.append(part)
    others.sort(key=lambda part: not isinstance(part, syntax.Compare))  # the cheap ones first
    return required, list(map(_test, others))


def _test(expr: syntax.Expr) -> _CaseTest:
    if found := allowed_strings(expr):
        path, strings = found
        return lambda fields: type(value := fields[path]) is str and value in strings
    match expr:
        case syntax.Compare(
            operator=relation, left=syntax.Path(segments=path), right=syntax.Constant(value=constant)
        ):
            if type(constant) is float and (holds := values.ORDERINGS.get(relation)):
                return lambda fields: type(value := fields[path]) is float and holds(value, constant)
            return lambda fields: values.compare(relation, fields[path], constant)
        case syntax.Call(name=name, arguments=[syntax.Constant(value=argument)]):
            path = syntax.CALLS[name]
            return lambda fields: values.search(name, argument, fields[path])
        case syntax.Not():
            inner = _test(expr.operand)
            return lambda fields: not inner(fields)
        case syntax.Logic():
            combine, tests = all if expr.operator == "and" else any, list(map(_test, expr.operands))
            return lambda fields: combine(test(fields) for test in tests)
    return lambda fields: values.truthy(reference.evaluate(expr, fields[()]))
