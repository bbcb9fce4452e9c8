"""This module reads logs of conversations, and makes a record of each tool call."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.earlier import AnsweredCall, EarlierResults
from kernos_gitops.corpus.importing.json_values import json_values
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.message_lists import messages_of, refuse_calls_beside_messages
from kernos_gitops.corpus.importing.messages import BadMessage, MessageListener, is_message, result_text
from kernos_gitops.corpus.importing.pairing import ResultPairing
from kernos_gitops.corpus.importing.plan import ImportPlan
from kernos_gitops.corpus.importing.records import LogPlace, LogRecord, result_value, tool_call
from kernos_gitops.corpus.importing.repeats import RepeatedCalls

KEYS = ("tool", "namespace", "args", "results", "lookups", "conversation")
"""A map's paths start with one of these. ``namespace`` is a tool's namespace, toolset or MCP server."""
_MessageReader: TypeAlias = Callable[[dict[str, Json], MessageListener], None]


def records(read_message: _MessageReader, logs: Sequence[LogFile], plan: ImportPlan) -> Iterator[LogRecord]:
    repeated = RepeatedCalls()
    for log in logs:
        for place, value in json_values(log, keeps_array_whole=is_message):
            messages = messages_of(value, place, plan.within)
            if not plan.within and type(value) is dict and len(value) > 1:
                refuse_calls_beside_messages(value, place, partial(_has_call, read_message, place))
            if plan.earlier.tools:
                conversation: _CallList = _JoinedCalls(place, value, messages, plan.earlier)
            else:
                conversation = _CallList(place, value)
            for number, message in enumerate(messages, start=1):
                conversation.number = number
                try:
                    if type(message) is not dict:
                        raise BadMessage("the message is not a JSON object", None)
                    read_message(message, conversation)
                except BadMessage as error:
                    raise conversation.here().error(*error.args) from None
            if conversation.calls:
                repeats = repeated.in_history(messages, conversation.calls)
                for record, is_repeat in zip(conversation.records, repeats, strict=True):
                    record.is_repeat = is_repeat
                yield from conversation.records


def _has_call(read_message: _MessageReader, place: LogPlace, message: Json) -> bool:
    found = _CallList(place, None)
    try:
        if type(message) is dict:
            read_message(message, found)
    except (BadMessage, InputError):  # Nobody said that this is a message.
        return False
    return bool(found.records)


class _CallList:
    """Collects the tool calls of one conversation, and ignores their results."""

    def __init__(self, place: LogPlace, conversation: Json) -> None:
        self._place, self._conversation = place, conversation
        self.records: list[LogRecord] = []
        self.calls: list[tuple[Json, Json, Json]] = []
        """These are the id, the tool and the arguments of each record."""
        self.approval_requests: set[str] = set()
        self.number = 0
        """This is the number of the message that is being read."""

    def here(self) -> LogPlace:
        return self._place.at("message", self.number)

    def call(self, call_id: Json, tool: Json, arguments: Json, namespace: Json = None) -> None:
        record = tool_call(self.here(), tool, arguments)
        record.values["namespace"] = namespace
        record.values["conversation"] = self._conversation
        self.records.append(record)
        self.calls.append((call_id, tool, record.values["args"]))

    def result(self, call_id: Json, content: Json, tool: Json = None) -> None:
        pass


class _JoinedCalls(_CallList):
    """Also gives each call the results that came before it."""

    def __init__(
        self, place: LogPlace, conversation: Json, messages: list[Json], earlier: EarlierResults
    ) -> None:
        super().__init__(place, conversation)
        self._messages, self._earlier = messages, earlier
        self._latest: dict[str, AnsweredCall] = {}
        self._pairing = ResultPairing()
        self._turn = self._last_number = 0

    def call(self, call_id: Json, tool: Json, arguments: Json, namespace: Json = None) -> None:
        for earlier, content in self._pairing.take_pairs():
            if earlier.tool and earlier.tool in self._earlier.tools:
                answered = earlier.values["args"], result_value(result_text(content))
                self._latest |= dict.fromkeys(self._earlier.keys(earlier.tool, answered[0]), answered)
        super().call(call_id, tool, arguments, namespace)
        self._earlier.add_to(self.records[-1], self._latest.get)
        # A turn is one message, or in the Responses API several items without a role, one after the other.
        self._turn += self.number > self._last_number + ("role" not in self._messages[self.number - 1])
        self._last_number = self.number
        self._pairing.add_call(call_id, self._turn, self.records[-1])

    def result(self, call_id: Json, content: Json, tool: Json = None) -> None:
        self._pairing.add_result(call_id, tool, content)
