"""This module says who holds which role, who manages whom, and where an overdue approval goes."""

import json

import msgspec

from kernos_gitops.core.approvers import ADMIN, REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.text import nearest
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import json_hint


class Person(msgspec.Struct, frozen=True):
    role: str | None = None
    manager: str | None = None
    github: str | None = None


class Directory(msgspec.Struct, frozen=True):
    users: dict[str, Person] = {}

    def members(self, approver: Approver) -> list[str]:
        """Returns the ids of the users whom an approver stands for. Only the forge knows a team's members."""
        if approver.type == "team":
            return []
        if approver.type == "user":
            return [approver.value] if approver.value in self.users else []
        return [user for user, person in self.users.items() if person.role == approver.value]

    def logins(self, *approvers: Approver) -> frozenset[str]:
        """Returns the forge logins of the users whom any of these stands for, in lower case."""
        users = (user for approver in approvers for user in self.members(approver))
        return frozenset(login for user in users if (login := self.users[user].github))

    def escalation(self, approver: Approver, target: Escalation) -> Approver:
        """Returns who decides once an approval is overdue."""
        if isinstance(target, Approver):
            return target
        person = self.users.get(approver.value) if approver.type == "user" else None
        return Approver("user", person.manager) if person and person.manager else ADMIN

    def resolve(self, result: dict[str, Json]) -> dict[str, Json]:
        """Returns a decision's JSON with ``escalates_to`` added, if its language has escalations."""
        if "escalate_to" not in result:
            return result
        if (target := result["escalate_to"]) == REPORTING_LINE:
            target = self.escalation(Approver(**result["approver"]), REPORTING_LINE).as_json()
        return result | {"escalates_to": target}


def parse_directory(source: str, file: str) -> Directory:
    """Returns the directory in a text. Unknown keys are allowed, because the kernel shares this file."""

    def without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        mapping: dict[str, Json] = {}
        for key, value in pairs:
            if key in mapping:
                raise InputError.at(file, f"the key {key!r} is repeated", hint="keep one of them")
            mapping[key] = value
        return mapping

    try:
        document = json.loads(source, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}" if source.strip() else "the file is empty"
        hint = json_hint(source.split("\n")[error.lineno - 1])
        raise InputError(Problem(cause, file, error.lineno, error.colno, hint)) from None
    except (RecursionError, ValueError):
        cause = "the JSON is nested too deeply, or holds a number that is too long"
        raise InputError.at(file, cause) from None
    users = document.get("users") if isinstance(document, dict) else None
    if not isinstance(users, dict):
        shape = '{"users": {"u-1": {"role": "finance_admin", "manager": "u-2", "github": "login"}}}'
        raise InputError.at(file, 'a directory is an object with an object "users"', hint=f"write {shape}")
    return Directory({user: _person(user, entry, file) for user, entry in users.items()})


def _person(user: str, entry: Json, file: str) -> Person:
    try:
        person = msgspec.convert(entry, Person)
        msgspec.json.encode([user, person])  # refuses half of a surrogate pair, which no report could hold
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError.at(file, f"user {user!r}: {error}") from None
    login = (person.github or "").strip().removeprefix("@").lower()
    return msgspec.structs.replace(person, github=login or None)


def absent_approver(approver: Approver, directory: Directory) -> tuple[str, str] | None:
    """Returns the cause and a hint, if the approver stands for nobody."""
    if directory.members(approver):
        return None
    if approver.type == "user":
        cause, cure = f"the directory has no user `{approver.value}`", "add the user to the directory"
        known = set(directory.users)
    else:
        cause = f"nobody in the directory holds the role `{approver.value}`"
        cure = "give the role to a user in the directory"
        known = {person.role for person in directory.users.values() if person.role}
    meant = nearest(approver.value, known)
    return cause, f"did you mean `{meant}`?" if meant else cure
