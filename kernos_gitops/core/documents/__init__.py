"""This package reads YAML and JSON strictly, and keeps the position of every value."""

from kernos_gitops.core.documents.json_reader import JsonReader
from kernos_gitops.core.documents.nodes import Node, Source, quoted
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.values import FieldPath

__all__ = ["Node", "Source", "quoted", "read_json", "read_yaml"]


def read_yaml(
    source: str, file: str, problems: list[Problem] | None = None, decimals_under: FieldPath | None = None
) -> Node:
    """Returns the one document of a file, or raises ``InputError``. An empty one is a node of None.

    Given ``problems``, what can be read past (a float, a repeated key) is appended there, not raised, so that
    the caller can report it with its own findings. A refused value then stands in the tree as its text.
    Numbers such as ``999.5`` are read only below the keys of ``decimals_under``, which passes through lists.
    """
    from kernos_gitops.core.documents.yaml_reader import YamlReader  # PyYAML is slow to load.

    return YamlReader(source, file, decimals_under).read(problems)


def read_json(source: str, file: str, problems: list[Problem] | None = None) -> Node:
    """Returns the document of a JSON file, and treats ``problems`` as ``read_yaml`` does."""
    return JsonReader(source, file).read(problems)
