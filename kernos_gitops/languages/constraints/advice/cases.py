"""This module shows how cases fare on each constraint: one case in detail, or many in numbers."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from kernos_gitops.core.values import Json, look_up
from kernos_gitops.corpus.cases import Rows, decode_rows
from kernos_gitops.languages.advisor import ClauseCounter, Trace, TraceState, TraceStep, shown_values
from kernos_gitops.languages.constraints.batch import TypedBatch, signatures
from kernos_gitops.languages.constraints.clauses import ACTION, ALL, FORM, NO_POLICY, Clauses
from kernos_gitops.languages.constraints.form import FAULTS, PAYMENT, action_fault, body_faults
from kernos_gitops.languages.constraints.model import UNDECIDED, ConstraintPolicy, sole_policy
from kernos_gitops.languages.constraints.reference import ALLOW, decide
from kernos_gitops.languages.constraints.rows import decode


def traces(policies: Sequence[ConstraintPolicy], row: bytes) -> list[Trace]:
    """Returns one trace for the whole policy, whose steps are its constraints."""
    policy = sole_policy(policies)
    [case], clauses = decode_rows(decode, [row]), Clauses(policy).by_key
    if policy is None:
        return [Trace(clauses[NO_POLICY], "matches", ())]
    steps = [
        TraceStep(clauses[key].text, holds, shown_values(case, [tuple(key.split("."))]))
        for key, holds in _tests(policy, case).items()
    ]
    result = decide(policy, case)
    steps += [
        TraceStep(
            f"the case is ill-formed: {FAULTS[code]}", None, shown_values(case, [tuple(path.split(".", 1))])
        )
        for code, path in result.reasons
        if code in FAULTS and path != ACTION
    ]
    near = steps[0].holds and sum(not step.holds for step in steps) == 1
    state: TraceState = "nearly" if near else "misses"
    return [Trace(clauses[ALL], "matches" if result.decision == ALLOW else state, tuple(steps))]


def _tests(policy: ConstraintPolicy, case: Json) -> dict[str, bool | None]:
    """Returns, by the key of each clause reached, whether the case passes, or None if it cannot tell."""
    if action_fault(case):
        return {ACTION: None}
    tests: dict[str, bool | None] = {ACTION: case[ACTION] == policy.action}
    if tests[ACTION] and not body_faults(case):
        for path, constraint in policy.constraints.items():
            code = constraint.check(look_up(case, constraint.field))
            tests[path] = None if code in UNDECIDED else code is None
        if not policy.pays:
            tests[PAYMENT] = case.get(PAYMENT) is None
    return tests


def clause_counter(policies: Sequence[ConstraintPolicy]) -> ClauseCounter:
    policy = sole_policy(policies)
    assert policy is not None
    clauses = Clauses(policy).by_key
    written = sorted((clauses[path] for path in policy.constraints), key=lambda clause: clause.line or 0)
    implied = [clause for key, clause in clauses.items() if key not in policy.constraints]
    return ClauseCounter(written, implied, partial(_count, policy))


def _count(policy: ConstraintPolicy, rows: Rows) -> tuple[Counter[str], Counter[str]]:
    """Counts for each clause the cases that meet it, and those whose result gives it as a reason."""
    batch = TypedBatch(rows)
    keys = list(signatures(policy.constraints.values(), batch.cases))
    examples = dict(zip(keys, batch.indexes, strict=True))
    cases = [(decode(rows[examples[key]]), count) for key, count in Counter(keys).items()]
    matches: Counter[str] = Counter()
    decides: Counter[str] = Counter()
    for case, count in [*cases, *((case, 1) for case in batch.irregular.values())]:
        blamed = {FORM if code in FAULTS else path for code, path in decide(policy, case).reasons} or {ALL}
        met = {key for key, holds in _tests(policy, case).items() if holds} | blamed & {ALL, FORM}
        matches.update(dict.fromkeys(met, count))
        decides.update(dict.fromkeys(blamed, count))
    return matches, decides
