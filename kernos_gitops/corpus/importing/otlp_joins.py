"""This module gives each tool call of a trace its conversation, and the results that came before it.

A span is written when it ends, so a parent follows its children, perhaps in another file. All spans therefore
go to a temporary database before the first record is made.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial

import msgspec

from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus.importing.earlier import AnsweredCall, EarlierResults
from kernos_gitops.corpus.importing.otlp_spans import TraceSpan
from kernos_gitops.corpus.importing.records import LogRecord

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE spans (trace, id, parent, conversation);
CREATE TABLE calls (number INTEGER PRIMARY KEY, trace, id, started, ended, span);
CREATE TABLE result_keys (number, key);
"""
# A span is in the conversation that it or its nearest ancestor names, else in the only one that its trace
# names, else in its trace. UNION ends the walk even if the parents form a circle.
_JOIN = """
CREATE INDEX children ON spans (trace, parent) WHERE conversation IS NULL;
CREATE TABLE named (trace, id, conversation, PRIMARY KEY (trace, id)) WITHOUT ROWID;
WITH RECURSIVE walk AS (
    SELECT trace, id, conversation FROM spans WHERE conversation IS NOT NULL
    UNION
    SELECT child.trace, child.id, walk.conversation FROM walk CROSS JOIN spans AS child
    ON child.trace = walk.trace AND child.parent = walk.id AND child.conversation IS NULL
) INSERT OR IGNORE INTO named SELECT * FROM walk;

CREATE TABLE sole (trace PRIMARY KEY, conversation) WITHOUT ROWID;
INSERT INTO sole SELECT trace, min(conversation) FROM named
GROUP BY trace HAVING min(conversation) = max(conversation);

CREATE VIEW placed AS
SELECT calls.*, coalesce(named.conversation, sole.conversation, calls.trace) AS conversation
FROM calls LEFT JOIN named USING (trace, id) LEFT JOIN sole USING (trace);

CREATE TABLE results AS
SELECT conversation, key, ended, started, id, number FROM result_keys JOIN placed USING (number);
CREATE INDEX latest ON results (conversation, key, ended, started, id, number);
"""
# On a coarse clock a call starts at the very time that the last one ended. That one counts as earlier, but a
# call that took no time is not earlier than itself.
_LATEST = """
SELECT span FROM calls WHERE number = (
    SELECT number FROM results WHERE conversation = ? AND (ended, started) < (?, ?) AND key = ?
    ORDER BY ended DESC, started DESC, id DESC LIMIT 1
)
"""
_SPAN = msgspec.json.Decoder(TraceSpan).decode


def joined_records(
    spans: Iterable[TraceSpan], earlier: EarlierResults
) -> Iterator[tuple[TraceSpan, LogRecord]]:
    """Yields the spans of tool calls in their order, each with its record."""
    try:
        # A database without a name is a temporary file that SQLite itself removes.
        with closing(sqlite3.connect("")) as spool:
            spool.executescript(_TABLES)
            for number, span in enumerate(spans):
                _store(spool, number, span, earlier)
            spool.executescript(_JOIN)
            calls = spool.execute("SELECT span, conversation, started, ended FROM placed ORDER BY number")
            for stored, conversation, started, ended in calls:
                span = _SPAN(stored)
                record = span.record()
                assert record
                record.values["conversation"] = conversation
                earlier.add_to(record, partial(_latest, spool, conversation, started, ended))
                yield span, record
    except sqlite3.OperationalError as error:
        cause = f"the spans could not be kept in a temporary file: {error}"
        raise InputError.at(None, cause, hint="set TMPDIR to a folder that has room for them") from None


def _store(spool: sqlite3.Connection, number: int, span: TraceSpan, earlier: EarlierResults) -> None:
    trace, own, parent = span.ids()
    named = span.attributes.get("gen_ai.conversation.id")
    conversation = None if named in (None, "") else str(named)
    spool.execute("INSERT INTO spans VALUES (?, ?, ?, ?)", (trace, own, parent, conversation))
    if record := span.record():
        assert record.tool
        call = number, trace, own, *span.times(), msgspec.json.encode(span)
        spool.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?)", call)
        for key in earlier.keys(record.tool, record.values["args"] or {}):
            spool.execute("INSERT INTO result_keys VALUES (?, ?)", (number, key))


def _latest(
    spool: sqlite3.Connection, conversation: str, started: int, ended: int, key: str
) -> AnsweredCall | None:
    row = spool.execute(_LATEST, (conversation, started, ended, key)).fetchone()
    if row is None:
        return None
    span = _SPAN(row[0])
    record = span.record()
    assert record
    return record.values["args"] or {}, span.result()
