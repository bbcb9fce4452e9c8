"""This module reads a map's YAML, and reports all that is wrong with it at once."""

import re
from collections.abc import Collection, Sequence

from kernos_gitops.core import limits
from kernos_gitops.core.documents import Node, Source, quoted, read_yaml
from kernos_gitops.core.documents.keys import key_of, wrong_keys
from kernos_gitops.core.documents.plain_values import plain_value
from kernos_gitops.core.documents.problems import ProblemCollector, kind_of
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.importing.conversions import CONVERSIONS
from kernos_gitops.corpus.importing.maps import FieldMap, MappedField, ResultLookup
from kernos_gitops.corpus.importing.paths import BadPath, RecordPath, key_path

_ORIGINS = ("path", "column", "value")
_SYNONYMS = {"type": "as", "from": "path", "const": "value", "constant": "value", "filter": "where"}
_OTHER_NAMES = {"string": "text", "str": "text", "float": "number", "int": "integer", "bool": "boolean"}
_SEGMENT = re.compile(r"\w+")
_KIND = ("action", "kind")


def read_map(text: str, file: str, call_keys: Collection[str] | None) -> FieldMap:
    """Returns the map, or raises ``InputError``.

    ``call_keys`` are the keys of a tool call's record. They are None for the rows of an export.
    """
    refusals: list[Problem] = []
    root = read_yaml(text, file, refusals, decimals_under=())
    found = ProblemCollector(Source(text, file, refusals), refusals)
    field_map = _MapReader(found, call_keys).read(root)
    found.raise_any()
    return field_map


