"""Why each side decides one case as it does."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kernos_gitops.authoring.targets import CaseToExplain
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
class Account:
    """One side's."""

    outcome: Outcome
    traces: list[Trace]
    left_out: int

    def state(self, trace: Trace) -> str:
        return "decides" if trace.clause.key == self.outcome.decision.clause.key else trace.state


class Explanation:
    def __init__(self, target: CaseToExplain, everything: bool) -> None:
        self._target, language, pair = target, target.language, target.pair
        [tally] = target.case.through(language.replayer([pair]))
        self.direction: Direction | None = next(
            (direction_of(before.decision, after.decision) for _, before, after in tally.flips), None
        )
        before, after = (
            target.case.through(partial(self._follow, policies)) for policies in (pair.before, pair.after)
        )
        edits = [
            (e.before.key if e.before else None, e.after.key if e.after else None)
            for e in language.edits(pair)
        ]
        self.before = _account(
            *before, _counterparts([(new, old) for old, new in edits], after[1]), everything
        )
        self.after = _account(*after, _counterparts(edits, before[1]), everything)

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
            "a": _side(self.before),
            "b": _side(self.after),
        }

    def as_lines(self) -> Iterator[str]:
        target, case = self._target, self._target.case
        place = f"{case.file}:{case.lines[0]}" if case.file else "The prover's case"
        verdict = f"flips, and {self.direction}" if self.direction else "does not flip"
        yield f"{place}{' (as the base has it)' * target.removed} in set {target.set}: {verdict}"
        if not case.file:
            yield f"  {case.rows[0].decode()}"
        sides = (
            {"Both sides": self.after}
            if self.before == self.after
            else {"Before": self.before, "After": self.after}
        )
        for name, account in sides.items():
            yield ""
            yield f"{name}: {_decision(account.outcome)}"
            for trace in account.traces:
                yield from _trace_lines(trace, account.state(trace))
            if account.left_out:
                yield f"  {counted(account.left_out, 'other rule')} without a match; --all shows every rule"


def _counterparts(edits: Sequence[tuple[str | None, str | None]], traces: list[Trace]) -> set[str]:
    """What became of the rules that match on one side: the reader looks for these, however far off they are.

    A rule that is gone may have become any of those that only the other side has.
    """
    matched = {trace.clause.key for trace in traces if trace.state == "matches"}
    became = {there for here, there in edits if here in matched}
    unpaired = [there for here, there in edits if here is None] if None in became else []
    return {key for key in (*became, *unpaired[:_MOST_NEAR_MISSES]) if key}


def _account(outcome: Outcome, traces: list[Trace], changed: set[str], everything: bool) -> Account:
    near = {each.clause.key for each in [t for t in traces if t.state == "nearly"][:_MOST_NEAR_MISSES]}
    shown = [
        trace
        for trace in traces
        if everything or len(traces) == 1 or trace.state == "matches" or trace.clause.key in near | changed
    ]
    shown.sort(key=lambda trace: list(_STATES).index(trace.state))
    return Account(outcome, shown, len(traces) - len(shown))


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


def _side(account: Account) -> Json:
    clauses = [
        {
            "label": trace.clause.label,
            "file": trace.clause.file,
            "line": trace.clause.line,
            "text": trace.clause.text,
            "state": account.state(trace),
            "steps": [
                {
                    "text": step.text,
                    "holds": step.holds,
                    "values": {path: json.loads(value) for path, value in step.values.items() if value},
                }
                for step in trace.steps
            ],
        }
        for trace in account.traces
    ]
    return {"result": account.outcome.result, "clauses": clauses}
