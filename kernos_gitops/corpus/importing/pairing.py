"""This module finds the call that each result answers, also where a log uses one id for several calls."""

from collections import defaultdict
from collections.abc import Iterator

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.records import LogRecord


class ResultPairing:
    """Pairs the calls and results of one conversation."""

    def __init__(self) -> None:
        self._unanswered: dict[str, list[tuple[int, LogRecord]]] = defaultdict(list)
        self._results: dict[str, list[tuple[int, Json, Json]]] = defaultdict(list)
        self._count = 0

    def add_call(self, call_id: Json, turn: int, record: LogRecord) -> None:
        self._unanswered[str(call_id)].append((turn, record))

    def add_result(self, call_id: Json, tool: Json, content: Json) -> None:
        self._count += 1
        self._results[str(call_id)].append((self._count, tool, content))

    def take_pairs(self) -> list[tuple[LogRecord, Json]]:
        """Returns the calls that were answered since it was last asked, in the order of their results."""
        pairs = [pair for call_id, results in self._results.items() for pair in self._pair(call_id, results)]
        self._results.clear()
        return [(record, content) for _, record, content in sorted(pairs, key=lambda pair: pair[0])]

    def _pair(
        self, call_id: str, results: list[tuple[int, Json, Json]]
    ) -> Iterator[tuple[int, LogRecord, Json]]:
        calls = self._unanswered.pop(call_id, [])  # A log that was trimmed may lack the call.
        if not all(type(tool) is str and tool for _, tool, _ in results):
            yield from _in_order(calls, results)
            return
        by_tool: dict[Json, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
        for call in calls:
            by_tool[call[1].tool][0].append(call)
        for result in results:
            by_tool[result[1]][1].append(result)
        for own_calls, own_results in by_tool.values():
            yield from _in_order(own_calls, own_results)


def _in_order(
    calls: list[tuple[int, LogRecord]], results: list[tuple[int, Json, Json]]
) -> Iterator[tuple[int, LogRecord, Json]]:
    """Pairs the results with all these calls, or else with the latest turn's, if their numbers agree.

    Otherwise it would be a guess. The calls then get None, so that no older result is taken for theirs.
    """
    if len(calls) != len(results):
        calls = [call for call in calls if call[0] == calls[-1][0]]
    if len(calls) == 1 or len(calls) == len(results):
        for (_, record), (order, _, content) in zip(calls, results, strict=False):
            yield order, record, content
    elif results:
        yield from ((results[-1][0], record, None) for _, record in calls)
