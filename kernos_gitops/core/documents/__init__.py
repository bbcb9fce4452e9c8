"""Strict reading of YAML and JSON, with the position of every value."""

from kernos_gitops.core.documents.json_reader import JsonReader
from kernos_gitops.core.documents.nodes import Node, Source, quoted
from kernos_gitops.core.errors import Problem

__all__ = ["Node", "Source", "quoted", "read_json", "read_yaml"]


def read_yaml(source: str, file: str, problems: list[Problem] | None = None) -> Node:
    """The one document of a file; an empty one is a node of None. Raises ``InputError``.

    Given ``problems``, what can be read past (a float, a repeated key) is appended there, not raised, so that
    the caller can report it with its own findings. A refused value then stands in the tree as its text.
    """
    from kernos_gitops.core.documents.yaml_reader import YamlReader

    return YamlReader(source, file).read(problems)


def read_json(source: str, file: str, problems: list[Problem] | None = None) -> Node:
    """As ``read_yaml``."""
    return JsonReader(source, file).read(problems)
