"""This module reads the tool calls of OpenTelemetry traces."""

from collections.abc import Iterator, Sequence

from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogRecord

KEYS = ("tool", "args", "results", "lookups", "conversation")
"""A map's paths start with one of these."""


def records(logs: Sequence[LogFile], plan: ImportPlan) -> Iterator[LogRecord]:
    raise NotImplementedError
