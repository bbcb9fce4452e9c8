"""This module writes what the runner takes back: the log, annotations, the job summary and outputs."""

import re
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, TextIO

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import printable

_TITLE = "kernos-gitops"
_ANNOTATIONS_A_LEVEL = 10
_IN_MESSAGES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTIES = _IN_MESSAGES | {ord(":"): "%3A", ord(","): "%2C"}


class ActionRunner:
    """Writes to the runner's log and files, so that no user's text becomes a workflow command."""

    def __init__(self, variables: Mapping[str, str], folder: Path, out: TextIO) -> None:
        self._variables, self._out = variables, out
        self.folder = folder
        """This folder is the run's own, and stays for the job's later steps."""
        self.outputs: dict[str, object] = {"state": "none", "versions": "[]"}

    def log(self, text: str) -> None:
        print(inert(text), file=self._out, flush=True)

    def annotate(self, level: Literal["error", "warning", "notice"], problems: Iterable[Problem]) -> None:
        """Prints the first ten problems as annotations. The runner would drop any more of one level."""
        for problem in list(problems)[:_ANNOTATIONS_A_LEVEL]:
            place = {"file": problem.file, "line": problem.line, "col": problem.column, "title": _TITLE}
            escaped = {name: inert(str(v).translate(_IN_PROPERTIES)) for name, v in place.items() if v}
            properties = ",".join(f"{name}={value}" for name, value in escaped.items())
            message = inert(problem.cause + (f"\nhint: {problem.hint}" if problem.hint else ""))
            print(f"::{level} {properties}::{message.translate(_IN_MESSAGES)}", file=self._out, flush=True)

    def warn(self, text: str) -> None:
        self.annotate("warning", [Problem(text)])

    def summarise(self, markdown: str) -> None:
        """Replaces this step's summary."""
        if path := self._variables.get("GITHUB_STEP_SUMMARY"):
            Path(path).write_text(markdown, encoding="utf-8", errors="replace")

    def write_outputs(self) -> None:
        if path := self._variables.get("GITHUB_OUTPUT"):
            with Path(path).open("a", encoding="utf-8") as file:
                file.writelines(_output(name, str(value)) for name, value in self.outputs.items())


def inert(text: str) -> str:
    """Returns the text without a runner's commands: ``::`` at a line's start, and ``##[`` anywhere."""
    lines = (printable(line).replace("##[", "## [") for line in text.split("\n"))
    return "\n".join(re.sub(r"^( *):(?=:)", r"\1: ", line) for line in lines)


def _output(name: str, value: str) -> str:
    if value.isprintable():
        return f"{name}={value}\n"
    delimiter = secrets.token_hex(16)
    return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"