class _MapReader:
    def __init__(self, found: ProblemCollector, call_keys: Collection[str] | None) -> None:
        self._found, self._call_keys = found, call_keys
        self._lookup_names: Collection[str] = ()

    def read(self, root: Node) -> FieldMap:
        for_calls = ["tools", "lookups"] if self._call_keys else []
        has_tools = bool(for_calls) and isinstance(root.value, dict) and "tools" in root.value
        required = [] if has_tools else ["fields"]
        top = self._keys(root, "a map", required, ["fields", "where", *for_calls])
        written = self._mapping(top.get("lookups"), "`lookups`")
        lookups = {name: self._lookup(node) for name, node in written.items()}
        self._lookup_names = written
        common = self._fields(top.get("fields"), "`fields`", [])
        tools = self._mapping(top.get("tools"), "`tools`")
        return FieldMap(
            self._found.source.file,
            self._with_kind(common),
            {tool: self._with_kind(self._fields(node, quoted(tool), common)) for tool, node in tools.items()},
            {tool: node.key_line or node.line for tool, node in tools.items()},
            lookups,
            self._path(top["where"]) if "where" in top else None,
        )

    def _with_kind(self, fields: list[MappedField]) -> list[MappedField]:
        """Gives a tool call its ``action.kind``, unless the map sets that or the whole of ``action``."""
        if not self._call_keys or any(_overlap(each.name, _KIND) for each in fields):
            return fields
        return [MappedField(_KIND, 1, RecordPath("tool")), *fields]

    def _fields(self, node: Node | None, what: str, common: Sequence[MappedField]) -> list[MappedField]:
        """Returns the common fields with those of the node, which take the place of any of the same name."""
        fields = {each.name: each for each in common}
        for dotted, written in self._mapping(node, what).items():
            name, key = tuple(dotted.split(".")), key_of(dotted, written)
            other = next((each for each in fields if each != name and _overlap(each, name)), None)
            if not all(map(_SEGMENT.fullmatch, name)) or len(name) > limits.NESTING:
                hint = "write the case's field on the left, with dots between its parts, as in action.amount"
                self._found.add(key, f"{quoted(dotted)} is not the name of a field", hint)
            elif dotted in ("as", "separator"):
                self._found.add(
                    key, f"`{dotted}` belongs to a field", "indent it below one, beside its `path`"
                )
            elif other:
                cause = f"{quoted(dotted)} overlaps {quoted('.'.join(other))}, on line {fields[other].line}"
                self._found.add(key, cause, "map either the whole object or its parts")
            else:
                fields[name] = self._field(name, key.line, written)
        return list(fields.values())

    def _field(self, name: FieldPath, line: int, node: Node) -> MappedField:
        if not isinstance(node.value, dict):
            return MappedField(name, line, self._path(node))
        if node.value and node.value.keys().isdisjoint(_ORIGINS) and not self._is_misspelt(node.value):
            hint = f"for a field inside it, write {'.'.join(name)}.{next(iter(node.value))} on the left"
            self._found.add(node, "the field has no `path`, `column` or `value`", hint)
            return MappedField(name, line, None)
        keys = self._keys(node, "a field", [], [*_ORIGINS, "as", "separator"])
        origins = [each for each in _ORIGINS if each in keys]
        if len(origins) > 1 or not node.value:
            self._found.add(node, "a field takes exactly one of `path`, `column` and `value`")
        if "value" in keys:
            for key in keys.keys() & {"as", "separator"}:
                self._found.add(
                    key_of(key, keys[key]), f"a `value` is written as it is, and takes no `{key}`"
                )
            return MappedField(name, line, None, plain_value(keys["value"], self._found))
        conversion = self._conversion(keys["as"]) if "as" in keys else None
        separator = self._text(keys["separator"], "`separator`") if "separator" in keys else None
        if separator and conversion != "list":
            self._found.add(keys["separator"], "only a list has a separator", "add `as: list`")
        path = self._path(keys["path"]) if "path" in keys else self._column(keys.get("column"))
        return MappedField(name, line, path, None, conversion, separator)

    def _is_misspelt(self, keys: Collection[str]) -> bool:
        return any(key.lower() in _SYNONYMS or nearest(key.lower(), _ORIGINS) for key in keys)

    def _conversion(self, node: Node) -> str | None:
        name = self._text(node, "`as`")
        if name and name not in CONVERSIONS:
            meant = _OTHER_NAMES.get(name.lower()) or nearest(name.lower(), CONVERSIONS)
            hint = f"did you mean `{meant}`?" if meant else f"use {listed(CONVERSIONS, 'or')}"
            self._found.add(node, f"a value cannot be read as {quoted(name)}", hint)
        return name

    def _column(self, node: Node | None) -> RecordPath | None:
        if node and self._call_keys:
            self._found.add(node, "a tool call has no columns", "write a path, such as args.amount")
            return None
        name = node and (str(node.value) if type(node.value) is int else self._text(node, "a column's name"))
        return key_path(name) if name else None

    def _lookup(self, node: Node) -> ResultLookup:
        keys = self._keys(node, "a lookup", ["tool", "by"], [])
        tool = self._text(keys["tool"], "`tool`") if "tool" in keys else None
        by: dict[str, RecordPath | None] = {}
        if written := keys.get("by"):
            if isinstance(written.value, dict):
                by = {name: self._path(each) for name, each in self._mapping(written, "`by`").items()}
            for each in [] if isinstance(written.value, dict) else _one_or_more(written):
                name = self._text(each, "an argument's name") or ""
                if name.startswith("args."):
                    self._found.add(each, "`by` takes the name of an argument", "leave out `args.`")
                by[name] = key_path("args", name)
        return ResultLookup(tool or "", {name: path for name, path in by.items() if path}, node.key_line or 1)

    def _path(self, node: Node) -> RecordPath | None:
        if not isinstance(node.value, str):
            hint = (
                "for the same value in every case, write {value: ...}; put a path with [ ] or { } in quotes"
            )
            self._found.add(node, f"a path must be text, not {kind_of(node)}", hint)
            return None
        try:
            path = RecordPath(node.value)
        except BadPath as error:
            cause, hint = error.args
            if not self._call_keys and re.fullmatch(r"[^<>=|&`'\"\[]+", node.value):
                hint = "for a column, write {column: NAME}"
            self._found.add(node, cause, hint)
            return None
        for keys in path.reads if self._call_keys else ():
            if fault := self._fault_in(keys):
                self._found.add(node, *fault)
        return path

    def _fault_in(self, keys: FieldPath) -> tuple[str, str] | None:
        """Says why no tool call's record has these keys, and how to mend that."""
        known = self._call_keys or ()
        if not keys or keys == ("results",):
            return "the path does not say which part it reads", "write args.NAME, or results.TOOL"
        if keys[0] not in known:
            meant = "args" if keys[0] in ("arguments", "input") else nearest(keys[0], known)
            others = "fixed text goes in {value: ...}, and inside a path in single quotes"
            hint = f"did you mean `{meant}`?" if meant else f"it has {listed([*known])}; {others}"
            return f"a tool call has no {quoted(keys[0])}", hint
        if keys[0] == "lookups" and (len(keys) == 1 or keys[1] not in self._lookup_names):
            meant = nearest(".".join(keys[1:2]), self._lookup_names)
            hint = f"did you mean `{meant}`?" if meant else "a field may read those that are under `lookups:`"
            return f"there is no lookup {quoted('.'.join(keys[1:2]))} here", hint
        return None

    def _keys(self, node: Node, what: str, required: list[str], optional: list[str]) -> dict[str, Node]:
        keys = self._mapping(node, what)
        for wrong in wrong_keys(keys, required, optional, _SYNONYMS) if keys else ():
            if wrong.place:
                known = listed([f"`{each}`" for each in dict.fromkeys([*required, *optional])])
                cause = f"{what} has no key {quoted(wrong.name)}"
                self._found.add(wrong.place, cause, wrong.suggestion or f"it takes {known}")
            else:
                self._found.add(node, f"{what} needs `{wrong.name}`")
        return keys

    def _mapping(self, node: Node | None, what: str) -> dict[str, Node]:
        if node and isinstance(node.value, dict) and node.value:
            return node.value
        if node:
            instead = "an empty one" if node.value == {} else kind_of(node)
            self._found.add(node, f"{what} must be a mapping of `name: value` lines, not {instead}")
        return {}

    def _text(self, node: Node, what: str) -> str | None:
        if isinstance(node.value, str) and node.value:
            return node.value
        self._found.add(node, f"{what} must be text, not {kind_of(node)}")
        return None


def _overlap(one: FieldPath, other: FieldPath) -> bool:
    return one[: len(other)] == other[: len(one)]


def _one_or_more(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) and node.value else [node]
