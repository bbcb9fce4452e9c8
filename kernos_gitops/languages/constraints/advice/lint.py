"""This module finds likely mistakes in a valid policy. They fail closed, so a mere guess is a note."""

from collections.abc import Iterator
from typing import Any

from kernos_gitops.core.documents import Node, Source, quoted, read_json, read_yaml
from kernos_gitops.core.spelling import Speller, deceptive_character
from kernos_gitops.core.text import listed
from kernos_gitops.languages.advisor import CorpusSurvey, Finding, Severity
from kernos_gitops.languages.constraints.advice.survey import ACTIONS
from kernos_gitops.languages.constraints.form import ATTRIBUTE, CURRENCY
from kernos_gitops.languages.constraints.model import TYPE_NAMES, Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.money import decimals
from kernos_gitops.languages.vocabulary import Vocabulary


class Linter:
    def __init__(self, policy: ConstraintPolicy, source: str, survey: CorpusSurvey) -> None:
        self._policy, self._source, self._survey = policy, Source(source, policy.file), survey

    def findings(self) -> Iterator[Finding]:
        action, file = self._policy.action, self._policy.file
        read = read_json if file.lower().endswith(".json") else read_yaml
        root: Any = read(self._source.text, file).value
        recorded = self._survey.words.get(ACTIONS, set())
        if meant := Speller(recorded).meant(action):
            cause = f"no recorded case has the action `{action}`"
            yield self._at(root["action"], "misspelt-value", cause, f"did you mean `{meant}`?")
        for item in root["constraints"].value:
            path, value = item.value["path"], item.value["value"]
            constraint = self._policy.constraints[path.value]
            if constraint.path == CURRENCY and decimals(value.value) is None:
                cause = f"ISO 4217 has no currency `{value.value}` with a minor unit"
                yield self._at(value, "unknown-currency", cause, "amounts are shown in minor units", "note")
            elif constraint.path.startswith(ATTRIBUTE):
                yield from self._attribute(constraint, path, value) if action in recorded else ()
                yield from self._strings(constraint, value)

    def _attribute(self, constraint: Constraint, path: Node, value: Node) -> Iterator[Finding]:
        action, name = self._policy.action, constraint.field[1]
        recorded = {key[1]: types for key, types in self._survey.types.items() if key[0] == action}
        if name not in recorded:
            cause = f"no recorded case of `{action}` has `{constraint.path}`, so none is allowed"
            if meant := Speller(recorded).meant(name):
                yield self._at(path, "unknown-field", cause, f"did you mean `{ATTRIBUTE}{meant}`?")
            else:
                yield self._at(path, "unknown-field", cause, "add a case that carries it", "note")
        elif constraint.type not in recorded[name]:
            found = listed([word for each, word in TYPE_NAMES.items() if each in recorded[name]], "or")
            cause = (
                f"this takes {TYPE_NAMES[constraint.type]}, and `{constraint.path}` is {found} in the corpus"
            )
            yield self._at(value, "type-mismatch", cause, "nothing is converted: add or drop the quotes")

    def _strings(self, constraint: Constraint, value: Node) -> Iterator[Finding]:
        recorded = self._survey.vocabularies.get((self._policy.action, constraint.field[1]), Vocabulary())
        speller = recorded.speller(constraint.field)
        for node in value.value if isinstance(value.value, list) else [value]:
            if not isinstance(node.value, str) or node.value in recorded.counts:
                continue
            if odd := deceptive_character(node.value):
                yield self._at(node, "deceptive-character", f"this string holds {odd}", "type it again")
            elif (meant := speller(node.value)) and meant not in constraint.members:
                cause = f"no recorded case has {quoted(node.value)} in {constraint.path}"
                yield self._at(node, "misspelt-value", cause, f"did you mean {quoted(meant)}?", "note")

    def _at(self, node: Node, code: str, cause: str, hint: str, severity: Severity = "warning") -> Finding:
        return Finding(code, self._source.underlined(node, cause, hint), severity)
