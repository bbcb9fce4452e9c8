"""This module reads the tool calls of OpenTelemetry traces."""

from collections.abc import Iterator, Sequence

from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.otlp_joins import joined_records
from kernos_gitops.corpus.importing.otlp_spans import spans_of
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogRecord
from kernos_gitops.corpus.importing.repeats import RepeatedCalls

KEYS = ("tool", "args", "results", "lookups", "conversation", "attributes", "resource")
"""A map's paths start with one of these."""


def records(logs: Sequence[LogFile], plan: ImportPlan) -> Iterator[LogRecord]:
    spans = (span for log in logs for span in spans_of(log))
    reads = plan.field_map.reads() if plan.field_map else ()
    if plan.earlier.tools or any(keys[0] == "conversation" for keys in reads):
        calls = joined_records(spans, plan.earlier)
    else:
        calls = ((span, record) for span in spans if (record := span.record()))
    repeated = RepeatedCalls()
    for span, record in calls:
        record.is_repeat = repeated.is_in_trace(span.written_ids, (record.tool, record.values["args"]))
        yield record
