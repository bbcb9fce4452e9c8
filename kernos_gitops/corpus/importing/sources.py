"""This module lists what ``--from`` takes, and tells which of those fits a file."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kernos_gitops.core.documents import quoted
from kernos_gitops.corpus.importing import conversations, messages, otlp, tables
from kernos_gitops.corpus.importing.json_values import json_values
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogRecord


class LogSource(NamedTuple):
    records: Callable[[Sequence[LogFile], ImportPlan], Iterator[LogRecord]]
    call_keys: Collection[str] | None
    """These are the keys of a tool call's record. A source of rows has None, and needs a map."""
    record_name: str
    looks_like: str
    sign: str
    """This pattern finds its mark in the start of a file."""


def _json_rows(logs: Sequence[LogFile], plan: ImportPlan) -> Iterator[LogRecord]:
    for log in logs:
        for place, value in json_values(log):
            rows = plan.within.find(value, place) if plan.within else [value]
            if plan.within and type(rows) is not list:
                raise place.error(f"there is no list of rows under {quoted(plan.within.text)}")
            for number, row in enumerate(rows, start=1):
                here = place.at("row", number) if plan.within else place
                if type(row) is not dict:
                    raise here.error("a row must be a JSON object")
                yield LogRecord(here, row)


SOURCES = {
    "otlp": LogSource(
        otlp.records,
        otlp.KEYS,
        "`execute_tool` span",
        "OpenTelemetry traces",
        r'"(resource_?[sS]pans|gen_ai\.operation\.name)"|"span_id": "0x',
    ),
    "anthropic": LogSource(
        partial(conversations.records, messages.read_anthropic),
        conversations.KEYS,
        "tool call",
        "Anthropic's messages",
        r'"type"\s*:\s*"(server_|mcp_)?tool_use"',
    ),
    "openai": LogSource(
        partial(conversations.records, messages.read_openai),
        conversations.KEYS,
        "tool call",
        "OpenAI's messages",
        r'"tool_calls"\s*:\s*\[\s*\{|"function_call"(?!\s*:\s*null)|"mcp_approval_request"'
        r'|"type"\s*:\s*"(custom_tool|mcp|computer|apply_patch|code_interpreter|\w*shell|\w+_search)_call"',
    ),
    "json": LogSource(_json_rows, None, "row", "an export of JSON rows", r'\A\s*(\[\s*)?\{\s*"'),
    "csv": LogSource(tables.records, None, "row", "CSV", r"\A\s*+[^\[{](?s:.*)[,;\t]"),
}
"""A file is held against the signs in this order."""


def fit_hint(log: LogFile, source: str) -> str | None:
    """Returns a hint that names another source, if the start of a file that was read looks like that one."""
    name = _fitting_source(log.start)
    if name is None or name == source:
        return None
    with_map = "" if SOURCES[name].call_keys else ", with a map"
    return f"this looks like {SOURCES[name].looks_like}: use --from {name}{with_map}"


def _fitting_source(start: str) -> str | None:
    is_json = start.lstrip()[:1] in ("[", "{")
    names = (name for name in SOURCES if is_json or name == "csv")
    found = next((name for name in names if re.search(SOURCES[name].sign, start)), None)
    if found == "json" and re.search(r'"role"\s*:\s*"(user|assistant|system)"', start):
        return None  # Before their first tool call, both makers' messages look the same.
    # JSON after a comment or a time stamp is no CSV. In a cell of CSV, its quotes would be doubled.
    return None if found == "csv" and re.search(r'\{\s*"[^"\n]+"\s*:', start) else found
