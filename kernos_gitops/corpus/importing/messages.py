"""This module finds the tool calls and results in one message of OpenAI's or Anthropic's API.

Each reader passes on what it finds to a ``MessageListener``, in the message's order.
"""

import re
from typing import Protocol

from kernos_gitops.core.values import Json

_ANTHROPIC_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_OTHER_CALLS = ("tool-call", "tool_call", "function_call", "functionCall", "toolUse")
_TEXT_PARTS = ("text", "input_text", "output_text")
_ITEM_TYPES = re.compile(
    r"\w+_call(_output)?|(mcp_|reasoning|compaction|program|tool_search_)\w*"
    r"|item_reference|configuration_update|current_time_reminder"
)
"""These are the items of the Responses API that have no role."""
_ITEM_RESULTS = ("error", "output", "outputs", "result", "results", "tools")
_NO_ARGUMENTS = {"type", "id", "call_id", "status", "caller", "created_by", "fingerprint", *_ITEM_RESULTS}
_BUILT_IN_ARGUMENTS = ("action", "operation", "arguments")


class BadMessage(Exception):
    """A message has not the shape of its API. The arguments are the cause and a hint."""


class MessageListener(Protocol):
    approval_requests: set[str]
    """The reader keeps here the ids of the conversation's calls that were put up for approval."""

    def call(self, call_id: Json, tool: Json, arguments: Json, namespace: Json = None) -> None: ...

    def result(self, call_id: Json, content: Json, tool: Json = None) -> None: ...


def is_message(value: Json) -> bool:
    """Whether a value looks like one message or item, and not like a whole conversation."""
    if type(value) is not dict or "messages" in value:
        return False
    if "role" in value:
        has_body = not value.keys().isdisjoint(("content", "tool_calls", "function_call"))
        return has_body or value.get("type") == "additional_tools"
    return type(kind := value.get("type")) is str and bool(_ITEM_TYPES.fullmatch(kind))


def read_openai(message: dict[str, Json], listener: MessageListener) -> None:
    """Reads a message of the Chat Completions API, or an item of the Responses API."""
    role = message.get("role")
    if role == "tool":
        listener.result(message.get("tool_call_id"), message.get("content"), message.get("name"))
    elif role == "function":
        listener.result(message.get("name"), message.get("content"))
    elif role is None:
        _read_item(message, listener)
    else:
        if calls := message.get("tool_calls"):
            for call in _objects(calls, "tool_calls"):
                if type(function := call.get("function")) is dict:
                    listener.call(call.get("id"), function.get("name"), _arguments(function, "arguments"))
                elif type(custom := call.get("custom")) is dict:
                    listener.call(call.get("id"), custom.get("name"), {"input": _arguments(custom, "input")})
                else:
                    raise BadMessage("a tool call has no `function` object", None)
        # A log may hold the same call in both the older and the newer form.
        if (older := message.get("function_call")) and all(c.get("function") != older for c in calls or ()):
            [older] = _objects([older], "function_call")
            listener.call(older.get("name"), older.get("name"), _arguments(older, "arguments"))
        if type(content := message.get("content") or message.get("parts")) is list:
            _refuse_other_calls(content)


def _read_item(item: dict[str, Json], listener: MessageListener) -> None:
    kind, call_id = item.get("type"), item.get("call_id") or item.get("id")
    if kind is None and item.keys() - {"type"} == {"id"}:
        return  # A reference to a stored item needs no type.
    if type(kind) is not str or "tool_calls" in item or kind in _ANTHROPIC_CALLS:
        raise BadMessage("the message has no `role`", None)
    if kind == "function_call":
        listener.call(call_id, item.get("name"), _arguments(item, "arguments"), item.get("namespace"))
    elif kind.endswith("_output"):
        listener.result(call_id, _item_result(item))
    elif kind == "custom_tool_call":
        listener.call(call_id, item.get("name"), {"input": _arguments(item, "input")}, item.get("namespace"))
    elif kind in ("mcp_call", "mcp_approval_request"):
        _read_mcp_item(item, listener)
    elif kind.endswith("_call") or kind == "program":  # A built-in tool has no name but its type.
        rest = {key: value for key, value in item.items() if key not in _NO_ARGUMENTS and value is not None}
        arguments = next((rest[key] for key in _BUILT_IN_ARGUMENTS if type(rest.get(key)) is dict), rest)
        listener.call(call_id, kind.removesuffix("_call"), arguments)
        if (result := _item_result(item)) is not None:  # The server made the call.
            listener.result(call_id, result)


