"""This module finds mistakes in the directory's reporting lines, and in the approvers of the settings."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from kernos_gitops.config.directory import Directory, absent_approver
from kernos_gitops.config.setting_types import one_or_many, read_approver
from kernos_gitops.config.settings import DIRECTIONS, ReviewTerms, Settings
from kernos_gitops.config.side import GuaranteesFile
from kernos_gitops.core import limits
from kernos_gitops.core.approvers import REPORTING_LINE, Approver
from kernos_gitops.core.documents import Node, Source, read_yaml
from kernos_gitops.core.files import File
from kernos_gitops.core.spelling import Speller
from kernos_gitops.core.text import counted
from kernos_gitops.languages.advisor import Finding
from kernos_gitops.languages.rules.diagnostics import problem_at

_LONGEST_CYCLE_SHOWN = 6
_STRING_OR_BRACKET = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[][{}]')


def directory_findings(directory: Directory, file: File) -> Iterator[Finding]:
    """Yields each reporting cycle, at its first user, and each unknown manager, where it is first named."""
    source = file.text(limits.DIRECTORY_BYTES)
    spans = cache(lambda: dict(_spans(source)))  # most directories have no finding, and need none
    for cycle in _cycles(directory):
        shown = cycle if len(cycle) <= _LONGEST_CYCLE_SHOWN else [*cycle[:_LONGEST_CYCLE_SHOWN], "..."]
        cause = f"the reporting line is a cycle: {' -> '.join([*shown, cycle[0]])}"
        hint = "give whoever is at the top a `manager` of null"
        yield Finding("reporting-cycle", problem_at(source, file.path, spans()[cycle[0], "id"], cause, hint))
    speller = Speller(directory.users)
    reports = {person.manager: user for user, person in reversed(directory.users.items())}
    for manager, user in reports.items():
        if manager and manager not in directory.users:
            meant = speller.meant(manager)
            hint = f"did you mean `{meant}`?" if meant else "add the manager, to whom approvals escalate"
            cause = f"the directory has no user `{manager}`, who manages `{user}`"
            problem = problem_at(source, file.path, spans()[user, "manager"], cause, hint)
            yield Finding("unknown-manager", problem, "warning" if meant else "note")


def _spans(source: str) -> Iterator[tuple[tuple[str, str], tuple[int, int]]]:
    """Yields where each user's ``id`` and ``manager`` are written in a valid directory.

    ``read_json`` would refuse the floats and the depth that a directory may have in keys that we do not read.
    """
    keys: list[str] = []  # the latest key of each object or array that is open
    for token in _STRING_OR_BRACKET.finditer(source):
        string, colon = token.groups()
        if not string:
            keys = [*keys, ""] if token[0] in "[{" else keys[:-1]
        elif colon:
            keys[-1] = json.loads(string)
        match keys:
            case ["users", user] if colon:
                yield (user, "id"), token.span(1)
            case ["users", user, "manager"] if string and not colon:
                yield (user, "manager"), token.span(1)


def _cycles(directory: Directory) -> Iterator[list[str]]:
    seen: set[str] = set()
    for start in directory.users:
        line: list[str] = []
        user: str | None = start
        while user is not None and user in directory.users and user not in seen:
            seen.add(user)
            line.append(user)
            user = directory.users[user].manager
        if user is not None and user in line:
            yield line[line.index(user) :]


def settings_findings(settings: Settings, file: File, directory: Directory) -> Iterator[Finding]:
    """Yields each approver in the settings for whom the directory has nobody, or too few, to review."""
    source = Source(file.text(limits.DOCUMENT_BYTES), file.path)
    root = read_yaml(source.text, file.path)
    sets = _children(_children(root).get("sets"))
    for owner, terms in [(root, settings.review), *((sets[n], s.review) for n, s in settings.sets.items())]:
        if terms and (review := _children(owner).get("review")):
            yield from _review_findings(review, terms, source, directory)
            yield from (
                Finding("weak-loosening", source.underlined(*each)) for each in _outdone(review, terms)
            )


def guarantees_findings(file: GuaranteesFile, directory: Directory) -> Iterator[Finding]:
    """Yields the same for the ``review`` of a file of guarantees that can be read."""
    source = Source(file.file.text(limits.DOCUMENT_BYTES), file.file.path)
    # An example's decimals are all that the reader can object to by now.
    if review := _children(read_yaml(source.text, source.file, problems=[])).get("review"):
        yield from (
            found for terms in file.review for found in _review_findings(review, terms, source, directory)
        )


def _review_findings(
    review: Node, terms: ReviewTerms, source: Source, directory: Directory
) -> Iterator[Finding]:
    for node, cause, hint in (*_absent(review, directory), *_too_few(review, terms, directory)):
        yield Finding("unknown-approver", source.underlined(node, cause, hint))


def _outdone(review: Node, terms: ReviewTerms) -> Iterator[tuple[Node, str, str]]:
    """Yields each stated count for a direction that is above the count for a loosening."""
    loosens = terms.for_direction("loosens").approvals
    for direction in DIRECTIONS:
        node = _children(_children(review).get(direction)).get("approvals")
        if node and terms.for_direction(direction).approvals > loosens:
            cause = f"it takes only {counted(loosens, 'approval')}, as for a loosening, to lower this count"
            yield node, cause, "ask at least as many under `loosens`"


def _absent(review: Node, directory: Directory) -> Iterator[tuple[Node, str, str]]:
    """Yields each role or user under a ``review`` key that stands for nobody. Only the forge knows teams."""
    stated = _children(review)
    parts = [stated, *(_children(stated.get(direction)) for direction in DIRECTIONS)]
    values = [part[key] for part in parts for key in ("approver", "escalate_to") if key in part]
    for node in (each for value in values for each in one_or_many(value) if each.value != REPORTING_LINE):
        who = read_approver(node)
        if who.type != "team" and (cause_and_hint := _cannot_review(who, directory)):
            yield node, *cause_and_hint


def _too_few(review: Node, terms: ReviewTerms, directory: Directory) -> Iterator[tuple[Node, str, str]]:
    """Yields, once, each stated key through which more people must approve than the directory has."""
    stated, found = _children(review), {}
    for direction in DIRECTIONS:
        own, part = terms.for_direction(direction), _children(stated.get(direction))
        logins = directory.logins(*own.approvers)
        if 0 < len(logins) < own.approvals and all(who.type != "team" for who in own.approvers):
            nodes = (each[key] for each in (part, stated) for key in ("approvals", "approver") if key in each)
            if node := next(nodes, None):
                cause = (
                    f"{own.approvals} people must approve, but the directory has only {len(logins)} who may"
                )
                found[node.line, node.column] = node, cause, "name more approvers, or admins must fill in"
    yield from found.values()


def _cannot_review(who: Approver, directory: Directory) -> tuple[str, str] | None:
    if directory.logins(who):
        return None
    cause = f"the directory gives the {who.type} `{who.value}` no `github` login to review with"
    return absent_approver(who, directory) or (cause, 'add "github": "LOGIN" to the user')


def _children(node: Node | None) -> dict[str, Node]:
    value: Any = node and node.value
    return value or {}
