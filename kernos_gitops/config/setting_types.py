"""This module defines the types of value that a setting can have. Each pairs a reader with a JSON Schema."""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from kernos_gitops.core.approvers import REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.documents import Node
from kernos_gitops.core.documents.keys import wrong_keys
from kernos_gitops.core.text import listed
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.rules.literals import read_duration

_APPROVER = re.compile(r"""(role|user)\s*\(\s*(?:"([^"]+)"|'([^']+)'|([\w.@-]+))\s*\)""")
_TEAM_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*/[A-Za-z0-9_][A-Za-z0-9_.-]*"
_TEAM = re.compile(rf"""team\s*\(\s*(?:"({_TEAM_NAME})"|'({_TEAM_NAME})'|({_TEAM_NAME}))\s*\)""")
_REVIEWER_FORMS = 'role("name"), user("id") or team("org/slug")'
_MOST_APPROVALS = 100
_DURATION = re.compile(r"[0-9]+(\.[0-9]+)?[smhd]")
_OBJECT_ID = re.compile(r"(?:sha256:)?([0-9a-f]{64})")
_LONGEST_SLA = 366 * 86400


class SettingError(Exception):
    """A setting cannot be read. ``parse_settings`` adds the file, and raises an ``InputError``."""

    def __init__(self, node: Node, cause: str, hint: str | None = None) -> None:
        self.node, self.cause, self.hint = node, cause, hint


class SettingType(NamedTuple):
    read: Callable[[Node], Any]
    schema: dict[str, Json]


class Setting(NamedTuple):
    """This annotation makes a field of the model a key of the settings file."""

    type: SettingType
    description: str
    key: str | None = None
    """It gives the key's name, where that is not the field's."""


def section(model: type[msgspec.Struct]) -> SettingType:
    """Returns the type of a mapping with a model's keys. Its reader gives the stated values by field name."""
    readers, properties, required = {}, {}, []
    for field in msgspec.structs.fields(model):
        [setting] = field.type.__metadata__
        key = setting.key or field.name
        readers[key] = field.name, setting.type.read
        default = {"default": field.default} if isinstance(field.default, str | bool) else {}
        properties[key] = {"description": setting.description, **setting.type.schema, **default}
        required += [key] if field.required else []

    def read(node: Node) -> dict[str, Any]:
        entries, stated = _mapping(node), {}
        unknown = next(wrong_keys(entries, optional=readers), None)
        for key, value in entries.items():  # Only the first error in the text is reported.
            if unknown and unknown.place and key == unknown.name:
                hint = unknown.suggestion or f"the keys here are {listed(list(readers))}"
                raise SettingError(unknown.place, f"unknown key `{key}`", hint)
            name, read_value = readers[key]
            stated[name] = read_value(value)
        return stated

    shape = {"type": "object", "required": required} if required else {"type": ["object", "null"]}
    return SettingType(read, {**shape, "additionalProperties": False, "properties": properties})


def by_name(each: SettingType) -> SettingType:
    """Returns the type of a mapping whose keys the user chooses. Its reader leaves the values unread."""
    names = {"type": ["object", "null"], "propertyNames": {"pattern": r"\S"}}
    return SettingType(_mapping, {**names, "additionalProperties": each.schema})


def _mapping(node: Node) -> dict[str, Node]:
    if node.value is not None and not isinstance(node.value, dict):
        raise SettingError(node, "expected keys with values", "write `key: value`, with a space")
    return node.value or {}


def _flag(node: Node) -> bool:
    if not isinstance(node.value, bool):
        raise SettingError(node, "expected true or false")
    return node.value


def _text(node: Node, what: str) -> str:
    if not isinstance(node.value, str) or not node.value.strip():
        raise SettingError(node, f"expected {what}")
    return node.value.strip()


def _path(node: Node, what: str = "a folder") -> str:
    path = posixpath.normpath(_text(node, what).replace("\\", "/"))
    if path.partition("/")[0] in ("", ".", ".."):
        raise SettingError(node, f"expected {what} inside the repository", "start from its top: policies/...")
    return path


def _patterns(node: Node) -> tuple[str, ...]:
    return tuple(_path(each, "a path or pattern") for each in one_or_many(node))


def _fields(node: Node) -> tuple[FieldPath, ...]:
    names = {_text(each, "a field, such as action.summary") for each in one_or_many(node)}
    return tuple(tuple(name.split(".")) for name in sorted(names))


