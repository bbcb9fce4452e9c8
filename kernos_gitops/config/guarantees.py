"""This module reads a file of guarantees and examples, and reports every error at once."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec

from kernos_gitops.config.examples import read_case, read_expect
from kernos_gitops.config.setting_types import SettingError
from kernos_gitops.config.settings import DIRECTIONS, ReviewTerms, read_review
from kernos_gitops.core import limits
from kernos_gitops.core.documents import Node, Source, quoted, read_yaml
from kernos_gitops.core.documents.keys import key_of, wrong_keys
from kernos_gitops.core.documents.problems import COMMA_HINT, ProblemCollector, kind_of
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.spelling import deceptive_character
from kernos_gitops.core.text import listed, printable
from kernos_gitops.core.values import Json
from kernos_gitops.languages.guarantee_forms import GUARANTEE_FORMS
from kernos_gitops.languages.guarantor import Claim
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.languages.interface import Language

SUFFIXES = (".guarantees.yml", ".guarantees.yaml")

_TOP_KEYS = ("review", "guarantees", "examples")
_EXAMPLE_KEYS = ("case", "expect")
_USUAL_NAMES = {
    **dict.fromkeys(("title", "description", "id"), "name"),
    **dict.fromkeys(("if", "condition", "where"), "when"),
    **dict.fromkeys(("input", "given"), "case"),
    **dict.fromkeys(("decision", "result"), "expect"),
    "constraints": "within",
    "tests": "examples",
}


class Example(msgspec.Struct, frozen=True):
    """An example is one case, with the decision that it must get."""

    case: Json
    row: bytes
    """This is the case as JSON that its language can read."""
    expect: str
    """This is the ``Decision.effect`` that it must get."""
    canonical: str
    """This is the case and the decision in normal form. Ids cover it, so never change it."""
    words: str


class Guarantee(msgspec.Struct, frozen=True):
    """This is a guarantee or an example, with its name and the place where that is written."""

    name: str
    says: Claim | Example
    file: str
    line: int
    column: int

    @property
    def kind(self) -> Literal["guarantee", "example"]:
        return "example" if isinstance(self.says, Example) else "guarantee"


class Guarantees(msgspec.Struct, frozen=True):
    """This is all that one file says."""

    entries: tuple[Guarantee, ...]
    review: Node | None
    """This is the value of ``review``, which is valid. ``read_review`` adds the terms that it inherits."""


def claims_of(entries: Iterable[Guarantee]) -> list[Claim]:
    """Returns what the guarantees among these say, leaving out the examples."""
    return [each.says for each in entries if not isinstance(each.says, Example)]


def parse_guarantees(source: str, file: str, language: Language) -> Guarantees:
    """Returns the guarantees and examples in a text, or raises ``InputError`` with every fault's place."""
    problems: list[Problem] = []
    decimals_under = ("examples", "case") if GUARANTEE_FORMS[language.name].decimals else None
    root = read_yaml(source, file, problems, decimals_under)
    return _GuaranteesReader(ProblemCollector(Source(source, file, problems), problems), language).read(root)


