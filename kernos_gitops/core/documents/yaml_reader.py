"""This module reads YAML from PyYAML's events, without its resolver and constructors, which guess types."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from kernos_gitops.core import limits
from kernos_gitops.core.documents.nodes import FENCE_HINT, LINE_END, ODD_SPACE, Node, Reader, quoted
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.values import FieldPath

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_ALIAS_BUDGET = 1_000_000
"""All aliases together may stand for this much: a character counts 1 and a value ``_VALUE_SIZE``."""
_VALUE_SIZE = 10

# Where YAML 1.1 and 1.2 agree. The other booleans of 1.1 (`NO`, `on`) stay strings.
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# What either version takes for a number, except 1.1's base 60 (`4:30`).
_NUMBER = re.compile(
    r"[-+]?(0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+|\.(inf|Inf|INF|nan|NaN|NAN)"
    r"|([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?)"
)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(?P<fraction>(\.[0-9]+)?([eE][-+]?[0-9]+)?)")
# Besides what YAML forbids: the line breaks of 1.1 that editors do not show, and that a string would lose.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_INDENT_HINT = "line the keys of an entry up, and put a value that starts with a quote or [ wholly in quotes"
_SYNTAX_HINTS = {
    "mapping values are not allowed": "check the indentation, and put text that holds `: ` in quotes",
    "could not find expected ':'": "write `key: value`, with a space",
    "did not find expected key": _INDENT_HINT,
    "did not find expected '-'": _INDENT_HINT,
    "did not find expected ','": "close every { and [, and inside them put text with such marks in quotes",
    "invalid Unicode character escape": "write the character itself, in place of a pair of \\u escapes",
    "unknown escape character": "write the backslash twice, or use single quotes",
    "unexpected end of stream": "close the quotes",
}
"""These go by words in libyaml's message."""


class _Anchored(NamedTuple):
    node: Node
    size: int
    height: int


