"""This module reads released versions as a kernel sees them."""

from dataclasses import dataclass

from kernos_gitops.core import limits
from kernos_gitops.git.versions import Versions
from kernos_gitops.languages.registry import language_of
from kernos_gitops.languages.rules.language import RULES


@dataclass(frozen=True)
class ReleasedRules:
    """This is one released version of a rule policy."""

    file: str
    source: str
    """The text has no byte-order mark, which the kernel refuses. It is empty for a deleted policy."""
    deleted: bool


def released(versions: Versions, name: str, number: int) -> ReleasedRules | None:
    """Returns the version as a kernel would get it, or None if no version up to this one is a rule policy.

    To a kernel, rules that gave way to constraints of the same name are deleted: it must not go on with them.
    """
    for earlier in reversed([each for each in versions.numbers[name] if each <= number]):
        file = versions.file(name, earlier)
        if file and language_of(file.path) is RULES:
            deleted = earlier != number
            return ReleasedRules(file.path, "" if deleted else file.text(limits.TEXT_BYTES), deleted)
    return None
