"""This module puts into words which cases have a cause.

A phrase is used only if it is proved of every such case. If the phrases together are not proved to be enough
for the cause, the words start with "some".
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from kernos_gitops.core.text import listed
from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.languages.rules import canonical, reference, values
from kernos_gitops.languages.rules.fields import AMOUNT, AUTONOMY, KIND, WRITES
from kernos_gitops.languages.rules.literals import write_number, write_string
from kernos_gitops.languages.rules.normal import form_of
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.proof.circuit import TRUE, Formula
from kernos_gitops.languages.rules.proof.conditions import condition
from kernos_gitops.languages.rules.proof.scopes import Scope
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.witnesses import Limits
from kernos_gitops.languages.rules.syntax import Compare, Constant, Expr, ListOf, Not, Path, Rule, leaves

MOST_PHRASES = 4
MOST_TRIED = 12
MOST_KINDS = 3
LONGEST_PHRASE = 80

_NOWHERE = (0, 0)
_BOUNDS = {(">", True): "over", (">=", True): "from", (">", False): "up to", (">=", False): "under"}
_DEFAULT_TESTS = Path(WRITES), Compare("==", Path(AUTONOMY), Constant("autonomous"), _NOWHERE)


def kind_in_words(kind: str) -> str:
    return kind if re.fullmatch(r"[\w.:/-]+", kind) else write_string(kind)


class Region:
    """A region is all the cases that flip for one cause."""

    def __init__(
        self, search: Search, cause: Sequence[Formula], witness: Json, limits: Callable[[Rule], Limits]
    ) -> None:
        self._f, self._solver = search.formulas, search.solver
        self._cause, self._witness = self._f.all(cause), witness
        self._limits = limits

    def in_words(
        self, scope: Scope, moved: Sequence[Decider], around: Sequence[Decider], edited: Sequence[Expr] = ()
    ) -> str | None:
        """Returns words such as ``pay with 5,000 <= amount < 5,100``. The cause must lie within ``scope``.

        There is room for only a few phrases, so the ``edited`` tests are tried first.
        """
        self._f.spend(sum(len(decider.rule.canonical) for decider in (*moved, *around)))
        subject, about = self._subject(scope)
        phrases = dict(self._ranges(moved, around))
        for formula, words in dict(self._tests(moved, edited)).items():
            needed = len(phrases) < MOST_PHRASES and self._implies([self._cause], formula)
            if needed and not self._implies([about, *phrases], formula):
                phrases[formula] = words
        # The solver knows only its own scope, which holds the subject unless that is too long to name.
        exact = (subject or scope.inverted) and self._implies([about, *phrases], self._cause)
        details = f" with {listed(list(phrases.values()))}" if phrases else ""
        if subject:
            return f"{subject}{details}" if exact else f"some cases of {subject}{details}"
        if exact:
            return f"any action{details}"
        return f"some actions{details}" if details else None

    def amounts_in_words(self, around: Sequence[Decider]) -> str | None:
        """Returns the tightest of these rules' limits that every amount keeps to, as in ``up to 500``."""
        numbers = sorted({n for decider in around for n in self._limits(decider.rule).get(AMOUNT, ())})
        rising = [(sign, number) for number in numbers for sign in (">=", ">")]
        # A case without an amount is over no limit, so an upper bound is a test that fails.
        ends = [self._tightest(rising[::-1], holds=True), self._tightest(rising, holds=False)]
        if ends[1] and not ends[0]:
            numeric = (self._test_of_amount(sign, numbers[0]) for sign in ("<", ">="))
            if all(self._implies([self._cause], -each) for each in numeric):
                return "missing"
        return " and ".join(filter(None, ends)) or None

    def _test_of_amount(self, sign: str, number: float) -> Formula:
        return condition(self._f, Compare(sign, Path(AMOUNT), Constant(number), _NOWHERE))

    def _tightest(self, tests: Sequence[tuple[str, float]], *, holds: bool) -> str | None:
        amount = look_up(self._witness, AMOUNT)
        possible = [test for test in tests if values.compare(test[0], amount, test[1]) == holds]

        def is_implied(test: tuple[str, float]) -> bool:
            formula = self._test_of_amount(*test)
            return self._implies([self._cause], formula if holds else -formula)

        if not possible or not is_implied(possible[-1]):
            return None
        sign, number = possible[bisect_left(possible, True, hi=len(possible) - 1, key=is_implied)]
        return f"{_BOUNDS[sign, holds]} {write_number(number, grouped=True)}"

    def _implies(self, premises: Sequence[Formula], conclusion: Formula) -> bool:
        return not self._solver.check([*premises, -conclusion])

    def _subject(self, scope: Scope) -> tuple[str | None, Formula]:
        kind = look_up(self._witness, KIND)
        narrowest = [Scope(frozenset([kind]))] if kind is not None else []
        for option in [*narrowest, scope]:
            if not option.inverted and len(option.kinds) <= MOST_KINDS:
                formula = option.formula(self._f)
                if option == scope or self._implies([self._cause], formula):
                    return listed([kind_in_words(kind) for kind in sorted(option.kinds)], "or"), formula
        return None, TRUE

    def _ranges(self, moved: Sequence[Decider], around: Sequence[Decider]) -> Iterator[tuple[Formula, str]]:
        """Yields, for each number that the moved rules limit, the tightest range that any rule gives it."""
        known = [self._limits(decider.rule) for decider in around]
        paths = dict.fromkeys(path for decider in moved for path in self._limits(decider.rule))
        numeric = (path for path in paths if type(look_up(self._witness, path)) is float)
        for path in islice(numeric, MOST_PHRASES):
            numbers = sorted({number for each in known for number in each.get(path, ())})
            low = self._end(path, ((sign, number) for number in reversed(numbers) for sign in (">", ">=")))
            high = self._end(path, ((sign, number) for number in numbers for sign in ("<", "<=")))
            if ends := [end for end in (low, high) if end]:
                yield self._f.all(formula for formula, _, _ in ends), _range_in_words(path, ends)

    def _end(self, path: FieldPath, ends: Iterable[tuple[str, float]]) -> tuple[Formula, str, float] | None:
        """Returns the first of these ends, which widen, that all cases of the cause keep to."""
        value = look_up(self._witness, path)
        possible = [(sign, number) for sign, number in ends if values.compare(sign, value, number)]

        def formula(end: tuple[str, float]) -> Formula:
            return condition(self._f, Compare(end[0], Path(path), Constant(end[1]), _NOWHERE))

        first = bisect_left(possible, True, key=lambda end: self._implies([self._cause], formula(end)))
        return (formula(possible[first]), *possible[first]) if possible[first:] else None

    def _tests(self, moved: Sequence[Decider], edited: Sequence[Expr]) -> Iterator[tuple[Formula, str]]:
        """Yields the list members that the witness picks, then the rules' tests, negated where they fail."""
        written = (test for decider in moved[:MOST_TRIED] for test in leaves(decider.rule.condition))
        tests = list(islice(chain(edited, written), MOST_TRIED - len(_DEFAULT_TESTS)))
        for test in [*self._members(tests), *tests, *_DEFAULT_TESTS]:
            true = test if values.truthy(reference.evaluate(test, self._witness)) else _negated(test)
            if len(words := canonical.expression(true)) <= LONGEST_PHRASE:
                yield condition(self._f, true), words

    def _members(self, tests: Sequence[Expr]) -> Iterator[Expr]:
        """Yields a test for the witness's member of each list, which says more than quoting both lists."""
        for test in tests:
            if isinstance(test, Compare) and isinstance(test.left, Path) and isinstance(test.right, ListOf):
                value = look_up(self._witness, test.left.segments)
                if type(value) is str and test.left.segments != KIND:
                    yield Compare("==", test.left, Constant(value), _NOWHERE)


def edited_tests(before: Rule, after: Rule) -> list[Expr]:
    """Returns the tests that only one of two versions of a rule has."""
    old, new = ({form_of(test).text: test for test in leaves(rule.condition)} for rule in (before, after))
    return [test for text, test in (old | new).items() if (text in old) != (text in new)]


def _negated(test: Expr) -> Expr:
    if isinstance(test, Compare) and test.operator in ("==", "!="):
        return Compare("!=" if test.operator == "==" else "==", test.left, test.right, _NOWHERE)
    return Not(test, _NOWHERE)


def _range_in_words(path: FieldPath, ends: Sequence[tuple[Formula, str, float]]) -> str:
    name = "amount" if path == AMOUNT else ".".join(path)
    (sign, number), *other = [(sign, write_number(number, grouped=True)) for _, sign, number in ends]
    if not other:
        return f"{name} {sign} {number}"
    if other[0][1] == number:
        return f"{name} == {number}"
    return f"{number} {sign.replace('>', '<')} {name} {' '.join(other[0])}"