class YamlReader(Reader):
    def __init__(self, text: str, file: str, decimals_under: FieldPath | None) -> None:
        super().__init__(text, file)
        self._decimals_under = decimals_under
        self._keys: FieldPath = ()
        """These keys lead to the value that is being read."""

    def document(self) -> Node:
        self._refuse_forbidden_characters()
        self._events: Iterator[Any] = yaml.parse(self.text, _LOADER)
        self._anchors: dict[str, _Anchored] = {}
        self._size = self._aliased = self._deepest = 0
        try:
            return self._only_document()
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None

    def _only_document(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), 1)
                if node.value is None:  # a stray `---` hides nothing
                    continue
                if root is not None:
                    raise self.fatal(*_place(event), "a second YAML document starts here; a file holds one")
                root = node
        return root or Node(None, 1, 1)

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._anchors.pop(event.anchor, None)
        size, deepest = self._size, self._deepest
        self._size += _VALUE_SIZE
        self._deepest = depth - 1
        node = self._scalar(event) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        if event.anchor is not None:
            self._anchors[event.anchor] = _Anchored(node, self._size - size, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        place = _place(event)
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            cause = f"the alias {quoted('*' + event.anchor)} names no anchor that ends before it"
            raise self.fatal(*place, cause, "put text that starts with * in quotes")
        self._size += anchored.size
        self._aliased += anchored.size
        if self._aliased > _ALIAS_BUDGET:
            raise self.fatal(*place, f"aliases expand to more than the limit of {_ALIAS_BUDGET:,} characters")
        self._deepest = max(self._deepest, depth + anchored.height)
        self.check_depth(self._deepest, *place)
        return Node(anchored.node.value, *place)

    def _scalar(self, event: Any) -> Node:
        text = self._text(event)
        if not event.style and text in _CONSTANTS:
            return Node(_CONSTANTS[text], *_place(event))
        if not event.style and _NUMBER.fullmatch(text):
            under = self._decimals_under
            read = self._double if under is not None and self._keys[: len(under)] == under else self.number
            return read(text, *_place(event))
        return Node(text, *_place(event))

    def _double(self, text: str, line: int, column: int) -> Node:
        """Reads a number that is spelt as in JSON, and that a double can hold."""
        if not (found := _JSON_NUMBER.fullmatch(text)):
            cause = "is not a plain number"
        elif math.isinf(float(text)):
            cause = "is too large a number"
        else:
            return Node(float(text) if found["fraction"] else int(text), line, column)
        hint = "write a number such as 1000 or 0.5, or put it in quotes if it is text"
        self.note(line, column, f"{quoted(text)} {cause}", hint)
        return Node(text, line, column)

    def _text(self, event: Any) -> str:
        self._refuse_tag(event)
        self._size += len(event.value)
        return str(event.value)

    def _collection(self, event: Any, depth: int) -> Node:
        self._refuse_tag(event)
        self.check_depth(depth, *_place(event))
        self._deepest = depth
        if isinstance(event, yaml.SequenceStartEvent):
            return Node([self._node(item, depth + 1) for item in self._members()], *_place(event))
        return Node(self._mapping(depth), *_place(event))

    def _mapping(self, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merge: dict[str, Node] = {}
        above = self._keys
        for event in self._members():
            if not isinstance(event, yaml.ScalarEvent):
                raise self.fatal(*_place(event), "a key must be plain text", "put text with { or [ in quotes")
            key = Node(self._text(event), *_place(event))
            if event.anchor is not None:
                self._anchors[event.anchor] = _Anchored(key, _VALUE_SIZE + len(event.value), -1)
            merges = key.value == "<<" and not event.style
            self._keys = above if merges else (*above, event.value)
            self.put(merge if merges else own, key, self._node(next(self._events), depth + 1))
        self._keys = above
        return self._merged(merge["<<"]) | own if merge else own

    def _merged(self, node: Node) -> dict[str, Node]:
        """Returns what a merge key brings in. Of several mappings, the first wins."""
        merged: dict[str, Node] = {}
        for each in reversed(node.value) if isinstance(node.value, list) else [node]:
            if isinstance(each.value, dict):
                merged |= each.value
            else:
                self.note(each.line, each.column, "`<<` takes a mapping, or a list of mappings")
        return merged

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _refuse_tag(self, event: Any) -> None:
        if event.tag is not None:
            tag = quoted(event.tag.replace("tag:yaml.org,2002:", "!!"))
            hint = "put text in quotes, with no tag"
            self.note(*_place(event), f"the YAML tag {tag} is not supported", hint)

    def _refuse_forbidden_characters(self) -> None:
        if found := _FORBIDDEN.search(self.text):
            lines, code = LINE_END.split(self.text[: found.start()]), ord(found[0])
            cause = f"the character U+{code:04X} is not allowed"
            hint = f'remove it, or write "\\u{code:04x}" in double quotes'
            raise self.fatal(len(lines), len(lines[-1]) + 1, cause, hint)

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> InputError:
        mark, opened = error.problem_mark, error.context_mark
        assert mark is not None
        cause = f"not valid YAML: {error.problem}"
        hint = next((cure for words, cure in _SYNTAX_HINTS.items() if words in cause), None)
        if opened is not None and opened.line != mark.line:
            cause += f" ({error.context} from line {opened.line + 1})"
        if "nesting depth" in cause:  # libyaml looks ahead, and can meet its own limit before we meet ours
            self.check_depth(limits.NESTING + 1, mark.line + 1, mark.column + 1)
        line = self.problem(mark.line + 1, 1, cause).excerpt or ""
        indent = line[: len(line) - len(line.lstrip())]
        if "\t" in indent:
            cause, hint = "not valid YAML: the line is indented with a tab", "indent with spaces"
        elif "\n=======" in self.text:
            hint = "the file seems to hold the markers of a merge conflict"
        elif line.startswith("```"):
            hint = FENCE_HINT
        elif odd := self._odd_space(mark.line + 1):
            hint = f"line {odd} holds a no-break space; use plain spaces"
        return self.fatal(mark.line + 1, mark.column + 1, cause, hint)

    def _odd_space(self, last: int) -> int | None:
        """Returns the nearest line up to ``last`` with a no-break space where YAML needs a plain one."""
        lines = LINE_END.split(self.text)[:last]
        return next((n for n in range(len(lines), 0, -1) if ODD_SPACE.search(lines[n - 1])), None)


def _place(event: Any) -> tuple[int, int]:
    return event.start_mark.line + 1, event.start_mark.column + 1
