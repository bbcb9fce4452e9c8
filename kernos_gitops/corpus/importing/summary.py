"""This module keeps the counts of an import, and puts them in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from kernos_gitops.core.documents import quoted
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import clip, counted, nearest
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus.importing.earlier import EarlierResults
from kernos_gitops.corpus.importing.maps import FieldMap, MappedField
from kernos_gitops.corpus.importing.records import LogPlace

MOST_NAMES = 10_000
"""No more kinds or tools than this are told apart, so that a column of ids cannot fill the memory."""
SHOWN_FAULTS = 10
_SHOWN_KINDS = 30


@dataclass
class _OddRows:
    count: int = 0
    first: LogPlace | None = None

    def add(self, place: LogPlace) -> None:
        self.count, self.first = self.count + 1, self.first or place

    def warning(self, cause: str, hint: str | None = None) -> Iterator[Problem]:
        if self.first:
            more = f" (and {self.count - 1:,} more like it)" if self.count > 1 else ""
            yield self.first.problem(cause + more, hint)


@dataclass
class ImportSummary:
    cases: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    without_kind: int = 0
    files: set[str] = field(default_factory=set)
    """These are the files that had a record."""
    tools: set[str] = field(default_factory=set)
    filtered: int = 0
    """This many records were left out by the map's ``where``."""
    sought: Counter[MappedField] = field(default_factory=Counter)
    found: Counter[MappedField] = field(default_factory=Counter)
    filled: set[MappedField] = field(default_factory=set)
    """These fields had a value other than 0 or an empty one."""
    where_found: set[FieldPath] = field(default_factory=set)
    repeats: int = 0
    doubtful: _OddRows = field(default_factory=_OddRows)
    titles: _OddRows = field(default_factory=_OddRows)
    unrecorded_arguments: int = 0
    bad_arguments: int = 0
    first_bad_arguments: list[Problem] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        """Yields the counts by kind, then those of the fields that only some cases have."""
        width = len(f"{self.cases:,}") + 2
        shown = sorted(self.kinds.items(), key=lambda each: (-each[1], each[0]))[:_SHOWN_KINDS]
        others = self.cases - self.without_kind - sum(count for _, count in shown)
        for words, count in [*shown, ("(of other kinds)", others), ("(without a kind)", self.without_kind)]:
            if count:
                yield f"{count:>{width},}  {clip(words, 100)}"
        if self.repeats:
            yield f"Left out {counted(self.repeats, 'repeat')} of a call that the log had recorded already."
        if self.filtered:
            yield f"The map's `where` left out {counted(self.filtered, 'record')}."
        partly = sorted((f for f in self.sought if 0 < self.found[f] < self.sought[f]), key=lambda f: f.line)
        if partly:
            yield "Some cases lack a field:"
        for each in partly:
            yield f"  {each.dotted} is in {self.found[each]:,} of {self.sought[each]:,}"

    def map_warnings(self, field_map: FieldMap, earlier: EarlierResults) -> Iterator[Problem]:
        """Yields what the map names and the logs never had, and joins that took the wrong result."""
        named = [*field_map.tool_lines.items(), *((e.tool, e.line) for e in field_map.lookups.values())]
        for tool, line in named:
            if tool not in self.tools:
                yield field_map.problem(line, f"the tool {quoted(tool)} was never called", self._meant(tool))
        for each in field_map.all_fields:
            if each.path and self.sought[each] and not self.found[each]:
                tools = (keys[1] for keys in each.path.reads if keys[0] == "results" and len(keys) > 1)
                hint = next(filter(None, (self._meant(t) for t in tools if t not in self.tools)), None)
                cause = f"{quoted(each.dotted)} was never found: no record has {quoted(each.origin)}"
                yield field_map.problem(each.line, cause, hint)
            elif each.path and not each.path.keys and self.found[each] and each not in self.filled:
                cause = f"{quoted(each.dotted)} is 0 or empty in every case"
                yield field_map.problem(each.line, cause, "a sum or a list of a misspelt key gives that")
        yield from self.where_warnings(field_map)
        yield from self.titles.warning("this row was left out, as the title of the header below it")
        hint = "it became a case; if it is no action, delete it or leave it out with the map's `where`"
        yield from self.doubtful.warning("this row looks like a total, a title or a header", hint)
        for (tool, earlier_tool, argument), count in sorted(earlier.mismatches.items()):
            cause = (
                f"for {counted(count, 'call')} of {quoted(tool)}, the latest result of "
                f"{quoted(earlier_tool)} is about another {quoted(argument)}"
            )
            hint = f"to get the one that matches, use a lookup: {{tool: {earlier_tool}, by: {argument}}}"
            yield Problem(cause, field_map.file, hint=hint)

    def where_warnings(self, field_map: FieldMap) -> Iterator[Problem]:
        for keys in dict.fromkeys(field_map.where.reads if field_map.where else ()):
            if keys not in self.where_found:
                cause = f"`where` reads {quoted('.'.join(keys))}, which no record has"
                yield Problem(cause, field_map.file, hint="if that is meant as text, put it in single quotes")

    def _meant(self, tool: str) -> str | None:
        meant = nearest(tool, self.tools)
        return meant and f"did you mean {quoted(meant)}?"
