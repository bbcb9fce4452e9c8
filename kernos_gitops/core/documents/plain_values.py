"""This module turns a part of a document whose shape is up to its author into a JSON value."""

import re

from kernos_gitops.core.documents.keys import key_of
from kernos_gitops.core.documents.nodes import Node, quoted
from kernos_gitops.core.documents.problems import COMMA_HINT, ProblemCollector
from kernos_gitops.core.values import Json

_NULL_OR_ALIAS = re.compile(r"(&\S+\s+)?(null|Null|NULL|~)|\*")
_NUMBER = r"[-\u2212]?[$€£]?([0-9]+|[0-9]{1,3}([,.'\u2019\s][0-9]{3})+)([,.][0-9]+)?,?(\s?[$€£])?"
_SLIPS = (
    (re.compile(_NUMBER), "is not a plain number", "write plain digits such as 1000"),
    (re.compile(r"None|NaN|-?Infinity"), "is not a JSON value", "write null"),
    (re.compile(r"[\u2018\u201c\u201e].*"), "starts with a curly quote", "use straight quotes"),
)
"""Without quotes, YAML takes these for text, though they were hardly meant so."""


def plain_value(node: Node, found: ProblemCollector) -> Json:
    """Returns a node's JSON value. A case may have any field, so it looks for slips that YAML lets pass."""
    value, source = node.value, found.source
    if isinstance(value, list):
        return [plain_value(item, found) for item in value]
    if isinstance(value, dict):
        for key, member in value.items():
            if member.value is None and not _NULL_OR_ALIAS.match(source.written_at(member)):
                hint = COMMA_HINT if key[:1].isdigit() else "write `key: value` with a space, or `key: null`"
                found.add(key_of(key, member), f"{quoted(key)} has no value", hint)
        return {key: plain_value(member, found) for key, member in value.items()}
    if isinstance(value, str) and source.written_at(node, len(value)) == value:
        for slip, cause, cure in _SLIPS:
            if slip.fullmatch(value):
                found.add(node, f"{quoted(value)} {cause}", f"{cure}, or put it in quotes if it is text")
    return value
