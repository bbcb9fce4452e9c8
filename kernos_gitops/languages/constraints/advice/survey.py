"""What the corpora say of each action's attributes. A survey's paths start with the action."""

from collections import Counter
from collections.abc import Callable, Sequence

from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.constraints.batch import Batch
from kernos_gitops.languages.constraints.form import FAULTS, action_fault, body_faults
from kernos_gitops.languages.constraints.model import ConstraintPolicy

ACTIONS: FieldPath = ()


def surveyor(policies: Sequence[ConstraintPolicy], survey: CorpusSurvey) -> Callable[[Rows], Counter[str]]:
    actions = {policy.action for policy in policies}
    named = {
        (policy.action, each.field[1])
        for policy in policies
        for each in policy.constraints.values()
        if each.enumerates
    }

    def read(rows: Rows) -> Counter[str]:
        batch = Batch(rows)
        survey.words[ACTIONS].update(case.action for case in batch.cases)
        attributes = {
            (case.action, name, type(value), value)
            for case in batch.cases
            if case.action in actions
            for name, value in case.attributes.items()
        }
        for action, name, kind, value in attributes:
            survey.types[action, name].add(kind)
            if isinstance(value, str) and (action, name) in named:
                survey.words[action, name].add(value)
        type_warnings: Counter[str] = Counter()
        for case in batch.irregular.values():
            faults = [fault] if (fault := action_fault(case)) else body_faults(case)
            type_warnings.update({FAULTS[each.code] for each in faults})
        return type_warnings

    return read
