"""This module makes a problem that underlines a value of a document."""

from msgspec.structs import replace

from kernos_gitops.core.documents.nodes import Node, Source
from kernos_gitops.core.errors import Problem


def underlined(source: Source, node: Node, cause: str, hint: str) -> Problem:
    """Returns a problem at a node. It underlines the whole value only if that is spelt as it reads."""
    problem = source.problem(node.line, node.column, cause, hint)
    rest, value = (problem.excerpt or "")[node.column - 1 :], node.value
    text = value if isinstance(value, str) else str(value).lower() if isinstance(value, int) else ""
    spellings = (text, f'"{text}"', f"'{text}'") if text else ()
    return replace(problem, width=next((len(each) for each in spellings if rest.startswith(each)), 1))
