"""This module measures `import`: against the loop over the same log, and on ten times the input."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench import agent_logs
from bench.commands import OURS, loop_over
from bench.measure import Command, Result, in_turns
from bench.repositories import ROWS, WORK

_FOLDER = WORK / "import"
_OUT = _FOLDER / "out.jsonl"
_MOST_ROUNDS = 3
_MOST_GROWTH = 1.1
"""Ten times the input may take this many times the memory."""


def _file(name: str, lines: Iterable[str]) -> Path:
    """Returns a file of these lines. It is kept between runs."""
    path, draft = _FOLDER / name, _FOLDER / "draft"
    if not path.exists():
        _FOLDER.mkdir(exist_ok=True)
        with draft.open("w", encoding="utf-8") as file:
            file.writelines(lines)
        draft.replace(path)
    return path


def _import(path: Path, source: str, field_map: str | None = None) -> Command:
    argv = [*OURS, "import", path, "--from", source, "-o", _OUT]
    if field_map:
        (map_file := _FOLDER / f"{source}.yml").write_text(field_map)
        argv += ["--map", map_file]
    return Command(argv)


def _peak_mib(command: Command, cases: int) -> float:
    """Returns the peak of one more run, which must write every case."""
    mib = command.peak_mib()
    if _OUT.read_bytes().count(b"\n") != cases:
        raise SystemExit(f"the import did not write {cases:,} cases")
    return mib


def _tenfold(case: str, many: Command, mib: float, few: Command) -> Result:
    small = _peak_mib(few, ROWS // 10)
    against = f"a tenth of them ({small:.0f} MiB)"
    return Result(case, many.seconds, against, few.seconds, 11.0, mib, math.ceil(small * _MOST_GROWTH))


def import_calls(rounds: int) -> Iterator[Result]:
    log, tenth = (_file(f"{n}-calls.jsonl", agent_logs.conversations(n)) for n in (ROWS, ROWS // 10))
    ours, few, loop = _import(log, "openai"), _import(tenth, "openai"), loop_over([log])
    mapped = _import(log, "openai", agent_logs.CALLS_MAP)
    in_turns([ours, loop, few, mapped], min(rounds, _MOST_ROUNDS))
    mib = _peak_mib(ours, ROWS)
    yield Result("`import` of 200,000 tool calls", ours.seconds, "the loop", loop.seconds, 3.0, mib)
    yield _tenfold("the same", ours, mib, few)
    case = "the same, with a map that joins earlier results"
    yield Result(case, mapped.seconds, "the loop", loop.seconds, None, _peak_mib(mapped, ROWS))


def import_bare_calls(rounds: int) -> Iterator[Result]:
    """Measures a log without prose, in which the loop has less to read for each call."""
    log = _file("bare-calls.jsonl", agent_logs.conversations(ROWS, with_prose=False))
    ours, loop = _import(log, "openai"), loop_over([log])
    in_turns([ours, loop], min(rounds, _MOST_ROUNDS))
    case = "`import` of 200,000 tool calls and their results, with no other message"
    yield Result(case, ours.seconds, "the loop", loop.seconds, 3.0, _peak_mib(ours, ROWS))


def import_csv(rounds: int) -> Iterator[Result]:
    files = (_file(f"{n}-payments.csv", agent_logs.payments(n)) for n in (ROWS, ROWS // 10))
    many, few = (_import(path, "csv", agent_logs.PAYMENTS_MAP) for path in files)
    in_turns([many, few], min(rounds, _MOST_ROUNDS))
    yield _tenfold("`import` of 200,000 rows of CSV", many, _peak_mib(many, ROWS), few)
