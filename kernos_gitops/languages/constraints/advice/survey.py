"""This module records what the corpora say of each action's attributes. Its paths start with the action."""

from collections import Counter
from collections.abc import Callable, Sequence

from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.constraints.batch import TypedBatch
from kernos_gitops.languages.constraints.form import fault_codes
from kernos_gitops.languages.constraints.model import ConstraintPolicy
from kernos_gitops.languages.constraints.replay import type_warnings_of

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
        batch = TypedBatch(rows)
        survey.words[ACTIONS].update(case.action for case in batch.cases)
        attributes = Counter(
            (case.action, name, type(value), value)
            for case in batch.cases
            if case.action in actions
            for name, value in case.attributes.items()
        )
        for (action, name, kind, value), count in attributes.items():
            survey.types[action, name].add(kind)
            if isinstance(value, str) and (action, name) in named:
                survey.vocabularies[action, name].add({value: count})
        return type_warnings_of((case, fault_codes(case)) for case in batch.irregular.values())

    return read
