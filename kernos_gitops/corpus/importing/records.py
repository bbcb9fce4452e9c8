"""This module describes what every source makes of a log: records, each with its place."""

from typing import Literal

import msgspec

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.values import Json


class LogPlace(msgspec.Struct, frozen=True, gc=False):
    """This says where something is in a log. Every number counts from 1."""

    file: str
    line: int
    entry: int | None = None
    """In a JSON array this is the entry's number, since a whole array may be on one line."""
    part_name: str | None = None
    part: int | None = None
    """These two name a part of the line or entry, such as message 12."""

    def at(self, part_name: str, part: int) -> "LogPlace":
        return LogPlace(self.file, self.line, self.entry, part_name, part)

    def problem(self, cause: str, hint: str | None = None) -> Problem:
        parts = [("entry", self.entry), (self.part_name, self.part)]
        within = ", ".join(f"{name} {number}" for name, number in parts if number)
        return Problem(f"{within}: {cause}" if within else cause, self.file, self.line, hint=hint)

    def error(self, cause: str, hint: str | None = None) -> InputError:
        return InputError(self.problem(cause, hint))


class LogRecord(msgspec.Struct, gc=False):
    """A record is a tool call or a row of an export. It becomes one case."""

    place: LogPlace
    values: dict[str, Json]
    """A map's paths read these. Those of a tool call hold at least ``tool`` and ``args``.

    ``args`` is None if the log does not record the call's arguments.
    """
    tool: str | None = None
    """It is None for a row."""
    bad_arguments: str | None = None
    """It says what is wrong with arguments that are no JSON object, in words that follow "the arguments"."""
    is_repeat: bool = False
    """It is true for a call that an earlier record stands for already."""
    looks_like: Literal["title", "total", "no action"] | None = None
    """It is set for a row that is a further header's title, that is surely a total, or that is in doubt."""


def tool_call(place: LogPlace, tool: Json, arguments: Json) -> LogRecord:
    """Returns the record of a call whose arguments are an object, or the JSON text of one.

    No arguments at all, or empty text, are what models send to a tool that takes none.
    """
    if type(tool) is not str or not tool:
        raise place.error("the tool call has no name")
    fault = None
    if type(arguments) is str:
        try:
            arguments = msgspec.json.decode(arguments) if arguments.strip() else None
        except (msgspec.DecodeError, RecursionError) as error:
            fault = "are cut off" if "truncated" in str(error) else "are not JSON"
    if type(arguments) is not dict:
        fault = fault or (None if arguments is None else "are not a JSON object")
        arguments = {}
    return LogRecord(place, {"tool": tool, "args": arguments}, tool, fault)


def result_value(result: Json) -> Json:
    """Returns what a tool answered: the value of JSON text, or else the answer as it is."""
    if type(result) is str:
        try:
            return msgspec.json.decode(result)
        except (msgspec.DecodeError, RecursionError):
            pass
    return result
