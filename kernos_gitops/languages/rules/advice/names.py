"""This module finds fields and strings that name nothing."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from kernos_gitops.core.spelling import Speller, deceptive_character
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.rules.advice.survey import NAME_FIELDS, PARENT_OBJECTS, sought_by
from kernos_gitops.languages.rules.fields import AUTONOMIES, AUTONOMY, DOCUMENTED, KIND
from kernos_gitops.languages.rules.literals import write_string
from kernos_gitops.languages.rules.places import Remark, paths_in
from kernos_gitops.languages.rules.syntax import CALLS, Constant, Rule, walk

_PATHS = CALLS["action.touches_path"]
_KEYWORDS = {"true": "true", "false": "false", "null": "null", "none": "null", "nil": "null"}
_BRACES = re.compile(r"\{[^{},]*,[^{}]*\}")


class NameChecker:
    def __init__(self, survey: CorpusSurvey) -> None:
        self._words, self._vocabularies = survey.words, survey.vocabularies
        self._fields = {*DOCUMENTED, *PARENT_OBJECTS, *survey.types}
        self._speller = cache(self._make_speller)
        self._field_hint = cache(self._suggest_field)

    def remarks(self, rule: Rule) -> Iterator[Remark]:
        for path in paths_in(rule):
            if path.segments not in self._fields:
                name = ".".join(path.segments)
                odd = deceptive_character(name)
                cause = f"unknown field `{name}`" + (f": it holds {odd}" if odd else ", which is always null")
                yield Remark("unknown-field", path.span, cause, self._field_hint(path.segments))
        sought = {constant: path for node in walk(rule.condition) for path, constant in sought_by(node)}
        written: set[tuple[FieldPath, object]] = {(path, constant.value) for constant, path in sought.items()}
        for node in walk(rule.condition):
            if isinstance(node, Constant) and isinstance(node.value, str):
                yield from self._string(node, node.value, sought.get(node, ()), written)

    def _string(
        self, node: Constant, text: str, path: FieldPath, written: set[tuple[FieldPath, object]]
    ) -> Iterator[Remark]:
        vocabulary = self._vocabularies.get(path)
        if text in (vocabulary.counts if vocabulary else self._words.get(path, ())):
            return
        if odd := deceptive_character(text):
            yield Remark("deceptive-character", node.span, f"this string holds {odd}", "type it again")
        elif path == AUTONOMY:
            if text not in AUTONOMIES:
                meant = nearest(text.lower(), AUTONOMIES)
                hint = f'did you mean "{meant}"?' if meant else f"the autonomies are {listed(AUTONOMIES)}"
                yield Remark("unknown-autonomy", node.span, f"unknown autonomy {write_string(text)}", hint)
        elif path == KIND and "*" in text:
            cause = "`*` is no wildcard here, so this is no kind of action"
            yield Remark("literal-wildcard", node.span, cause, 'list the kinds: action.kind in ["a", "b"]')
        elif path == _PATHS and _BRACES.search(text):
            cause = "braces offer no choice in a glob: they match only braces"
            yield Remark("literal-wildcard", node.span, cause, "write one call for each, joined by `or`")
        # A rule that holds both spellings means both.
        elif (
            (vocabulary or path in NAME_FIELDS)
            and (meant := self._speller(path)(text))
            and (path, meant) not in written
        ):
            cause = f"no recorded case has {write_string(text)} in {'.'.join(path)}"
            yield Remark("misspelt-value", node.span, cause, f"did you mean {write_string(meant)}?")

    def _make_speller(self, path: FieldPath) -> Callable[[str], str | None]:
        if vocabulary := self._vocabularies.get(path):
            return vocabulary.speller(path)
        return Speller(self._words.get(path, ())).meant

    def _suggest_field(self, path: FieldPath) -> str:
        name = ".".join(path)
        if name in CALLS:
            return f'call it: {name}("...")'
        if name.lower() in _KEYWORDS:
            return f"did you mean `{_KEYWORDS[name.lower()]}`?"
        if meant := self._meant_field(path):
            return f"did you mean `{'.'.join(meant)}`?"
        if len(path) == 1:
            return f'a string takes quotes: "{name}"'
        return "if the field is real, add a case that carries it to the corpus"

    def _meant_field(self, path: FieldPath) -> FieldPath | None:
        """Returns the likeliest field by the last segment, because whole paths all start alike."""
        siblings = [each for each in self._fields if each[:-1] == path[:-1]]
        namesakes = [each for each in self._fields if each[-1] == path[-1]]
        for candidates in (namesakes, siblings, list(self._fields) if len(path) > 1 else []):
            if last := nearest(path[-1].lower(), {each[-1] for each in candidates}):
                found = sorted(each for each in candidates if each[-1] == last)
                return max(found, key=lambda each: len(set(each) & set(path)))
        return None