def _read_mcp_item(item: dict[str, Json], listener: MessageListener) -> None:
    """Reads a call to an MCP server. One that needed approval counts once, whether or not it was made."""
    call_id = item.get("approval_request_id")
    if type(call_id) is str and call_id in listener.approval_requests:
        listener.approval_requests.remove(call_id)
    else:
        call_id = item.get("id")
        listener.call(call_id, item.get("name"), _arguments(item, "arguments"), item.get("server_label"))
    if item["type"] == "mcp_call":
        listener.result(call_id, _item_result(item))
    elif type(call_id) is str:
        listener.approval_requests.add(call_id)


def _item_result(item: dict[str, Json]) -> Json:
    for key in _ITEM_RESULTS:
        if item.get(key) is not None:
            return item[key]
    return None


def _refuse_other_calls(parts: list[Json]) -> None:
    """Refuses a call among a message's content, which would be lost in silence."""
    for part in parts:
        if type(part) is not dict:
            continue
        kind = part.get("type") or next((key for key in _OTHER_CALLS if part.get(key)), None)
        if kind in _ANTHROPIC_CALLS:
            raise BadMessage("the message holds a tool call as Anthropic writes one", "use --from anthropic")
        if kind in _OTHER_CALLS:
            raise BadMessage(f"the message holds a `{kind}`, as another API than this one writes it", None)


def read_anthropic(message: dict[str, Json], listener: MessageListener) -> None:
    """Reads a message of the Messages API."""
    if message.get("tool_calls") or message.get("function_call") or message.get("type") == "function_call":
        raise BadMessage("the message holds a tool call as OpenAI writes one", "use --from openai")
    if "role" not in message:
        raise BadMessage("the message has no `role`", None)
    if type(parts := message.get("parts")) is list:
        _refuse_other_calls(parts)
    content = message.get("content")
    if type(content) is str or content is None:
        return
    for block in _objects(content, "content"):
        kind = block.get("type")
        if kind in _ANTHROPIC_CALLS:
            namespace = block.get("server_name") or block.get("toolset_name")
            listener.call(block.get("id"), block.get("name"), _arguments(block, "input"), namespace)
        elif type(kind) is not str:
            raise BadMessage("a block of the content has no `type`", None)
        elif kind.endswith("tool_result"):
            if block.get("status") != "running":  # That is news of a call whose result is still to come.
                listener.result(block.get("tool_use_id"), block.get("content"))
        elif kind != "text":
            _refuse_other_calls([block])


def result_text(content: Json) -> Json:
    """Returns the text of a result that is a list of parts, and any other result as it is."""
    if type(content) is list and all(type(part) is dict for part in content):
        texts = [part.get("text") for part in content if part.get("type") in _TEXT_PARTS]
        if texts and all(type(text) is str for text in texts):
            return "".join(texts)
    return content


def _arguments(call: dict[str, Json], key: str) -> Json:
    """Returns a call's arguments. Under another key they would be lost, so a call without this one is bad."""
    if key not in call and not call.keys() <= {"type", "id", "call_id", "name"}:
        raise BadMessage(f"a tool call has no `{key}`", None)
    return call.get(key)


def _objects(value: Json, key: str) -> list[dict[str, Json]]:
    if type(value) is list:
        for each in value:
            if type(each) is not dict:
                break
        else:
            return value
    raise BadMessage(f"`{key}` has not the shape that the API gives it", None)
