"""This module gives the guarantor of each language, and loads only the one that is asked for."""

from kernos_gitops.languages.guarantor import Guarantor
from kernos_gitops.languages.interface import Language


def guarantor_of(language: Language) -> Guarantor:
    if language.name == "constraints":
        from kernos_gitops.languages.constraints.guarantees import CONSTRAINT_GUARANTOR

        return CONSTRAINT_GUARANTOR
    assert language.name == "rules"
    from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR

    return RULE_GUARANTOR
