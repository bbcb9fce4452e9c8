"""This module writes findings as text, as our JSON, and as SARIF 2.1.0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from msgspec.structs import replace

from kernos_gitops import __version__
from kernos_gitops.authoring.codes import CODES
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import counted, listed, printable
from kernos_gitops.core.values import Json
from kernos_gitops.languages.advisor import Finding
from kernos_gitops.languages.interface import Clause

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def as_lines(findings: Sequence[Finding], files: int) -> Iterator[str]:
    for finding in findings:
        problem = _one_line(finding.problem)
        cause = f"{finding.severity}: {problem.cause} [{finding.code}]"
        yield from str(replace(problem, cause=cause)).split("\n")
    counts = Counter(finding.severity for finding in findings)
    totals = [counted(counts[each], each) for each in ("error", "warning", "note") if counts[each]]
    yield f"{listed(totals) or 'No findings'} in {counted(files, 'file')}"


def as_json(findings: Sequence[Finding]) -> Json:
    return {"findings": list(map(_finding, findings))}


def as_sarif(findings: Sequence[Finding]) -> Json:
    rules = [{"id": code, "shortDescription": {"text": words}} for code, words in CODES.items()]
    driver = {"name": "kernos-gitops", "version": __version__, "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def clause_as_json(clause: Clause) -> dict[str, Json]:
    return {"label": clause.label, "file": clause.file, "line": clause.line, "text": clause.text}


def _one_line(problem: Problem) -> Problem:
    """Spells out line ends in users' words, and halves of surrogate pairs, which JSON cannot carry."""
    file, hint = (text and printable(text) for text in (problem.file, problem.hint))
    return replace(problem, cause=printable(problem.cause), file=file, hint=hint)


def _finding(finding: Finding) -> Json:
    problem = _one_line(finding.problem)
    return {
        "file": problem.file,
        "line": problem.line,
        "column": problem.column,
        "severity": finding.severity,
        "code": finding.code,
        "message": problem.cause,
        "hint": problem.hint,
    }


def _result(finding: Finding) -> Json:
    problem, file = _one_line(finding.problem), finding.problem.file
    words = problem.cause + (f"; {problem.hint}" if problem.hint else "")
    region = {"startLine": problem.line or 1}
    if problem.column:
        region |= {"startColumn": problem.column, "endColumn": problem.column + _width(problem)}
    uri = quote(file or "", errors="surrogateescape")
    place = {"artifactLocation": {"uri": f"file://{uri}" if uri.startswith("/") else uri}, "region": region}
    return {
        "ruleId": finding.code,
        "level": finding.severity,
        # A viewer takes `[words](target)` for a link, and `{0}` for a placeholder.
        "message": {"text": words.replace("](", "] (").replace("{", "{{").replace("}", "}}")},
        "locations": [{"physicalLocation": place}] if file else [],
    }


def _width(problem: Problem) -> int:
    """Returns how many columns to underline. A place of several lines is cut at the end of the first."""
    room = len((problem.excerpt or "").rstrip()) - (problem.column or 1) + 1
    return max(1, min(problem.width, room))
