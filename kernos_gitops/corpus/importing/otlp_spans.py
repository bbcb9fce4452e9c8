"""This module reads spans: from OTLP's JSON, from protobuf's own, or as Python's SDK prints them."""

import base64
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

import msgspec

from kernos_gitops.core.documents import quoted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.json_values import json_values
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord, result_value, tool_call

_OPERATION = "execute_tool"
_REQUESTS = ("resourceSpans", "resourceLogs", "resourceMetrics")
"""A Collector may write all three signals to one file. Only the first has spans."""
_ERROR_CODES = (2, "STATUS_CODE_ERROR", "ERROR")
_SHAPES: dict[type, str] = {dict: "a JSON object", list: "a list", str: "text"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class TraceSpan(msgspec.Struct, gc=False):
    """A span keeps its ids and times as they were written, because only a join needs them."""

    place: LogPlace
    name: str
    attributes: dict[str, Json]
    resource: dict[str, Json]
    status: dict[str, Json]
    written_ids: tuple[Json, Json, Json]
    written_times: tuple[Json, Json]

    def record(self) -> LogRecord | None:
        """Returns the span's tool call, or None if it is another kind of span."""
        operation, _, in_name = self.name.partition(" ")
        attribute = self.attributes.get
        if (attribute("gen_ai.operation.name") or operation) != _OPERATION:
            return None
        arguments = attribute("gen_ai.tool.call.arguments")
        tool = attribute("gen_ai.tool.name") or (in_name if operation == _OPERATION else None)
        record = tool_call(self.place, tool, arguments)
        if arguments is None:
            record.values["args"] = None
        record.values["attributes"], record.values["resource"] = self.attributes, self.resource
        return record

    def result(self) -> Json:
        """Returns what the tool answered. A call that failed has, as a rule, only the text of its error."""
        result, status = self.attributes.get("gen_ai.tool.call.result"), self.status.get
        if result is None and status("code", status("status_code")) in _ERROR_CODES:
            return status("message") or status("description") or self.attributes.get("error.type")
        return result_value(result)

    def ids(self) -> tuple[str, str, str | None]:
        """Returns the ids of the trace, the span and its parent, in lower-case hex."""
        trace, own, parent = self.written_ids
        parent = self._hex(parent, 8, "parent's id") if parent else None
        return self._hex(trace, 16, "trace id"), self._hex(own, 8, "id"), parent

    def times(self) -> tuple[int, int]:
        """Returns the start and the end in nanoseconds. A clock that was set back cannot swap the two."""
        start, end = map(self._nanoseconds, self.written_times, ("start", "end"))
        return start, max(start, end)

    def _hex(self, written: Json, size: int, what: str) -> str:
        with suppress(ValueError, TypeError):
            is_hex = len(written) >= 2 * size
            data = bytes.fromhex(written[-2 * size :]) if is_hex else base64.b64decode(written, validate=True)
            if len(data) == size and written[: -2 * size] in ("", "0x"):
                return data.hex()
        raise self.place.error(f"the span's {what} is missing, or is not {size} bytes in hex or base64")

    def _nanoseconds(self, written: Json, what: str) -> int:
        with suppress(ValueError, TypeError):
            if type(written) is str and "T" in written:
                written = (datetime.fromisoformat(written) - _EPOCH) // timedelta(microseconds=1) * 1000
            if 0 < int(written) < 1 << 63:
                return int(written)
        raise self.place.error(f"the span has no valid {what} time, so it is not known what came before it")


class _BadShape(Exception):
    """Its argument is the cause."""


def spans_of(log: LogFile) -> Iterator[TraceSpan]:
    """Yields every span of a file, in the file's order."""
    for place, value in json_values(log):
        try:
            if type(value) is dict and "context" in value and "start_time" in value:
                yield _printed_span(place, value)
            elif value == {} or _is_request(value):
                yield from _request_spans(place, value)
            else:
                hint = "write the traces with an OTLP JSON file exporter, or the Collector's file exporter"
                raise place.error("this is neither a request with `resourceSpans` nor a printed span", hint)
        except _BadShape as error:
            raise place.error(*error.args) from None


def _is_request(value: Json) -> bool:
    return type(value) is dict and any(key in value or _snake_case(key) in value for key in _REQUESTS)


def _printed_span(place: LogPlace, span: dict[str, Json]) -> TraceSpan:
    context = _member(span, "context", dict)
    return TraceSpan(
        place,
        _member(span, "name", str),
        _member(span, "attributes", dict),
        _member(_member(span, "resource", dict), "attributes", dict),
        _member(span, "status", dict),
        (context.get("trace_id"), context.get("span_id"), span.get("parent_id")),
        (span["start_time"], span.get("end_time")),
    )


def _request_spans(place: LogPlace, request: dict[str, Json]) -> Iterator[TraceSpan]:
    numbers = count(1)
    for group in _objects(request, "resourceSpans"):
        resource = _pairs(_member(group, "resource", dict), "attributes")
        # Scopes had the second name before OTLP 0.15.
        for scope in _objects(group, "scopeSpans") or _objects(group, "instrumentationLibrarySpans"):
            for span in _objects(scope, "spans"):
                here = place.at("span", next(numbers))
                try:
                    yield TraceSpan(
                        here,
                        _member(span, "name", str),
                        _pairs(span, "attributes"),
                        resource,
                        _member(span, "status", dict),
                        (_get(span, "traceId"), _get(span, "spanId"), _get(span, "parentSpanId")),
                        (_get(span, "startTimeUnixNano"), _get(span, "endTimeUnixNano")),
                    )
                except _BadShape as error:
                    raise here.error(*error.args) from None


def _pairs(parent: dict[str, Json], key: str) -> dict[str, Json]:
    """Returns a list of OTLP's keys and values as a plain object."""
    pairs = {}
    for pair in _objects(parent, key):
        name = _member(pair, "key", str)
        try:
            pairs[name] = _plain(pair.get("value"))
        except (ValueError, OverflowError, RecursionError):
            raise _BadShape(f"the value of {quoted(name)} is not one of OTLP's typed values") from None
    return pairs


def _plain(typed: Json) -> Json:
    """Returns what an ``AnyValue`` holds. Bytes stay in base64, and NaN and infinity stay text."""
    if typed is None or typed == {}:
        return None
    if type(typed) is not dict or len(typed) > 1:
        raise ValueError
    [(kind, value)] = typed.items()
    match _snake_case(kind), value:
        case ("string_value" | "bytes_value", str()) | ("bool_value", bool()):
            return value
        case "int_value", int() | str():
            return int(value)
        case "double_value", float() | int() | str():
            return float(value) if math.isfinite(float(value)) else value
        case "array_value", dict():
            return [_plain(each) for each in _member(value, "values", list)]
        case "kvlist_value", dict():
            return _pairs(value, "values")
    raise ValueError


def _objects(parent: dict[str, Json], key: str) -> list[dict[str, Json]]:
    found: list[Json] = _member(parent, key, list)
    for each in found:
        if type(each) is not dict:
            raise _BadShape(f"each entry of `{key}` must be a JSON object")
    return found


def _member(parent: dict[str, Json], key: str, shape: type) -> Json:
    """Returns a member that has this shape. Protobuf leaves out one that is empty."""
    value = _get(parent, key)
    if type(value) is shape:
        return value
    if value is None:
        return shape()
    raise _BadShape(f"`{key}` must be {_SHAPES[shape]}")


def _get(parent: dict[str, Json], key: str) -> Json:
    return parent[key] if key in parent else parent.get(_snake_case(key))


@cache
def _snake_case(key: str) -> str:
    return re.sub("([A-Z])", r"_\1", key).lower()
