"""This module finds operators and calls on values of a type that they can do nothing with."""

from collections.abc import Iterator
from typing import TypeAlias

from kernos_gitops.core.text import listed
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.rules import canonical, syntax
from kernos_gitops.languages.rules.advice.survey import PARENT_OBJECTS
from kernos_gitops.languages.rules.fields import AUTONOMY, DOCUMENTED, TYPE_NAMES
from kernos_gitops.languages.rules.places import Remark, people_in
from kernos_gitops.languages.rules.values import ORDERINGS

_TypeSet: TypeAlias = frozenset[type]

_ANY: _TypeSet = frozenset(TYPE_NAMES)
_NULL: _TypeSet = frozenset({type(None)})
_SHOWN = 60


class TypeChecker:
    """Checks types. A field has its documented type, else those that the corpus gives it, else any."""

    def __init__(self, survey: CorpusSurvey) -> None:
        self._recorded = survey.types

    def remarks(self, rule: syntax.Rule) -> Iterator[Remark]:
        for node in syntax.walk(rule.condition):
            match node:
                case syntax.Compare(operator="in"):
                    yield from self._membership(node)
                case syntax.Compare():
                    yield from self._ordering(node) if node.operator in ORDERINGS else self._equality(node)
                case syntax.Sum() | syntax.Negate():
                    yield from self._arithmetic(node)
                case syntax.Call():
                    yield from self._call(node)
                case syntax.Logic() | syntax.Not():
                    yield from _constant_conditions(syntax.children(node))
        yield from _constant_conditions((rule.condition,))
        for who, span in people_in(rule):
            if isinstance(who, syntax.Path) and str not in self._of(who):
                cause = f"{self._is(who)}, so it names no user, and the role admin is asked"
                yield Remark("type-mismatch", span, cause, "name a field that holds a user's id")

    def _equality(self, node: syntax.Compare) -> Iterator[Remark]:
        if not self._can_equal(node.left, node.right):
            outcome = "never" if node.operator == "==" else "always"
            cause = f"this {outcome} holds: {self._is(node.left)} and {self._is(node.right)}"
            yield Remark("type-mismatch", node.span, cause, self._hint(node.left, node.right))

    def _ordering(self, node: syntax.Compare) -> Iterator[Remark]:
        if not self._of(node.left) & self._of(node.right) & {float, str}:
            cause = f"this never holds: {self._is(node.left)} and {self._is(node.right)}"
            hint = self._requoted(node.left, node.right) or "only two numbers or two strings have an order"
            yield Remark("type-mismatch", node.span, cause, hint)
        elif syntax.Path(AUTONOMY) in (node.left, node.right):
            cause = "autonomies are compared by the alphabet, not by how much they allow"
            hint = 'list them: run.remit.autonomy in ["supervised", "autonomous"]'
            yield Remark("autonomy-order", node.span, cause, hint)

    def _membership(self, node: syntax.Compare) -> Iterator[Remark]:
        left, right = node.left, node.right
        if list not in self._of(right):
            cause = f"this never holds: `in` searches a list, and {self._is(right)}"
            hint = "swap the two sides" if self._of(left) == {list} else "write `==`, or a list in [ ]"
            yield Remark("type-mismatch", node.span, cause, hint)
        elif isinstance(right, syntax.ListOf):
            odd = [item for item in right.items if not self._can_equal(left, item)]
            if odd:
                cause = f"this item is never found: {self._is(left)} and {self._is(odd[0])}"
                hint = self._requoted(left, odd[0]) or "`in` looks for one value among others of its type"
                yield Remark("type-mismatch", odd[0].span, cause, hint)
        elif isinstance(right, syntax.Path) and right.segments in DOCUMENTED and str not in self._of(left):
            cause = f"this never holds: {_shown(right)} holds strings, and {self._is(left)}"
            yield Remark("type-mismatch", node.span, cause, "look for one string at a time")

    def _arithmetic(self, node: syntax.Sum | syntax.Negate) -> Iterator[Remark]:
        for operand in syntax.children(node):
            if float not in self._of(operand):
                cause = f"{self._is(operand)}, so this arithmetic always gives null"
                yield Remark("type-mismatch", operand.span, cause, "`+` and `-` take numbers")

    def _call(self, node: syntax.Call) -> Iterator[Remark]:
        several = "write one call for each string, joined by `or`"
        if not node.arguments:
            cause = f"`{node.name}` is always false without an argument"
            yield Remark("call-argument", node.span, cause, f'give it one string: {node.name}("...")')
        elif str not in self._of(first := node.arguments[0]):
            cause = f"`{node.name}` is always false here: it takes a string, and {self._is(first)}"
            hint = several if list in self._of(first) else "give it one string, in double quotes"
            yield Remark("call-argument", first.span, cause, hint)
        elif len(node.arguments) > 1:
            span = node.arguments[1].span[0], node.arguments[-1].span[1]
            yield Remark("call-argument", span, f"`{node.name}` ignores all but its first argument", several)

    def _can_equal(self, left: syntax.Expr, right: syntax.Expr) -> bool:
        """Whether the types can be equal. That both may be null counts only if the test says ``null``."""
        for one, other in (left, right), (right, left):
            if self._of(one) == _NULL and isinstance(other, syntax.Path | syntax.Sum | syntax.Negate):
                return True
        return bool(self._of(left) & self._of(right))

    def _hint(self, left: syntax.Expr, right: syntax.Expr) -> str:
        for one, other in (left, right), (right, left):
            if self._of(one) == {list} and self._of(other) == {str}:
                return f"to search the list, write `{_text(other)} in {_text(one)}`"
        return self._requoted(left, right) or "a value equals only one of its own type"

    def _of(self, expr: syntax.Expr) -> _TypeSet:
        match expr:
            case syntax.Constant():
                return frozenset({type(expr.value)})
            case syntax.Path(segments=path) if path in DOCUMENTED or path in PARENT_OBJECTS:
                return frozenset({DOCUMENTED.get(path, dict)})
            case syntax.Path(segments=path):
                return frozenset(self._recorded.get(path) or _ANY)
            case syntax.ListOf():
                return frozenset({list})
            case syntax.Sum() | syntax.Negate():
                return frozenset({float})
        return frozenset({bool})

    def _is(self, expr: syntax.Expr) -> str:
        types = self._of(expr)
        if types == _ANY:
            return f"{_shown(expr)} is a field"
        recorded = isinstance(expr, syntax.Path) and expr.segments not in (*DOCUMENTED, *PARENT_OBJECTS)
        names = listed([name for each, name in TYPE_NAMES.items() if each in types], "or")
        return f"{_shown(expr)} is {names}" + " in the corpus" * recorded

    def _requoted(self, left: syntax.Expr, right: syntax.Expr) -> str | None:
        for one, other in (left, right), (right, left):
            if not isinstance(one, syntax.Constant):
                continue
            if isinstance(one.value, str) and self._of(other) & {float, bool}:
                return "write numbers, true and false without quotes"
            if isinstance(one.value, float) and str in self._of(other):
                return f'did you mean "{_text(one)}"?'
        return None


def _constant_conditions(conditions: tuple[syntax.Expr, ...]) -> Iterator[Remark]:
    """Reports a constant that stands as a test, as in ``kind == "a" or "b"``. True and false are meant."""
    for node in conditions:
        if isinstance(node, syntax.ListOf) or (
            isinstance(node, syntax.Constant) and isinstance(node.value, str | float)
        ):
            cause = f"{_shown(node)} is compared with nothing, so it is the same for every case"
            yield Remark("constant-condition", node.span, cause, 'to offer a choice, write x in ["a", "b"]')


def _text(expr: syntax.Expr) -> str:
    text = canonical.expression(expr)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."


def _shown(expr: syntax.Expr) -> str:
    return f"`{_text(expr)}`"
