"""This module explains why each side decides one case as it does."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kernos_gitops.authoring.cases_to_explain import CaseToExplain
from kernos_gitops.authoring.formats import clause_as_json
from kernos_gitops.core.text import counted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import Trace
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.interface import Direction, Outcome, Policy, direction_of

_MOST_NEAR_MISSES = 10
_VALUE_WIDTH = 200
_HOLDS = {True: "yes", False: "no", None: "?"}
_STATES = {"matches": "also matches", "nearly": "nearly matches", "misses": "does not match"}


@dataclass(frozen=True)
class _ExplainedSide:
    """This holds how one side decides the case, and the clauses to show for it."""

    outcome: Outcome
    traces: list[Trace]
    left_out: int

    def state(self, trace: Trace) -> str:
        return "decides" if trace.clause.key == self.outcome.decision.clause.key else trace.state


class Explanation:
    def __init__(self, target: CaseToExplain, everything: bool) -> None:
        self._target, language, pair = target, target.language, target.pair
        [replayed] = target.case.through(language.replayer([pair]))
        self.direction: Direction | None = next(
            (direction_of(before.decision, after.decision) for _, before, after in replayed.flips), None
        )
        before, after = (
            target.case.through(partial(self._follow, policies)) for policies in (pair.before, pair.after)
        )
        edits = [
            (e.before.key if e.before else None, e.after.key if e.after else None)
            for e in language.edits(pair)
        ]
        reverse = [(new, old) for old, new in edits]
        self.before = _explained(*before, _counterparts(reverse, after[1]), everything)
        self.after = _explained(*after, _counterparts(edits, before[1]), everything)

    def _follow(self, policies: Sequence[Policy], rows: Rows) -> tuple[Outcome, list[Trace]]:
        language = self._target.language
        return language.decider(policies)(rows)[0][0], ADVISORS[language.name].traces(policies, rows[0])

    def as_json(self) -> Json:
        target, case = self._target, self._target.case
        return {
            "set": target.set,
            "corpus": case.file or None,
            "line": case.lines[0] if case.file else None,
            "direction": self.direction,
            "a": _side_as_json(self.before),
            "b": _side_as_json(self.after),
        }

    def as_lines(self) -> Iterator[str]:
        target, case = self._target, self._target.case
        place = f"{case.file}:{case.lines[0]}" if case.file else "The prover's case"
        verdict = f"flips, and {self.direction}" if self.direction else "does not flip"
        yield f"{place}{' (as the base has it)' * target.removed} in set {target.set}: {verdict}"
        if not case.file:
            yield f"  {case.rows[0].decode()}"
        same = self.before == self.after
        sides = {"Both sides": self.after} if same else {"Before": self.before, "After": self.after}
        for name, side in sides.items():
            yield ""
            yield f"{name}: {_decision(side.outcome)}"
            for trace in side.traces:
                yield from _trace_lines(trace, side.state(trace))
            if side.left_out:
                yield f"  {counted(side.left_out, 'other rule')} without a match; --all shows every rule"


def _counterparts(edits: Sequence[tuple[str | None, str | None]], traces: list[Trace]) -> set[str]:
    """Returns the keys, on the other side, of the rules that match on this one.

    A reader looks for these, however far they are from matching. A rule that is gone may have become any of
    those that only the other side has.
    """
    matched = {trace.clause.key for trace in traces if trace.state == "matches"}
    became = {there for here, there in edits if here in matched}
    unpaired = [there for here, there in edits if here is None] if None in became else []
    return {key for key in (*became, *unpaired[:_MOST_NEAR_MISSES]) if key}


def _explained(outcome: Outcome, traces: list[Trace], changed: set[str], everything: bool) -> _ExplainedSide:
    near = {each.clause.key for each in [t for t in traces if t.state == "nearly"][:_MOST_NEAR_MISSES]}
    shown = [
        trace
        for trace in traces
        if everything or len(traces) == 1 or trace.state == "matches" or trace.clause.key in near | changed
    ]
    shown.sort(key=lambda trace: list(_STATES).index(trace.state))
    return _ExplainedSide(outcome, shown, len(traces) - len(shown))


def _decision(outcome: Outcome) -> str:
    decision = outcome.decision
    return decision.effect + (f" by {decision.approver} within {decision.sla}" if decision.approver else "")


def _trace_lines(trace: Trace, state: str) -> Iterator[str]:
    clause = trace.clause
    place = f" ({clause.file}:{clause.line})" if clause.line else ""
    yield f"  {clause.label}{place} {_STATES.get(state, state)}"
    yield f"    {clause.text}"
    for step in trace.steps:
        values = ", ".join(f"{path} is {_cut(value or 'missing')}" for path, value in step.values.items())
        yield f"    {_HOLDS[step.holds]:>5}  {step.text}" + (f"    ({values})" if values else "")


def _cut(value: str) -> str:
    return value if len(value) <= _VALUE_WIDTH else f"{value[:_VALUE_WIDTH]}..."


def _side_as_json(side: _ExplainedSide) -> Json:
    clauses = [
        {
            **clause_as_json(trace.clause),
            "state": side.state(trace),
            "steps": [
                {
                    "text": step.text,
                    "holds": step.holds,
                    "values": {path: json.loads(value) for path, value in step.values.items() if value},
                }
                for step in trace.steps
            ],
        }
        for trace in side.traces
    ]
    return {"result": side.outcome.result, "clauses": clauses}
