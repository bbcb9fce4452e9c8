"""The text of the settings file to ``Settings``."""

import posixpath
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from kernos_gitops.config.settings import ReviewTerms, SetSettings, Settings
from kernos_gitops.core.approvers import REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.documents import Node, Source, read_yaml
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.rules.literals import read_duration

_APPROVER = re.compile(r"""(role|user)\s*\(\s*(?:"([^"]+)"|'([^']+)'|([\w.@-]+))\s*\)""")
_DURATION = re.compile(r"[0-9]+(\.[0-9]+)?[smhd]")
_LONGEST_SLA = 366 * 86400


@lru_cache(maxsize=4)
def parse_settings(source: str, file: str) -> Settings:
    """Cached, because most commits share their settings, which are long where there are many sets."""
    return _Reader(source, file).settings(read_yaml(source, file))


class _Reader(Source):
    def settings(self, node: Node) -> Settings:
        found = self._keys(
            node,
            policies=self._folder,
            corpora=self._folder,
            review=partial(self._review, inherited=ReviewTerms()),
            prove=self._flag,
            show=self._fields,
            self_review=self._flag,
            sets=self._mapping,
        )
        review = found.get("review", ReviewTerms())
        found["sets"] = {name: self._set(name, each, review) for name, each in found.get("sets", {}).items()}
        return Settings(**found)

    def _set(self, name: str, node: Node, review: ReviewTerms) -> SetSettings:
        if not name.strip():
            raise self._error(node, "a set needs a name")
        found = self._keys(
            node,
            policies=self._patterns,
            corpora=lambda patterns: tuple(sorted(set(self._patterns(patterns)))),
            # A set that states only an SLA must not shed the approver of the top level.
            review=partial(self._review, inherited=review),
            prove=self._flag,
            show=self._fields,
        )
        if not found.get("policies"):
            raise self._error(node, "a set needs `policies`", "write `policies: [policies/NAME.policy]`")
        return SetSettings(**found)

    def _review(self, node: Node, inherited: ReviewTerms) -> ReviewTerms:
        found = self._keys(node, approver=self._approver, sla=self._duration, escalate_to=self._escalation)
        return replace(inherited, **{"sla_seconds" if key == "sla" else key: v for key, v in found.items()})

    def _keys(self, node: Node, **readers: Callable[[Node], Any]) -> dict[str, Any]:
        found = {}
        for key, value in self._mapping(node).items():
            if key not in readers:
                meant = nearest(key.lower(), readers)
                hint = f"did you mean `{meant}`?" if meant else f"the keys here are {listed(list(readers))}"
                raise InputError(self.problem(value.key_line, value.key_column, f"unknown key `{key}`", hint))
            found[key] = readers[key](value)
        return found

    def _mapping(self, node: Node) -> dict[str, Node]:
        if node.value is not None and not isinstance(node.value, dict):
            raise self._error(node, "expected keys with values", "write `key: value`, with a space")
        return node.value or {}

    def _flag(self, node: Node) -> bool:
        if not isinstance(node.value, bool):
            raise self._error(node, "expected true or false")
        return node.value

    def _text(self, node: Node, what: str) -> str:
        if not isinstance(node.value, str) or not node.value.strip():
            raise self._error(node, f"expected {what}")
        return node.value.strip()

    def _path(self, node: Node, what: str) -> str:
        path = posixpath.normpath(self._text(node, what).replace("\\", "/"))
        if path.partition("/")[0] in ("", ".", ".."):
            raise self._error(
                node, f"expected {what} inside the repository", "start from its top: policies/..."
            )
        return path

    def _folder(self, node: Node) -> str:
        return self._path(node, "a folder")

    def _patterns(self, node: Node) -> tuple[str, ...]:
        return tuple(self._path(each, "a path or pattern") for each in _one_or_many(node))

    def _fields(self, node: Node) -> tuple[FieldPath, ...]:
        names = {self._text(each, "a field, such as action.summary") for each in _one_or_many(node)}
        return tuple(tuple(name.split(".")) for name in sorted(names))

    def _approver(self, node: Node, what: str = 'role("name") or user("id")') -> Approver:
        found = _APPROVER.fullmatch(self._text(node, what))
        if not found:
            raise self._error(node, f"expected {what}", "use straight quotes")
        return Approver("role" if found[1] == "role" else "user", found[2] or found[3] or found[4])

    def _escalation(self, node: Node) -> Escalation:
        if node.value == REPORTING_LINE:
            return REPORTING_LINE
        return self._approver(node, 'role("name"), user("id") or reporting_line')

    def _duration(self, node: Node) -> int:
        if not isinstance(node.value, str) or not _DURATION.fullmatch(node.value):
            raise self._error(
                node, "expected a duration", "write one number joined to s, m, h or d, as in 24h"
            )
        if (seconds := read_duration(node.value)) > _LONGEST_SLA:
            raise self._error(node, "an SLA is at most 366d")
        return seconds

    def _error(self, node: Node, cause: str, hint: str | None = None) -> InputError:
        return InputError(self.problem(node.line, node.column, cause, hint))


def _one_or_many(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]
