"""This module gathers what is wrong with a document, so that all of it is reported at once."""

from collections.abc import Iterable

from kernos_gitops.core.documents.nodes import ODD_SPACE, Node, Source, quoted
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.integers import to_digits

COMMA_HINT = "inside { }, a comma ends a value: quote text that holds one, and write numbers without"
_MOST_PROBLEMS = 200
_KINDS = {bool: "a boolean", float: "a decimal number", list: "a list", dict: "a mapping"}


class ProblemCollector:
    """Collects the problems of one file. A value that its reader refused gets no second complaint."""

    def __init__(self, source: Source, problems: Iterable[Problem] = ()) -> None:
        self.source, self._problems = source, list(problems)

    def refused(self, node: Node) -> bool:
        return isinstance(node.value, str) and (node.line, node.column) in self.source.refused

    def add(self, node: Node, cause: str, hint: str | None = None) -> None:
        if ODD_SPACE.search(self.source.written_at(node)):
            hint = "; ".join(filter(None, ["this line holds a no-break space, so use a plain one", hint]))
        if not self.refused(node):
            self.keep(self.source.problem(node.line, node.column, cause, hint))

    def keep(self, problem: Problem) -> None:
        if len(self._problems) >= _MOST_PROBLEMS:
            stop = Problem(f"checking stopped after {_MOST_PROBLEMS} errors", self.source.file)
            raise InputError(*self._in_order(), stop)
        self._problems.append(problem)

    def raise_any(self) -> None:
        """Raises ``InputError`` if there is any problem."""
        if self._problems:
            raise InputError(*self._in_order())

    def _in_order(self) -> list[Problem]:
        """Returns each problem once, though an alias may have brought it up again."""
        return sorted(dict.fromkeys(self._problems), key=lambda each: (each.line or 0, each.column or 0))


def kind_of(node: Node) -> str:
    """Describes what was written, for a message that asks for something else."""
    value = node.value
    if value is None:
        return "null or empty"
    if isinstance(value, str):
        return f"the string {quoted(value)}"
    if type(value) is int:
        return f"the integer {quoted(to_digits(value))}"
    return _KINDS[type(value)]