def _object_id(node: Node) -> str:
    if not (found := _OBJECT_ID.fullmatch(node.value) if isinstance(node.value, str) else None):
        hint = "copy all 64 characters from the line `oid` of the corpus's pointer"
        raise SettingError(node, "expected the id of a Git LFS object", hint)
    return found[1]


def _role_or_user(node: Node, what: str, hint_for_a_team: str) -> Approver:
    text = _text(node, what)
    if found := _APPROVER.fullmatch(text):
        return Approver("role" if found[1] == "role" else "user", found[2] or found[3] or found[4])
    hint = hint_for_a_team if text.startswith(("team", "@")) else "use straight quotes"
    if re.search(r"\)[\s,]*(or\s+|and\s+)?(role|user|team)\b", text):
        hint = '`approver` takes several as a list: [role("a"), user("b")]'
    raise SettingError(node, f"expected {what}", hint)


def read_approver(node: Node) -> Approver:
    """Returns the one role, user or team that a node names."""
    if team := _TEAM.fullmatch(_text(node, _REVIEWER_FORMS)):
        return Approver("team", (team[1] or team[2] or team[3]).lower())
    hint = 'name a team as its address does, in straight quotes and without @: team("acme/treasury")'
    return _role_or_user(node, _REVIEWER_FORMS, hint)


def _approvers(node: Node) -> tuple[Approver, ...]:
    """Returns them sorted and once each, so that the order of a list changes no id."""
    if not (named := set(map(read_approver, one_or_many(node)))):
        raise SettingError(node, "the list of approvers is empty", "name one, or leave the key out")
    return tuple(sorted(named, key=lambda each: (each.type, each.value)))


def _count(node: Node) -> int:
    if type(node.value) is not int or not 1 <= node.value <= _MOST_APPROVALS:
        cause = f"expected a whole number from 1 to {_MOST_APPROVALS}"
        raise SettingError(node, cause, "write how many people must approve, without quotes")
    return node.value


def _escalation(node: Node) -> Escalation:
    if node.value == REPORTING_LINE:
        return REPORTING_LINE
    hint = "an item cannot escalate to a team; a team can be an `approver`"
    return _role_or_user(node, 'role("name"), user("id") or reporting_line', hint)


def _duration(node: Node) -> int:
    if not isinstance(node.value, str) or not _DURATION.fullmatch(node.value):
        raise SettingError(node, "expected a duration", "write one number joined to s, m, h or d, as in 24h")
    if (seconds := read_duration(node.value)) > _LONGEST_SLA:
        raise SettingError(node, "an SLA is at most 366d")
    return seconds


def one_or_many(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]


def _string(pattern: str) -> dict[str, Json]:
    # An editor's \w is ASCII only, so the main blocks of other letters are added.
    return {"type": "string", "pattern": pattern.replace(r"\w", r"\w\u00aa-\u1fff\u3040-\ud7ff")}


def _strings(each: dict[str, Json], fewest: int = 0) -> dict[str, Json]:
    return {"anyOf": [each, {"type": "array", "items": each, "minItems": fewest}]}


FLAG = SettingType(_flag, {"type": "boolean"})
FOLDER = SettingType(_path, _string(r"^(?!\s*([/\\]|\.\.[/\\]|\.{0,2}[/\\]*\s*$))"))
ORDERED_PATTERNS = SettingType(_patterns, _strings(FOLDER.schema, fewest=1))
PATTERNS = SettingType(lambda node: tuple(sorted(set(_patterns(node)))), _strings(FOLDER.schema))
FIELDS = SettingType(_fields, _strings(_string(r"\S")))
OBJECT_IDS = SettingType(
    lambda node: tuple(sorted(set(map(_object_id, one_or_many(node))))),
    _strings(_string(f"^{_OBJECT_ID.pattern}$")),
)
APPROVERS = SettingType(
    _approvers, _strings(_string(rf"^\s*(?:{_APPROVER.pattern}|{_TEAM.pattern})\s*$"), fewest=1)
)
COUNT = SettingType(_count, {"type": "integer", "minimum": 1, "maximum": _MOST_APPROVALS})
ESCALATION = SettingType(
    _escalation, {"anyOf": [{"const": REPORTING_LINE}, _string(rf"^\s*{_APPROVER.pattern}\s*$")]}
)
DURATION = SettingType(_duration, _string(f"^{_DURATION.pattern}$"))
