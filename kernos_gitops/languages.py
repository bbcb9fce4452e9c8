"""Which language a file is written in."""

from kernos_gitops.constraints.language import CONSTRAINTS
from kernos_gitops.language import Language, stem_of
from kernos_gitops.rules.language import RULES

LANGUAGES: tuple[Language, ...] = (RULES, CONSTRAINTS)


def language_of(file: str) -> Language | None:
    return next((each for each in LANGUAGES if stem_of(file, each.suffixes) is not None), None)
