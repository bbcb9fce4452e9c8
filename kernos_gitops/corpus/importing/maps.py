"""This module describes a map: which fields a case gets, and where in a record each one comes from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.importing.paths import RecordPath


@dataclass(frozen=True, eq=False)
class MappedField:
    name: FieldPath
    line: int
    """This is its line in the map."""
    path: RecordPath | None
    """It is None for a field that always has ``value``."""
    value: Json = None
    conversion: str | None = None
    """This is what the map says under ``as``."""
    separator: str | None = None

    @property
    def dotted(self) -> str:
        return ".".join(self.name)

    @property
    def origin(self) -> str:
        """Names the column or the path that it is read from."""
        assert self.path
        return ".".join(self.path.keys) if self.path.keys else self.path.text


@dataclass(frozen=True)
class ResultLookup:
    """A lookup finds the latest earlier result of a tool that was called with certain arguments."""

    tool: str
    by: Mapping[str, RecordPath]
    """This says, for some of that tool's arguments, which value of the present call each must equal."""
    line: int


@dataclass(frozen=True)
class FieldMap:
    file: str
    fields: Sequence[MappedField]
    tools: Mapping[str, Sequence[MappedField]] = field(default_factory=dict)
    """These are all the fields for the calls of a tool that has some of its own."""
    tool_lines: Mapping[str, int] = field(default_factory=dict)
    lookups: Mapping[str, ResultLookup] = field(default_factory=dict)
    where: RecordPath | None = None

    def fields_for(self, tool: str | None) -> Sequence[MappedField]:
        return self.tools.get(tool or "", self.fields)

    @property
    def all_fields(self) -> list[MappedField]:
        return list(dict.fromkeys(each for group in (self.fields, *self.tools.values()) for each in group))

    def reads(self) -> Iterator[FieldPath]:
        """Yields the keys by which the map's paths enter a record."""
        paths = [self.where, *(each.path for each in self.all_fields)]
        for path in filter(None, [*paths, *(p for each in self.lookups.values() for p in each.by.values())]):
            yield from path.reads

    def problem(self, line: int, cause: str, hint: str | None = None) -> Problem:
        return Problem(cause, self.file, line, hint=hint)
