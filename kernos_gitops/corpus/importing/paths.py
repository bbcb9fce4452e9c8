"""This module compiles and runs the JMESPath expressions by which a map reads a record."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError, ParseError
from jmespath.functions import Functions, signature
from jmespath.visitor import Options, TreeInterpreter

from kernos_gitops.core.documents import quoted
from kernos_gitops.core.text import counted, nearest
from kernos_gitops.core.values import FieldPath, Json, look_up
from kernos_gitops.corpus.importing.numbers import lone_number
from kernos_gitops.corpus.importing.records import LogPlace

_CHAINS = {"subexpression", "index_expression", "pipe", "projection", "value_projection", "filter_projection"}
"""In these nodes only the first child reads the record. The others read what it gives."""
_FUNCTIONS: dict[str, Any] = Functions.FUNCTION_TABLE


class _SpreadsheetFunctions(Functions):
    def __init__(self, decimal: str | None) -> None:
        self._decimal = decimal

    @signature({"types": []})
    def _func_to_number(self, arg: Json) -> Json:
        """Reads 1,500.00 too, for which JMESPath's own null would drop a row in silence."""
        if type(arg) is str:
            return lone_number(arg, self._decimal)
        return arg if type(arg) in (int, float) else None


@cache
def _interpreter(decimal: str | None) -> Any:
    """The library's own ``search`` makes one for each record, which is slow and leaves a cycle in memory."""
    return TreeInterpreter(Options(custom_functions=_SpreadsheetFunctions(decimal)))


class BadPath(Exception):
    """An expression cannot be compiled. The arguments are the cause and a hint."""


class RecordPath:
    """A path is a compiled JMESPath expression. Raises ``BadPath`` for text that is none."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._tree = tree = jmespath.compile(text).parsed
            _check_functions(tree)
            json.dumps(tree, ensure_ascii=False).encode()  # No corpus can hold half of a surrogate pair.
            self.reads = list(_reads(tree))
            """These are the keys that it follows from the top of the record, as far as they are plain."""
        except (JMESPathError, ValueError, RecursionError) as error:
            at = error.lex_position if isinstance(error, ParseError) else len(text)
            where = f", from {quoted(text[at:])} on" if 0 < at < len(text) else ""
            raise BadPath(f"{quoted(text)} is not a JMESPath expression{where}", _syntax_hint(text)) from None
        self.keys = _plain_keys(tree)
        """It is None unless the expression is only keys with dots between them."""

    def find(self, values: Json, place: LogPlace, decimal: str | None = None) -> Json:
        """Returns the value, or None if it is missing. A function of a missing value is missing too."""
        if self.keys:
            return look_up(values, self.keys)
        try:
            return _interpreter(decimal).visit(self._tree, values)
        except JMESPathTypeError as error:
            if error.current_value is None:
                return None
            wanted = " or ".join(error.expected_types).replace("array-", "array of ")
            cause = f"{error.function_name}() takes {wanted}, and was given {error.actual_type}"
        except (ArithmeticError, TypeError, ValueError, RecursionError) as error:
            cause = str(error)
            if "not supported between" in cause:
                cause = "text is compared with a number; put to_number() around the text"
        raise place.error(f"the path {quoted(self.text)} fails here: {cause}")


def key_path(*keys: str) -> RecordPath:
    """Returns the path that follows these keys, whatever characters they hold."""
    return RecordPath(".".join(map(json.dumps, keys)))


def _syntax_hint(text: str) -> str:
    if re.search(r"[<>=]\s*-?\d", text):
        return "put a number in backticks, as in args.amount > `500`"
    return 'put text in single quotes, and a key with spaces or marks in double quotes, as in args."due date"'


def _check_functions(node: Json, takes_expression: bool = False) -> None:
    """Refuses a call that the library would refuse only once a record reaches it."""
    if node["type"] == "expref" and not takes_expression:
        raise BadPath("`&` only marks the expression of a function such as sort_by()", "for `and`, write &&")
    for side in node["children"] if node["type"] == "comparator" else ():
        if side["type"] == "field" and side["value"].lower() in ("true", "false", "null"):
            cause = f"{side['value']} would be read as the name of a key"
            raise BadPath(cause, f"put it in backticks, as `{side['value'].lower()}`")
    wanted = []
    if node["type"] == "function_expression":
        name = node["value"]
        if name not in _FUNCTIONS:
            meant = nearest(name, _FUNCTIONS)
            raise BadPath(f"JMESPath has no function {quoted(name)}", meant and f"did you mean `{meant}`?")
        wanted, given = _FUNCTIONS[name]["signature"], len(node["children"])
        if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
            raise BadPath(f"{name}() takes {counted(len(wanted), 'argument')}, and is given {given}", None)
    for at, child in enumerate(node["children"] if node["type"] != "slice" else ()):
        _check_functions(child, at < len(wanted) and "expref" in wanted[at]["types"])


def _plain_keys(node: Json) -> FieldPath | None:
    children = node["children"] if node["type"] == "subexpression" else [node]
    if all(child["type"] == "field" for child in children):
        return tuple(child["value"] for child in children)
    return None


def _reads(node: Json) -> Iterator[FieldPath]:
    """Yields the keys by which an expression enters the record. No keys at all stand for the whole of it."""
    if keys := _plain_keys(node):
        yield keys
    elif node["type"] in ("current", "identity"):
        yield ()
    elif node["type"] == "subexpression":
        leading: FieldPath = ()
        for child in node["children"]:
            if child["type"] == "field":
                leading += (child["value"],)
            elif child["type"] != "current":
                yield from (leading + keys for keys in _reads(child))
                return
        yield leading
    elif node["type"] != "expref":
        for child in node["children"][: 1 if node["type"] in _CHAINS else None]:
            yield from _reads(child)
