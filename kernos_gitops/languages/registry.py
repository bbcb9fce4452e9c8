"""This module lists the languages, and tells which one a file is written in."""

from kernos_gitops.core.files import stem_of
from kernos_gitops.languages.constraints.language import CONSTRAINTS
from kernos_gitops.languages.interface import Language
from kernos_gitops.languages.rules.language import RULES

LANGUAGES: tuple[Language, ...] = (RULES, CONSTRAINTS)


def language_of(file: str) -> Language | None:
    return next((each for each in LANGUAGES if stem_of(file, each.suffixes) is not None), None)
