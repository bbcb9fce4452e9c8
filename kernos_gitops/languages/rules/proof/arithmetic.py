"""This module solves facts about several numbers at once, such as ``action.amount + run.spent > 100``.

Quick ways to find plain numbers come first, and what they find counts only if it works in doubles. That no
numbers exist is taken from z3's theory of doubles alone.
"""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import Any, TypeAlias

import z3

from kernos_gitops.languages.rules.proof import doubles
from kernos_gitops.languages.rules.proof.budget import Inexact
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.terms import (
    At,
    AtLeast,
    Below,
    Fact,
    IsNan,
    Number,
    Total,
    leaves,
    operands,
)

STEPS_FOR_UNROUNDED = 2_000_000
STEPS_FOR_DOUBLES = 60_000_000
STEPS_TO_GUESS = 2_000_000
MOST_OPERANDS = 32
"""Longer sums are left undecided, because each addition is a circuit of thousands of gates."""
AWKWARD = (0.0, 1.0, 0.1, 0.2, 0.3, 0.7, 1e16, doubles.LARGEST)
"""These numbers are worth guessing, because their sums round or overflow."""

Numbers: TypeAlias = dict[At, float]


def solve(facts: Sequence[Fact], engine: Engine) -> Numbers | None:
    """Returns a value for each field, or None if there are none. Raises ``Inexact`` if it cannot tell."""
    problem = _NumberFacts(facts, engine)
    return next(filter(problem.solved_by, problem.proposals()), None) or problem.in_doubles()


def _sides(fact: Fact) -> tuple[Number, Number]:
    """Returns the two terms that a fact compares. If it is about NaN, the second is 0."""
    atom = fact.atom
    if isinstance(atom, Below):
        return atom.left, atom.right
    assert isinstance(atom, AtLeast | IsNan)
    return atom.term, float(atom.bound) if isinstance(atom, AtLeast) else 0.0


def _wants_below(fact: Fact) -> bool:
    return (fact.formula > 0) == isinstance(fact.atom, Below)


def _built(term: Number, variables: dict[At, Any], constant: Callable[[float], Any]) -> Any:
    if not isinstance(term, Total):
        return variables[term] if isinstance(term, At) else constant(term)
    parts = [(sign, _built(part, variables, constant)) for sign, part in term.parts]
    if not z3.is_fp(parts[0][1]):
        return z3.Sum([sign * part for sign, part in parts])
    context = parts[0][1].ctx  # z3's operators on doubles would use its global context
    result, *rest = (part if sign > 0 else z3.fpNeg(part, context) for sign, part in parts)
    for part in rest:
        result = z3.fpAdd(z3.RNE(context), result, part, context)
    return result


class _NumberFacts:
    def __init__(self, facts: Sequence[Fact], engine: Engine) -> None:
        self._facts, self._engine = facts, engine
        terms = dict.fromkeys(term for fact in facts for term in _sides(fact))
        self._fields = list(dict.fromkeys(leaf for term in terms for leaf in leaves(term)))
        self._operands = [operand for term in terms for operand in operands(term)]

    def solved_by(self, numbers: Numbers) -> bool:
        for fact in self._facts:
            sides = [doubles.compute(side, numbers.__getitem__) for side in _sides(fact)]
            left, right = (0.0 if math.isnan(side) else side for side in sides)
            if isinstance(fact.atom, IsNan):
                if math.isnan(sides[0]) != (fact.formula > 0):
                    return False
            elif (left < right) != _wants_below(fact):
                return False
        return True

    def proposals(self) -> Iterator[Numbers]:
        yield from self._unrounded(1)
        yield from self._unrounded(100)
        self._engine.budget.spend(STEPS_TO_GUESS)
        written = [number for number in self._operands if isinstance(number, float) and math.isfinite(number)]
        pool = [sign * number + 0.0 for number in (*AWKWARD, *written) for sign in (1, 1, -1)]
        draw = Random(0).random  # the one method whose sequence Python promises to keep
        for _ in range(STEPS_TO_GUESS // (100 * len(self._operands))):
            yield {field: pool[int(draw() * len(pool))] for field in self._fields}

    def _unrounded(self, scale: int) -> Iterator[Numbers]:
        """Yields multiples of ``1 / scale`` that would do if nothing were rounded, positive ones first."""
        context = self._engine.context
        self._engine.budget.spend(50_000 + 5_000 * len(self._operands))
        counts = {field: z3.Int(f"i{index}", context) for index, field in enumerate(self._fields)}
        variables = {field: z3.ToReal(count) / scale for field, count in counts.items()}

        def near(value: float) -> Any:
            size = value and min(max(abs(value), 1e-9), 1e30)
            return z3.RealVal(Fraction(repr(math.copysign(size, value))), context)

        solver = z3.SimpleSolver(ctx=context)
        for fact in self._facts:
            if not isinstance(fact.atom, IsNan):
                left, right = (_built(side, variables, near) for side in _sides(fact))
                solver.add(left < right if _wants_below(fact) else left >= right)
        for wishes in ([count > 0 for count in counts.values()], []):
            if self._engine.check(solver, wishes, STEPS_FOR_UNROUNDED):
                model = solver.model()
                yield {field: model.eval(count, True).as_long() / scale for field, count in counts.items()}

    def in_doubles(self) -> Numbers | None:
        if len(self._operands) > MOST_OPERANDS:
            raise Inexact
        context = self._engine.context
        double = z3.Float64(context)
        bits = {field: z3.BitVec(f"b{index}", 64, context) for index, field in enumerate(self._fields)}
        variables = {field: z3.fpBVToFP(word, double, context) for field, word in bits.items()}

        def exactly(value: float) -> Any:
            word = z3.BitVecVal(int.from_bytes(struct.pack(">d", value)), 64, context)
            return z3.fpBVToFP(word, double, context)

        def ranked(term: Number) -> Any:
            value = _built(term, variables, exactly)
            if isinstance(term, Total) and doubles.may_be_nan(term):
                return z3.If(z3.fpIsNaN(value, context), exactly(0.0), value, context)
            return value

        solver = z3.Then("simplify", "fpa2bv", "simplify", "bit-blast", "sat", ctx=context).solver()
        for variable in variables.values():
            solver.add(z3.Not(z3.fpIsNaN(variable, context)), z3.Not(z3.fpIsInf(variable, context)))
        for fact in self._facts:
            left, right = _sides(fact)
            if isinstance(fact.atom, IsNan):
                solver.add(z3.fpIsNaN(_built(left, variables, exactly), context) == (fact.formula > 0))
            else:
                solver.add(z3.fpLT(ranked(left), ranked(right), context) == _wants_below(fact))
        answer = self._engine.check(solver, [], STEPS_FOR_DOUBLES)
        if answer is None:
            raise Inexact
        if not answer:
            return None
        model = solver.model()
        words = {field: model.eval(word, True).as_long() for field, word in bits.items()}
        return {field: struct.unpack(">d", word.to_bytes(8))[0] for field, word in words.items()}
