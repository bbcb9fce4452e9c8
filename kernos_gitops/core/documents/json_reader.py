"""This module reads JSON with positions, which no library gives. The standard library reads the strings."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator

from kernos_gitops.core.documents.nodes import FENCE_HINT, LINE_END, Node, Reader, quoted
from kernos_gitops.core.errors import InputError

_SPACE = re.compile(r"[ \t\r\n]*")
_WORD = re.compile(r"[\w.+-]+|.", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONSTANTS = {"true": True, "false": False, "null": None}
_HINTS = {
    **dict.fromkeys("/#", "JSON has no comments"),
    **dict.fromkeys("'\u2018\u2019\u201c\u201d", 'strings take straight double quotes: "'),
    "`": FENCE_HINT,
}
_DECODER = json.JSONDecoder()


class JsonReader(Reader):
    def document(self) -> Node:
        self._at = 0
        self._starts = [0, *(end.end() for end in LINE_END.finditer(self.text))]
        if not self._peek():
            return Node(None, 1, 1)
        root = self._value(1)
        if self._peek():
            raise self._expected("the end of the file")
        return root

    def _value(self, depth: int) -> Node:
        first = self._peek()
        place = self._place(self._at)
        if first == '"':
            return self._string()
        if first == "[":
            self.check_depth(depth, *place)
            return Node([self._value(depth + 1) for _ in self._members("]")], *place)
        if first == "{":
            self.check_depth(depth, *place)
            return Node(self._object(depth), *place)
        word = self._word()
        if word not in _CONSTANTS and not _NUMBER.fullmatch(word):
            raise self._expected("a value")
        self._at += len(word)
        return Node(_CONSTANTS[word], *place) if word in _CONSTANTS else self.number(word, *place)

    def _object(self, depth: int) -> dict[str, Node]:
        mapping: dict[str, Node] = {}
        for _ in self._members("}"):
            if self._peek() != '"':
                raise self._expected("a key in double quotes")
            key = self._string()
            if not self._take(":"):
                raise self._expected("`:`")
            self.put(mapping, key, self._value(depth + 1))
        return mapping

    def _members(self, closer: str) -> Iterator[None]:
        """Steps over a collection's punctuation, pausing wherever a member is due."""
        self._at += 1
        if self._take(closer):
            return
        yield
        while self._take(","):
            comma = self._at - 1
            if self._peek() == closer:
                raise self.fatal(*self._place(comma), f"not valid JSON: a comma before `{closer}`")
            yield
        if not self._take(closer):
            raise self._expected(f"`,` or `{closer}`")

    def _string(self) -> Node:
        place = self._place(self._at)
        try:
            text, self._at = _DECODER.raw_decode(self.text, self._at)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            if self.text[error.pos : error.pos + 1] in "\r\n":
                cause = "the string does not end on its line"
            raise self.fatal(*self._place(error.pos), f"not valid JSON: {cause.lower()}") from None
        if _SURROGATE.search(text):
            raise self.fatal(*place, "not valid JSON: the string holds half of a surrogate pair")
        return Node(text, *place)

    def _peek(self) -> str:
        space = _SPACE.match(self.text, self._at)
        assert space is not None
        self._at = space.end()
        return self.text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _word(self) -> str:
        word = _WORD.match(self.text, self._at)
        return word[0] if word else ""

    def _place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def _expected(self, what: str) -> InputError:
        word = self._word()
        cause = f"not valid JSON: expected {what}, found {quoted(word) if word else 'the end of the file'}"
        return self.fatal(*self._place(self._at), cause, _HINTS.get(word))
