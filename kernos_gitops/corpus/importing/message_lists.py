"""This module finds the messages in a line of a log, and says where they are if they sit elsewhere."""

import json
import shlex
from collections.abc import Callable, Iterator

from kernos_gitops.core.documents import quoted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.messages import is_message
from kernos_gitops.corpus.importing.paths import RecordPath
from kernos_gitops.corpus.importing.records import LogPlace

_SEARCH_DEPTH = 4


def messages_of(conversation: Json, place: LogPlace, within: RecordPath | None) -> list[Json]:
    if within:
        found = within.find(conversation, place)
    else:
        found = conversation.get("messages") if type(conversation) is dict else conversation
    if type(found) is list:
        return found
    if is_message(found):
        return [found]
    name = quoted(within.text if within else "messages")
    hint = _option_for_all(conversation) or "say where they sit with --messages PATH"
    if type(conversation) is dict and place.line > 1:
        passing = f"{within.text if within else 'messages'} || `[]`"
        hint += f"; or, to pass over such lines, --messages {shlex.quote(passing)}"
    raise place.error(f"the conversation has no list of messages under {name}", hint)


def refuse_calls_beside_messages(
    conversation: dict[str, Json], place: LogPlace, has_call: Callable[[Json], bool]
) -> None:
    """Refuses a line that has tool calls outside ``messages`` too, as the log of a request's response has."""
    rest = {key: value for key, value in conversation.items() if key != "messages"}
    for path in _paths_to_messages(rest, _SEARCH_DEPTH):
        found = RecordPath(path).find(rest, place)
        if any(map(has_call, found if type(found) is list else [found])):
            hint = f"to read all, {_option_for_all(conversation)}; to leave those out, --messages messages"
            raise place.error(f"there are tool calls under {quoted(path)} too", hint)


def _option_for_all(conversation: Json) -> str:
    paths = list(_paths_to_messages(conversation, _SEARCH_DEPTH))
    path = f"[{', '.join(paths)}][]" if len(paths) > 1 else "".join(paths)
    return path and f"pass --messages {shlex.quote(path)}"


def _paths_to_messages(value: Json, depth: int) -> Iterator[str]:
    """Yields the JMESPath expressions that lead to something like messages."""
    if is_message(value) or (type(value) is list and any(map(is_message, value))):
        yield "@"
    elif type(value) is list and value and depth:
        for inner in _paths_to_messages(value[0], depth - 1):
            yield "[]" if inner == "@" else f"[]{_step(inner)}" + ("" if inner.endswith("[]") else "[]")
    elif type(value) is dict and depth:
        for key, member in value.items():
            name = key if key.isascii() and key.isidentifier() else json.dumps(key)
            yield from (name + _step(inner) for inner in _paths_to_messages(member, depth - 1))


def _step(path: str) -> str:
    """Returns a path as it is written after another."""
    return "" if path == "@" else path if path.startswith("[") else f".{path}"
