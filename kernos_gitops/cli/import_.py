"""`import` makes a corpus from an agent's logs, or from an export."""

import io
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import click

from kernos_gitops.cli import terminal
from kernos_gitops.cli.corpus_output import print_corpus, write_corpus
from kernos_gitops.core import limits
from kernos_gitops.core.documents import quoted
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import stem_of
from kernos_gitops.core.text import counted, listed
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.map_reader import read_map
from kernos_gitops.corpus.importing.maps import FieldMap
from kernos_gitops.corpus.importing.numbers import MARKS
from kernos_gitops.corpus.importing.paths import BadPath, RecordPath
from kernos_gitops.corpus.importing.run import ImportOptions, ImportRun
from kernos_gitops.corpus.importing.sources import SOURCES, fit_hint
from kernos_gitops.corpus.piped import PIPE, piped_file
from kernos_gitops.corpus.reader import SUFFIXES
from kernos_gitops.git.listing import on_disk

_KEY_VARIABLE = "KERNOS_PSEUDONYM_KEY"
_SHORTEST_KEY = 16
_SOURCE_NAMES = ("openai", "anthropic", "otlp", "csv", "json")
_SECONDS_BETWEEN_REPORTS = 0.1


@click.command("import")
@click.argument("names", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--from", "source", required=True, type=click.Choice(_SOURCE_NAMES), help="What the files hold."
)
@click.option("--map", "map_file", metavar="FILE", help="The fields to write. CSV and JSON exports need one.")
@click.option("-o", "--output", required=True, metavar="OUT", help="The corpus to write or replace.")
@click.option("--messages", metavar="PATH", help="Where a conversation has its messages. [default: messages]")
@click.option(
    "--rows", metavar="PATH", help="Where a JSON export has its rows, if they sit inside an object."
)
@click.option(
    "--skip-bad-arguments", is_flag=True, help="Leave out calls whose arguments are no JSON object."
)
@click.option("--decimal", type=click.Choice(MARKS), help="The decimal mark, if the numbers do not show it.")
@click.option("--encoding", default="UTF-8", show_default=True, metavar="NAME", help="The files' encoding.")
def command(
    names: tuple[str, ...],
    source: str,
    map_file: str | None,
    output: str,
    messages: str | None,
    rows: str | None,
    skip_bad_arguments: bool,
    decimal: str | None,
    encoding: str,
) -> None:
    """Make a corpus from an agent's logs, or from a CSV or JSON export.

    A FILE of - is standard input, and an OUT of - is standard output. Without a map, a tool call becomes a
    case with action.kind and action.args. Pseudonyms take their key from $KERNOS_PSEUDONYM_KEY.

    \b
    Example:
      kernos-gitops import agent.jsonl --from openai -o corpora/support.jsonl.gz
    """
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():  # A cancelled run then leaves no draft.
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)
    _check_encoding(encoding)
    _check_output(output, [*names, *filter(None, [map_file])])
    within = _path("--messages", messages, source, ("openai", "anthropic"))
    within = _path("--rows", rows, source, ("json",)) or within
    each_once = {name if name == PIPE else os.path.realpath(name): name for name in names}.values()
    files = [piped_file() if name == PIPE else on_disk(name) for name in each_once]
    logs = [LogFile(file, encoding) for file in files]
    field_map = _field_map(map_file, source, logs[0])
    key = _pseudonym_key(field_map) if field_map else b""
    run = ImportRun(logs, ImportOptions(source, field_map, within, decimal, skip_bad_arguments, key))
    with terminal.status_line(beside_output=output == PIPE) as show:
        made = _with_progress(run, logs, show) if show else run.rows()
        print_corpus(made) if output == PIPE else write_corpus(made, output)
    target = "standard output" if output == PIPE else output
    terminal.say(f"Wrote {counted(run.summary.cases, 'case')} to {target}:", *run.summary.lines(), err=True)
    terminal.warn(run.warnings())


def _check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        cause = f"{quoted(encoding)} is not a known encoding; usual ones are cp1252, utf-16 and shift_jis"
        raise click.BadParameter(cause, param_hint="--encoding") from None


def _check_output(output: str, names: Iterable[str]) -> None:
    if output == PIPE:
        return
    if stem_of(output, SUFFIXES) is None:
        raise click.BadParameter(f"a corpus's name ends in {listed(SUFFIXES, 'or')}", param_hint="-o")
    if os.path.exists(output) and not os.path.isfile(output):
        raise InputError.at(output, "this is not a regular file", hint="for standard output, write -o -")
    for name in names:
        with suppress(OSError):  # Either file may be missing.
            if os.path.samestat(os.stat(0 if name == PIPE else name), os.stat(output)):
                raise InputError.at(output, "this is an input too, and would be lost", hint="write elsewhere")


def _path(option: str, text: str | None, source: str, sources: tuple[str, ...]) -> RecordPath | None:
    if text is None:
        return None
    if source not in sources:
        raise click.BadParameter(f"it is only for --from {listed(sources, 'or')}", param_hint=option)
    try:
        return RecordPath(text)
    except BadPath as error:
        raise click.BadParameter("; ".join(filter(None, error.args)), param_hint=option) from None


def _field_map(path: str | None, source: str, first_log: LogFile) -> FieldMap | None:
    call_keys = SOURCES[source].call_keys
    if path is not None:
        return read_map(on_disk(path).text(limits.DOCUMENT_BYTES), path, call_keys)
    if call_keys:
        return None
    next(first_log.lines(limits.ARRAY_BYTES), None)
    example = "{column: Amount, as: number}" if source == "csv" else "invoice.amount"
    hint = f"pass --map FILE, with `fields:` and below it lines such as `action.amount: {example}`"
    cause = f"--from {source} needs a map, which says what in a row becomes which field of a case"
    raise InputError.at(None, cause, hint=fit_hint(first_log, source) or hint)


def _pseudonym_key(field_map: FieldMap) -> bytes:
    key = os.fsencode(os.environ.get(_KEY_VARIABLE, "").strip())
    field = next((each for each in field_map.all_fields if each.conversion == "pseudonym"), None)
    if field and len(key) < _SHORTEST_KEY:
        state = f"is shorter than {_SHORTEST_KEY} characters" if key else "is not set"
        cause = f"{quoted(field.dotted)} is a pseudonym, which needs a key, and ${_KEY_VARIABLE} {state}"
        hint = "make one with `openssl rand -hex 32`, keep it secret, and use the same for every import"
        raise InputError(field_map.problem(field.line, cause, hint))
    return key


def _with_progress(run: ImportRun, logs: Sequence[LogFile], show: Callable[[str], None]) -> Iterator[bytes]:
    """Yields the rows. It counts lines too, because a long stretch of a log may give no case."""
    lines, due = 0, 0.0

    def report(more_lines: int) -> None:
        nonlocal lines, due
        lines += more_lines
        if time.monotonic() >= due:
            show(f"Read {counted(lines, 'line')}, and made {counted(run.summary.cases, 'case')}")
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    for log in logs:
        log.on_lines = report
    for row in run.rows():
        report(0)
        yield row
