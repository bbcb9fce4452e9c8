"""This module uses z3 as a circuit's SAT solver. z3 gets node numbers alone, never a word of a policy."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import z3

from kernos_gitops.languages.rules.proof.budget import Budget, OutOfBudget
from kernos_gitops.languages.rules.proof.circuit import Circuit, Formula

STEPS_PER_UNIT = 10
"""One unit of z3's resource limit counts as this many steps."""
STEPS_TO_CHECK = 3_000
STEPS_TO_READ = 25
"""Each node of a model costs this much, because z3 does not count the making of one."""

_COUNT = re.compile(r":rlimit-count\s+(\d+)")


class Engine:
    """Holds the z3 state and the budget of one proof. Nothing is shared, so no proof depends on another."""

    def __init__(self, steps: int) -> None:
        self.budget = Budget(steps)
        self.context = z3.Context()
        self.stopped = False
        self._counted = 0

    def spend(self, steps: int) -> None:
        """Spends from the present budget. Each stage of a proof sets its own."""
        self.budget.spend(steps)

    @contextmanager
    def spending(self, budget: Budget) -> Iterator[None]:
        """Runs a block on another budget, and ends the block if that runs out."""
        usual, self.budget = self.budget, budget
        with suppress(OutOfBudget):
            yield
        self.budget = usual

    def stop(self) -> None:
        """Ends the present stage as if its budget had run out. Another thread calls this."""
        self.stopped, self.budget.left = True, 0
        with suppress(z3.Z3Exception):  # an error of the proof's own thread, which shares the context
            self.context.interrupt()

    def check(self, solver: Any, assumptions: Sequence[Any], limit: int) -> bool | None:
        """Whether there is a model; None if z3 stopped at ``limit`` steps."""
        self.spend(1)
        units = min(self.budget.left, limit) // STEPS_PER_UNIT + 1  # 0 would mean no limit
        solver.set("rlimit", units, "ctrl_c", False)  # or z3 takes SIGINT for itself, and answers "unknown"
        array = (z3.Ast * len(assumptions))(*(assumption.ast for assumption in assumptions))
        answer = z3.Z3_solver_check_assumptions(self.context.ref(), solver.solver, len(array), array)
        before, self._counted = self._counted, int(_COUNT.findall(repr(solver.statistics()))[0])
        self.spend(STEPS_PER_UNIT * (self._counted - before))
        return None if answer == z3.Z3_L_UNDEF else bool(answer == z3.Z3_L_TRUE)


class Solver:
    """Answers questions about a circuit, and passes on to z3 whatever the circuit has gained meanwhile."""

    def __init__(self, circuit: Circuit[Any], engine: Engine) -> None:
        self._circuit, self._engine = circuit, engine
        self._z3 = z3.SimpleSolver(ctx=engine.context)
        self._z3.set("relevancy", 0)  # so that every node has a value in a model
        self._loaded = (0, 0)
        self._terms: dict[Formula, Any] = {}
        self._declarations: dict[int, Any] = {}
        self._model: Any = None
        self._values: dict[int, bool] = {}

    @property
    def stale(self) -> bool:
        """Whether the circuit has grown since the last check."""
        return self._loaded != (self._circuit.size, len(self._circuit.clauses))

    def check(self, assumptions: Sequence[Formula]) -> bool:
        """Whether these can hold together. If so, ``holds`` reads the model; if not, ``core`` says why."""
        if self.stale:
            self._load()
        budget = self._engine.budget
        budget.spend(STEPS_TO_CHECK + 3 * self._circuit.size)
        answer = self._engine.check(self._z3, [self._term(formula) for formula in assumptions], budget.left)
        if answer is None:
            raise OutOfBudget
        self._model, self._values = None, {}
        return answer

    def holds(self, formula: Formula) -> bool:
        node = abs(formula)
        if node not in self._values:
            if self._model is None:
                self._engine.budget.spend(STEPS_TO_READ * self._circuit.size)
                self._model = self._z3.model()
            if node not in self._declarations:
                self._declarations[node] = self._term(node).decl()
            context = self._engine.context.ref()
            value = z3.Z3_model_get_const_interp(context, self._model.model, self._declarations[node].ast)
            self._values[node] = bool(value) and z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE
        return self._values[node] == (formula > 0)

    def core(self, assumptions: Sequence[Formula]) -> list[Formula]:
        used = {term.get_id() for term in self._z3.unsat_core()}
        return [formula for formula in assumptions if self._term(formula).get_id() in used]

    def _term(self, formula: Formula) -> Any:
        if formula not in self._terms:
            context = self._engine.context
            self._terms[formula] = (
                z3.Bool(f"n{formula}", context) if formula > 0 else z3.Not(self._term(-formula))
            )
        return self._terms[formula]

    def _load(self) -> None:
        """Gives z3 the new nodes as text, which it parses many times faster than its API builds terms."""
        circuit, (size, clauses) = self._circuit, self._loaded
        lines = []
        for node in range(size + 1, circuit.size + 1):
            lines.append(f"(declare-const n{node} Bool)")
            if node in circuit.gates:
                lines.append(f"(assert (= n{node} (and true {_spelt(circuit.gates[node])})))")
        lines.extend(f"(assert (or false {_spelt(clause)}))" for clause in circuit.clauses[clauses:])
        self._z3.from_string("".join(lines))
        self._loaded = circuit.size, len(circuit.clauses)


def _spelt(formulas: Sequence[Formula]) -> str:
    return " ".join([f"n{formula}" if formula > 0 else f"(not n{-formula})" for formula in formulas])
