"""This module cuts a recorded row that breaks a claim down to the fields that explain why."""

from collections.abc import Sequence

from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.languages.guarantor import Counterexample
from kernos_gitops.languages.rules import bounds, normal, outcomes, reference
from kernos_gitops.languages.rules.fields import KIND
from kernos_gitops.languages.rules.frame import Projection
from kernos_gitops.languages.rules.guarantees.claims import RuleClaim
from kernos_gitops.languages.rules.guarantees.questions import rules_within
from kernos_gitops.languages.rules.program import DEFAULT_PATHS, Program
from kernos_gitops.languages.rules.proof.scopes import Rulebook
from kernos_gitops.languages.rules.proof.witnesses import as_written
from kernos_gitops.languages.rules.syntax import RulePolicy, paths_read


def cut_down(policies: Sequence[RulePolicy], claim: RuleClaim, row: bytes) -> Counterexample:
    """Keeps the kind, and what is read by the claim and by the rules up to the one that decides the row."""
    book, kept = Rulebook(policies), {KIND, *paths_read(claim.when.rule.condition)}
    whole = Projection(kept | Program(book.deciders).decision_paths()).case(row)
    for decider, form in rules_within(book, claim.form):
        kinds = bounds.kinds(bounds.of(form))
        if kinds is None or look_up(whole, KIND) in list(kinds):
            kept.update(paths_read(decider.rule.condition))
            if normal.holds(form, whole, {}):
                kept.update(outcomes.people_paths(decider.rule.terms))
                break
    else:
        kept.update(DEFAULT_PATHS)
    case = as_written(_only(whole, kept))
    outcome = reference.decide(policies, case)
    if not claim.is_broken_by(case, outcome):
        raise ValueError(f"the row does not break `{claim.words}`")
    return Counterexample(case, outcome)


def _only(value: Json, paths: set[FieldPath]) -> Json:
    """Returns the value with only these fields, and without those of them that are null."""
    if () in paths:
        return value
    kept = {}
    for key in {path[0] for path in paths} & value.keys() if type(value) is dict else ():
        inner = {path[1:] for path in paths if path[0] == key}
        part = _only(value[key], inner)
        if part is not None and (part or () in inner):
            kept[key] = part
    return kept
