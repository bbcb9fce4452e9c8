"""This module reads the settings file, and gives its JSON Schema."""

import json
from functools import lru_cache

from msgspec.structs import replace

from kernos_gitops.config.setting_types import SettingError, section
from kernos_gitops.config.settings import SET, ReviewTerms, SetSettings, Settings
from kernos_gitops.core.documents import Node, Source, read_yaml
from kernos_gitops.core.errors import InputError

_TOP_LEVEL = section(Settings)


@lru_cache(maxsize=4)  # Most commits share their settings, which are long where there are many sets.
def parse_settings(source: str, file: str) -> Settings:
    """Returns the settings in a text, or raises ``InputError``."""
    try:
        stated = _TOP_LEVEL.read(read_yaml(source, file))
        review = stated["review"] = ReviewTerms(**stated.get("review", {}))
        stated["sets"] = {name: _set(name, node, review) for name, node in stated.get("sets", {}).items()}
    except SettingError as error:
        problem = Source(source, file).problem(error.node.line, error.node.column, error.cause, error.hint)
        raise InputError(problem) from None
    return Settings(**stated)


def settings_schema() -> str:
    """Returns the text of the JSON Schema, for editors."""
    about = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "kernos-gitops settings"}
    return json.dumps(about | _TOP_LEVEL.schema, indent=2) + "\n"


def _set(name: str, node: Node, inherited: ReviewTerms) -> SetSettings:
    if not name.strip():
        raise SettingError(node, "a set needs a name")
    stated = SET.read(node)
    if not stated.get("policies"):
        raise SettingError(node, "a set needs `policies`", "write `policies: [policies/NAME.policy]`")
    if "review" in stated:  # A set that states only an SLA must not shed the approver of the top level.
        stated["review"] = replace(inherited, **stated["review"])
    return SetSettings(**stated)