class _GuaranteesReader:
    def __init__(self, found: ProblemCollector, language: Language) -> None:
        self._found, self._language, self._form = found, language, GUARANTEE_FORMS[language.name]
        self._name_lines: dict[str, int] = {}

    def read(self, root: Node) -> Guarantees:
        top = {} if root.value is None else self._fields(root, "a file of guarantees", (), _TOP_KEYS)
        review = self._review(top["review"]) if "review" in top else None
        items = [(key, item) for key in top if key != "review" for item in self._items(key, top[key])]
        if len(items) > limits.GUARANTEES:
            cause = f"the file has {len(items):,} guarantees and examples; the limit is {limits.GUARANTEES:,}"
            self._found.add(items[limits.GUARANTEES][1], cause, "keep long lists of cases in a corpus")
            self._found.raise_any()
        entries = [
            self._guarantee(item) if key == "guarantees" else self._example(item) for key, item in items
        ]
        self._found.raise_any()
        return Guarantees(tuple(filter(None, entries)), review)

    def _fields(
        self,
        node: Node,
        what: str,
        required: Sequence[str],
        optional: Sequence[str] = (),
        hints: Mapping[str, str] | None = None,
    ) -> dict[str, Node]:
        """Returns the known keys of a mapping. ``hints`` says what to do about some of the unknown ones."""
        known = [*required, *optional]
        keys = f"{what} takes the keys {listed([f'`{key}`' for key in known])}"
        if not isinstance(node.value, dict):
            self._found.add(node, f"{what} must be a mapping, not {kind_of(node)}", keys)
            return {}
        for key in wrong_keys(node.value, required, optional, _USUAL_NAMES):
            if key.place is None:
                self._found.add(node, f"{what} needs `{key.name}`", keys)
                continue
            cut_off = node.value[key.name].value is None and self._found.source.written_at(node, 1) == "{"
            hint = (hints or {}).get(key.name) or key.suggestion or (COMMA_HINT if cut_off else keys)
            self._found.add(key.place, f"unknown key {quoted(key.name)}", hint)
        return {key: value for key, value in node.value.items() if key in known}

    def _items(self, key: str, node: Node) -> list[Node]:
        if node.value is not None and not isinstance(node.value, list):
            self._found.add(
                node, f"`{key}` must be a list, not {kind_of(node)}", "start each entry with `- `"
            )
        return node.value if isinstance(node.value, list) else []

    def _review(self, node: Node) -> Node | None:
        """Reads each key by itself too, because the settings' reader stops at its first error."""
        stated = node.value if isinstance(node.value, dict) else {}
        directions = [key for key in stated if key in DIRECTIONS]
        for key in directions:
            cause = f"`{key}` means nothing here, because `review` only says who may weaken a guarantee"
            self._found.add(key_of(key, stated[key]), cause, "put its terms right under `review`")
        parts = [Node({key: stated[key]}, node.line, node.column) for key in stated if key not in directions]
        for part in parts if directions else [*parts, node]:
            try:
                read_review(part, ReviewTerms())
            except SettingError as error:
                self._found.add(
                    error.node, error.cause, error.hint or "write it as in the settings' `review`"
                )
        return None if node.value is None else node

    def _guarantee(self, node: Node) -> Guarantee | None:
        guarantor = guarantor_of(self._language)
        hints = dict.fromkeys(_EXAMPLE_KEYS, "that key belongs to an entry under `examples`")
        fields = self._fields(node, "a guarantee", ("name",), guarantor.keys, hints | self._form.foreign_keys)
        name = self._name(fields)
        if not isinstance(node.value, dict):
            return None
        try:
            claim = guarantor.read(Node(fields, node.line, node.column), self._found.source)
        except InputError as error:
            for problem in error.problems:
                # What seems to be missing is probably the key that was just reported as unknown.
                if fields == node.value or (problem.line, problem.column) != (node.line, node.column):
                    self._found.keep(
                        msgspec.structs.replace(problem, hint=problem.hint or self._form.guarantee)
                    )
            return None
        return self._entry(name, claim)

    def _example(self, node: Node) -> Guarantee | None:
        hints = dict.fromkeys(("when", "within"), "that key belongs to an entry under `guarantees`")
        fields = self._fields(node, "an example", ("name", *_EXAMPLE_KEYS), hints=hints)
        name = self._name(fields)
        read = read_case(fields["case"], self._language, self._found) if "case" in fields else None
        expect = read_expect(fields["expect"], self._language, self._found) if "expect" in fields else None
        if read is None or expect is None:
            return None
        case, row = read
        canonical = f"expect {expect} for {self._language.canonical_case(row).decode()}"
        words = printable(f"expect {expect} for {msgspec.json.format(row, indent=0).decode()}")
        return self._entry(name, Example(case, row, expect, canonical, words))

    def _name(self, fields: Mapping[str, Node]) -> Node | None:
        """Returns the name with single spaces between its words, or None after reporting what is wrong."""
        if (node := fields.get("name")) is None:
            return None
        text = node.value.strip() if isinstance(node.value, str) else ""
        name = unicodedata.normalize("NFC", " ".join(text.split()))
        alike = unicodedata.normalize("NFKC", name).casefold().replace(" ", "")
        if not name:
            hint = "write a few words, in quotes if they start with # or could be read as something else"
            self._found.add(node, f"a name must be some text, not {kind_of(node)}", hint)
        elif len(text.splitlines()) > 1:
            self._found.add(node, "a name must be one line", "put the rest in a comment, after #")
        elif len(name) > limits.GUARANTEE_NAME:
            cause = f"the name has {len(name):,} characters; the limit is {limits.GUARANTEE_NAME}"
            self._found.add(node, cause, "put the rest in a comment, after #")
        elif odd := deceptive_character(name):
            self._found.add(node, f"the name holds {odd}", "type it again")
        elif alike in self._name_lines:
            cause = f"the name {quoted(name)} is already used on line {self._name_lines[alike]}"
            hint = "give each guarantee and example its own name; letter case and spacing do not count"
            self._found.add(node, cause, hint)
        else:
            self._name_lines[alike] = node.line
            return Node(name, node.line, node.column)
        return None

    def _entry(self, name: Node | None, says: Claim | Example) -> Guarantee | None:
        if name is None:
            return None
        return Guarantee(str(name.value), says, self._found.source.file, name.line, name.column)
