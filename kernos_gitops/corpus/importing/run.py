"""This module runs an import: from logs to records, to cases, to the rows of a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.documents import quoted
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.text import counted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import BadRow, encode_case, row_excess
from kernos_gitops.corpus.importing.earlier import EarlierResults
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.mapping import CaseMaker
from kernos_gitops.corpus.importing.maps import FieldMap
from kernos_gitops.corpus.importing.paths import RecordPath
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord
from kernos_gitops.corpus.importing.sources import SOURCES, fit_hint
from kernos_gitops.corpus.importing.summary import MOST_NAMES, SHOWN_FAULTS, ImportSummary

_PERSONAL_DATA = Problem(
    "without a map every argument is copied, and arguments may hold personal data",
    hint="read the cases before you commit them, or pass --map to write only the fields that you name",
)


@dataclass(frozen=True)
class ImportOptions:
    source: str
    field_map: FieldMap | None = None
    within: RecordPath | None = None
    decimal: str | None = None
    skip_bad_arguments: bool = False
    pseudonym_key: bytes = b""


class ImportRun:
    """Makes the rows of a corpus from logs, and counts what it met on the way."""

    def __init__(self, logs: Sequence[LogFile], options: ImportOptions) -> None:
        self._logs, self._options, self._source = logs, options, SOURCES[options.source]
        self._plan = ImportPlan(options.field_map, EarlierResults(options.field_map), options.within)
        self.summary = ImportSummary()

    def rows(self) -> Iterator[bytes]:
        """Yields each case as a row without a line end. What it yielded is void if it then fails."""
        try:
            yield from self._rows()
            self._require_cases()
        except InputError as error:
            raise self._with_fitting_source(error) from None

    def warnings(self) -> Iterator[Problem]:
        summary, field_map = self.summary, self._options.field_map
        for log in self._logs:
            if log.path not in summary.files:
                yield Problem(f"it has no {self._source.record_name}", log.path, hint=self._fit_hint(log))
        if summary.bad_arguments:
            yield from summary.first_bad_arguments
            yield Problem(f"left out {self._bad_calls()}")
        if summary.unrecorded_arguments:
            cause = f"the arguments of {counted(summary.unrecorded_arguments, 'call')} were not recorded"
            yield Problem(cause, hint="have the agent's instrumentation capture the content of tool calls")
        yield from summary.map_warnings(field_map, self._plan.earlier) if field_map else [_PERSONAL_DATA]

    def _rows(self) -> Iterator[bytes]:
        options, summary, kinds = self._options, self.summary, self.summary.kinds
        records = self._usable(self._source.records(self._logs, self._plan))
        if options.field_map:
            cases = CaseMaker(options.field_map, summary, options.decimal, options.pseudonym_key).cases(
                records
            )
        else:
            cases = map(_default_case, records)
        # A map's functions can make a NaN, which only the slower encoder refuses.
        encode = encode_case if options.field_map else msgspec.json.Encoder().encode
        for place, case in cases:
            try:
                row = encode(case)
                if len(row) > 2 * limits.ROW_NESTING and (excess := row_excess(row)):
                    raise BadRow(0, excess)
            except BadRow as error:
                raise place.error(f"its case cannot be stored: {error.cause}", "map fewer fields") from None
            action = case.get("action")
            kind = action.get("kind") if type(action) is dict else action
            summary.cases += 1
            if type(kind) is not str:
                summary.without_kind += 1
            elif kind in kinds or len(kinds) < MOST_NAMES:
                kinds[kind] += 1
            yield row

    def _usable(self, records: Iterable[LogRecord]) -> Iterator[LogRecord]:
        """Leaves out and counts the calls that are repeats, or whose arguments are bad."""
        summary = self.summary
        for record in records:
            summary.files.add(record.place.file)
            if record.is_repeat:
                summary.repeats += 1
                continue
            if record.tool is not None:
                if len(summary.tools) < MOST_NAMES:
                    summary.tools.add(record.tool)
                if record.bad_arguments:
                    summary.bad_arguments += 1
                    if summary.bad_arguments <= SHOWN_FAULTS:
                        cause = f"the arguments of {quoted(record.tool)} {record.bad_arguments}"
                        summary.first_bad_arguments.append(record.place.problem(cause))
                    continue
                if record.values["args"] is None:
                    summary.unrecorded_arguments += 1
            yield record

    def _require_cases(self) -> None:
        """Refuses a result that would replace a corpus with one that shows nothing."""
        summary, field_map = self.summary, self._options.field_map
        only_file = self._logs[0].path if len(self._logs) == 1 else None
        if summary.bad_arguments and not self._options.skip_bad_arguments:
            cure = "pass --skip-bad-arguments to leave such calls out"
            raise InputError(*summary.first_bad_arguments, Problem(f"found {self._bad_calls()}", hint=cure))
        if not summary.files:
            cause = f"no {self._source.record_name} was found, so there is no case to write"
            raise InputError.at(only_file, cause, hint=self._fit_hint(self._logs[0]))
        if not summary.cases:
            why = "the map's `where`" if summary.filtered else "--skip-bad-arguments"
            cause = f"{why} left out every record, so there is no case"
            reasons = summary.where_warnings(field_map) if field_map and summary.filtered else ()
            raise InputError(Problem(cause, only_file, hint=self._fit_hint(self._logs[0])), *reasons)
        read = [each for each in summary.sought if each.path]
        if field_map and not self._source.call_keys and read and not any(summary.found[f] for f in read):
            hint = "if the rows sit in a list inside the JSON, say where with --rows PATH"
            hint = self._fit_hint(self._logs[0]) or hint
            cause = f"no row has any of the fields that {field_map.file} reads"
            raise InputError.at(only_file, cause, hint=hint if self._options.source == "json" else None)

    def _bad_calls(self) -> str:
        count = self.summary.bad_arguments
        shown = f"; the first {SHOWN_FAULTS} are above" if count > SHOWN_FAULTS else ""
        return f"{counted(count, 'call')} whose arguments are not a JSON object{shown}"

    def _with_fitting_source(self, error: InputError) -> InputError:
        """Gives a failure before a file's first record the hint that another source fits, if one does."""
        problem = error.problems[0]
        log = next((each for each in self._logs if each.path == problem.file), None)
        if log and log.path not in self.summary.files and (hint := self._fit_hint(log)):
            return InputError(msgspec.structs.replace(problem, hint=hint), *error.problems[1:])
        return error

    def _fit_hint(self, log: LogFile) -> str | None:
        return fit_hint(log, self._options.source)


def _default_case(record: LogRecord) -> tuple[LogPlace, Json]:
    arguments = record.values["args"]
    action = {"kind": record.tool} if arguments is None else {"kind": record.tool, "args": arguments}
    return record.place, {"action": action}
