"""`import --from openai`, on what the `openai` library's own types write."""

import json
import re
import shlex

import pytest
from openai.types import chat, responses
from pydantic import BaseModel, TypeAdapter

from tests.support.importing import answer, calls, conversation, run_import

SEEN = "fields:\n  seen: results.look\n"
ITEM = TypeAdapter(responses.ResponseOutputItem)
DONE = {"status": "completed"}


@pytest.fixture(params=[BaseModel.model_dump, lambda model: model.to_dict()], ids=["nulls", "set keys"])
def dump(request):
    """A program logs either every field of a model, or only those that the API sent."""
    return request.param


def assistant(*each, **more):
    return chat.ChatCompletionMessage.model_validate(calls(*each) | more)


def tool(call_id, content):
    return chat.ChatCompletionToolMessageParam(role="tool", tool_call_id=call_id, content=content)


def item(kind, **fields):
    return ITEM.validate_python({"type": kind, "id": f"{kind}_1", **fields})


def function(call_id, name, arguments="{}", **more):
    return item("function_call", call_id=call_id, name=name, arguments=arguments, **more)


def output(call_id, text):
    return item("function_call_output", call_id=call_id, output=text, **DONE)


def mcp(kind, name="look", **more):
    return item(kind, name=name, arguments='{"id": 7}', server_label="shop", **more)


def completion(message):
    choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
    return chat.ChatCompletion(id="c", created=0, model="m", object="chat.completion", choices=[choice])


def actions(folder, *messages):
    done = run_import(folder, [conversation(*messages)], "openai")
    assert done.code == 0, done.said
    return [(case["action"]["kind"], case["action"]["args"]) for case in done.cases]


def seen(folder, *messages, map=SEEN):
    done = run_import(folder, [conversation(*messages)], "openai", map=map)
    assert done.code == 0, done.said
    return [case.get("seen") for case in done.cases]


def test_each_call_of_a_turn_is_a_case_in_order(tmp_path, dump):
    turn = assistant(("a", "refund", {"amount": 12.5, "to": "Zoë"}), ("b", "close", {}), ("c", "ping", ""))
    words = chat.ChatCompletionMessage(role="assistant", content="Done.")
    done = run_import(tmp_path, [conversation(dump(turn), tool("a", "ok"), dump(words))], "openai")
    assert done.cases == [
        {"action": {"kind": "refund", "args": {"amount": 12.5, "to": "Zoë"}}},
        {"action": {"kind": "close", "args": {}}},
        {"action": {"kind": "ping", "args": {}}},
    ]
    assert "personal data" in done.said


def test_arguments_may_be_an_object(tmp_path):
    turn = assistant(("a", "refund", {"amount": 5})).to_dict()
    turn["tool_calls"][0]["function"]["arguments"] = {"amount": 6}
    assert actions(tmp_path, turn) == [("refund", {"amount": 6})]


def test_a_custom_tool_has_its_text_as_input(tmp_path, dump):
    custom = {"id": "a", "type": "custom", "custom": {"name": "sql", "input": "DROP TABLE t"}}
    as_item = item("custom_tool_call", call_id="b", name="sql", input='{"not": "parsed"}')
    assert actions(tmp_path, dump(assistant(tool_calls=[custom])), dump(as_item)) == [
        ("sql", {"input": "DROP TABLE t"}),
        ("sql", {"input": '{"not": "parsed"}'}),
    ]


def test_the_older_function_call_is_answered_by_name(tmp_path, dump):
    look, pay = (dump(assistant(function_call={"name": n, "arguments": "{}"})) for n in ("look", "pay"))
    result = chat.ChatCompletionFunctionMessageParam(role="function", name="look", content='{"n": 1}')
    assert seen(tmp_path, look, result, pay) == [None, {"n": 1}]


@pytest.mark.parametrize(("older", "kinds"), [("pay", ["pay"]), ("close", ["pay", "close"])])
def test_an_older_call_beside_newer_ones_counts_unless_it_is_a_copy(tmp_path, dump, older, kinds):
    turn = assistant(("a", "pay", {}), function_call={"name": older, "arguments": "{}"})
    assert [kind for kind, _ in actions(tmp_path, dump(turn))] == kinds


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("Error: no such order", "Error: no such order"),
        ('{"n": 2', '{"n": 2'),
        ('{"error": "gone"}', {"error": "gone"}),
        ([{"type": "text", "text": '{"n":'}, {"type": "text", "text": " 2}"}], {"n": 2}),
    ],
)
def test_any_later_result_takes_the_place_of_an_earlier_one(tmp_path, content, value):
    first, second, pay = (
        assistant((n, t, {})).to_dict() for n, t in zip("abc", ("look", "look", "pay"), strict=True)
    )
    messages = first, tool("a", '{"n": 1}'), second, tool("b", content), pay
    assert seen(tmp_path, *messages) == [None, {"n": 1}, value]


def test_a_call_sees_no_result_of_its_own_turn_or_of_another_conversation(tmp_path):
    turn = assistant(("a", "look", {}), ("b", "pay", {})).to_dict()
    log = [conversation(turn, tool("a", "1"), tool("b", "2"))] * 2
    assert [case.get("seen") for case in run_import(tmp_path, log, "openai", map=SEEN).cases] == [None] * 4


def test_an_id_used_twice_in_a_turn_is_answered_in_order(tmp_path, dump):
    turn, pay = assistant(("x", "other", {}), ("x", "look", {})), dump(assistant(("y", "pay", {})))
    assert seen(tmp_path, dump(turn), tool("x", "1"), tool("x", "2"), pay) == [None, None, 2]
    items = function("x", "look"), function("x", "other"), output("x", "1"), output("x", "2")
    assert seen(tmp_path, *map(dump, items), pay) == [None, None, 1]


def test_an_id_used_again_in_a_later_turn_belongs_to_that_turn(tmp_path):
    look, other = (assistant(("x", name, {})).to_dict() for name in ("look", "other"))
    messages = other, look, tool("x", "1"), other, tool("x", "2"), look, other, tool("x", "3"), other
    assert seen(tmp_path, *messages) == [None, None, 1, 1, 1, 1]


def test_results_of_one_id_answer_calls_in_a_row_and_are_never_guessed(tmp_path):
    look, other, pay = (assistant(("x", name, {})).to_dict() for name in ("look", "other", "pay"))
    assert seen(tmp_path, look, other, tool("x", "1"), tool("x", "2"), pay)[-1] == 1
    both = assistant(("x", "look", {}), ("x", "other", {})).to_dict()
    assert seen(tmp_path, look, tool("x", "1"), both, tool("x", "2"), pay) == [None, 1, 1, None]
    named = tool("x", "1") | {"name": "other"}, tool("x", "2") | {"name": "look"}
    assert seen(tmp_path, both, *named, pay)[-1] == 2
    assert seen(tmp_path, look, named[0], pay)[-1] is None


def requests(words, call_id="call_" + "7" * 24):
    look, pay = (assistant((call_id, name, {})).to_dict() for name in ("look", "pay"))
    history = [{"role": "user", "content": words}, look, tool(call_id, "1"), pay, tool(call_id, "2")]
    return [{"messages": history[:length]} for length in (1, 3, 5)]


@pytest.mark.parametrize(
    "order", [(0, 1, 2), (2, 1, 0), (0, 1, 1, 2, 2)], ids=["as sent", "reversed", "retried"]
)
def test_a_log_of_requests_gives_each_call_once_with_its_earlier_results(tmp_path, order):
    log = [requests(words)[at] for at in order for words in ("Hello", "Good day")]
    done = run_import(tmp_path, log, "openai", map=SEEN)
    assert sorted(case.get("seen", 0) for case in done.cases) == [0, 0, 1, 1]
    assert re.search(r"Left out \d repeats", done.said)


def test_calls_with_counted_ids_may_be_those_of_two_conversations(tmp_path):
    assert len(run_import(tmp_path, requests("Hello", "call_0"), "openai").cases) == 3


def test_a_line_without_messages_is_told_how_to_pass_over_it(tmp_path):
    log = [conversation(FIRST), {"error": "overloaded"}]
    [path] = re.findall(r"such lines, --messages '(.*)'", run_import(tmp_path, log, "openai").said)
    assert len(run_import(tmp_path, log, "openai", "--messages", path).cases) == 1


def test_built_in_tools_are_named_by_their_type(tmp_path, dump):
    patch, typed = {"type": "delete_file", "path": "a.tf"}, {"type": "type", "text": "hi"}
    items = [
        item("reasoning", summary=[]),
        item("mcp_list_tools", server_label="shop", tools=[]),
        item("apply_patch_call", call_id="a", operation=patch, created_by="u", **DONE),
        item("computer_call", call_id="b", action=typed, pending_safety_checks=[], **DONE),
        item("computer_call", call_id="c", actions=[typed], pending_safety_checks=[], **DONE),
        item("file_search_call", queries=["terms"], results=[], **DONE),
        item("code_interpreter_call", code="1", container_id="k", outputs=[], **DONE),
        item("image_generation_call", revised_prompt="a cat", result="AAAA", **DONE),
        item("tool_search_call", arguments={"q": "pay"}, execution="server", **DONE),
        item("program", call_id="d", code="pay()", fingerprint="f"),
        item("program_output", call_id="d", result="ok", **DONE),
        item("shell_call", call_id="e", action={"commands": ["ls"]}, **DONE),
    ]
    *found, (shell, arguments) = actions(tmp_path, {"id": "a_stored_item"}, *map(dump, items))
    assert found == [
        ("apply_patch", patch),
        ("computer", typed),
        ("computer", {"actions": [typed], "pending_safety_checks": []}),
        ("file_search", {"queries": ["terms"]}),
        ("code_interpreter", {"code": "1", "container_id": "k"}),
        ("image_generation", {"revised_prompt": "a cat"}),
        ("tool_search", {"q": "pay"}),
        ("program", {"code": "pay()"}),
    ]
    assert (shell, arguments["commands"]) == ("shell", ["ls"])


def test_the_results_of_built_in_tools_can_be_mapped(tmp_path, dump):
    items = [
        item("file_search_call", queries=["q"], results=[{"filename": "terms.pdf"}], **DONE),
        item("program", call_id="d", code="f()", fingerprint="f"),
        item("program_output", call_id="d", result="42", **DONE),
        function("e", "pay"),
    ]
    both = "fields:\n  seen: '[results.file_search[0].filename, results.program]'\n"
    assert seen(tmp_path, *map(dump, items), map=both)[-1] == ["terms.pdf", 42]


def test_an_mcp_call_counts_once_whether_approved_refused_or_never_asked_about(tmp_path, dump):
    items = [
        mcp("mcp_approval_request", id="r1"),
        mcp("mcp_approval_request", "wipe", id="r2"),
        item("mcp_approval_response", approval_request_id="r1", approve=True),
        item("mcp_approval_response", approval_request_id="r2", approve=False),
        mcp("mcp_call", approval_request_id="r1", output='{"n": 1}'),
        mcp("mcp_call", "asked_in_another_log", approval_request_id="r0", output=""),
        mcp("mcp_call", "unasked", output=""),
    ]
    kinds = ["look", "wipe", "asked_in_another_log", "unasked"]
    assert actions(tmp_path, *map(dump, items)) == [(kind, {"id": 7}) for kind in kinds]
    assert seen(tmp_path, *map(dump, items)) == [None, None, {"n": 1}, {"n": 1}]


def test_a_failed_mcp_call_has_its_error_as_result(tmp_path, dump):
    error = {"type": "mcp_protocol_error", "code": -32602, "message": "no such id"}
    assert seen(tmp_path, dump(mcp("mcp_call", error=error)), dump(function("a", "pay"))) == [None, error]


def test_a_map_can_tell_tools_of_one_name_apart(tmp_path, dump):
    items = function("a", "look", namespace="crm"), mcp("mcp_call"), function("b", "look")
    assert seen(tmp_path, *map(dump, items), map="fields:\n  seen: namespace\n") == ["crm", "shop", None]


def test_a_bare_list_of_items_is_one_conversation_whatever_comes_first(tmp_path, dump):
    items = (
        item("mcp_list_tools", server_label="s", tools=[]),
        mcp("mcp_call", output="1"),
        function("a", "b"),
    )
    done = run_import(tmp_path, [list(map(dump, items))], "openai", map=SEEN)
    assert [case.get("seen") for case in done.cases] == [None, 1]


FIRST, SECOND = assistant(("a", "first", {})).to_dict(), assistant(("b", "second", {})).to_dict()


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ({"traj": [FIRST, SECOND]}, "traj"),
        ({"the run": {"log": [FIRST, SECOND]}}, '"the run".log'),
        (completion(assistant(("a", "first", {}), ("b", "second", {}))).to_dict(), "choices[].message[]"),
        ({"turns": [{"said": [FIRST]}, {"said": [SECOND]}]}, "turns[].said[]"),
        (
            {"request": {"messages": [FIRST]}, "response": completion(SECOND).to_dict()},
            "[request.messages, response.choices[].message[]][]",
        ),
        (
            {"input": [function("a", "first").to_dict()], "output": [function("b", "second").to_dict()]},
            "[input, output][]",
        ),
    ],
)
def test_the_hint_for_messages_elsewhere_finds_every_call(tmp_path, line, path):
    refused = run_import(tmp_path, [line], "openai")
    assert refused.code == 2
    assert "log.jsonl:1" in refused.said
    assert f"pass --messages {shlex.quote(path)}\n" in refused.said
    done = run_import(tmp_path, [line], "openai", "--messages", path)
    assert [case["action"]["kind"] for case in done.cases] == ["first", "second"]


def test_the_calls_of_a_response_beside_the_messages_are_not_lost_in_silence(tmp_path):
    log = [{"messages": [FIRST], "response": completion(SECOND).to_dict()}]
    refused = run_import(tmp_path, log, "openai")
    assert "log.jsonl:1: there are tool calls under `response.choices[].message[]` too" in refused.said
    both, only = re.search(r"--messages '(.*)'; .* --messages (.*)", refused.said).groups()
    assert [len(run_import(tmp_path, log, "openai", "--messages", p).cases) for p in (both, only)] == [2, 1]
    log[0]["response"] = {"role": "assistant", "content": "Done."}
    assert len(run_import(tmp_path, log, "openai").cases) == 1


def test_a_conversation_without_the_named_messages_is_an_error(tmp_path):
    done = run_import(tmp_path, [{"traj": [FIRST]}, {"id": 2}], "openai", "--messages", "traj")
    assert done.code == 2
    assert "log.jsonl:2" in done.said
    assert "no list of messages under `traj`" in done.said


BAD = [
    conversation(assistant(("a", "pay", '{"amount": 1'), ("b", "pay", {"amount": 2})).to_dict()),
    conversation(FIRST, assistant(("c", "look", "{'id': 7}"), ("d", "list", "[1]")).to_dict()),
]


def test_arguments_that_are_not_json_are_counted_and_placed(tmp_path):
    done = run_import(tmp_path, BAD, "openai")
    assert done.code == 2
    places = [line for line in done.said.splitlines() if "log.jsonl" in line]
    wanted = [
        (":1", "message 2: the arguments of `pay` are cut off"),
        (":2", "message 3: the arguments of `look` are not JSON"),
        (":2", "message 3: the arguments of `list` are not a JSON object"),
    ]
    for said, (line, cause) in zip(places, wanted, strict=True):
        assert f"log.jsonl{line}" in said
        assert cause in said
    assert "found 3 calls" in done.said
    assert "--skip-bad-arguments" in done.said


def test_a_flag_leaves_out_only_the_calls_with_bad_arguments(tmp_path):
    done = run_import(tmp_path, BAD, "openai", "--skip-bad-arguments")
    assert [case["action"]["args"] for case in done.cases] == [{"amount": 2}, {}]
    assert "left out 3 calls" in done.said


def test_the_result_of_a_call_that_was_left_out_answers_no_other(tmp_path):
    turn = calls(("x", "other", "{"), ("x", "look", {}))
    log = [conversation(turn, answer("x", "Error"), answer("x", 1), FIRST)]
    done = run_import(tmp_path, log, "openai", "--skip-bad-arguments", map=SEEN)
    assert [case.get("seen") for case in done.cases] == [None, 1]


def with_call(call):
    return {"role": "assistant", "tool_calls": [call]}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Hello", "the message is not a JSON object"),
        ({"content": "Hello"}, "the message has no `role`"),
        (
            {"role": "assistant", "tool_calls": json.dumps(FIRST["tool_calls"])},
            "`tool_calls` has not the shape",
        ),
        (with_call({"name": "pay", "args": {}}), "a tool call has no `function` object"),
        (with_call({"function": {"name": "pay", "parameters": {}}}), "a tool call has no `arguments`"),
        (with_call({"custom": {"name": "sql", "text": "x"}}), "a tool call has no `input`"),
        (with_call({"function": {"arguments": "{}"}}), "the tool call has no name"),
        ({"role": "assistant", "content": [{"type": "tool-call"}]}, "the message holds a `tool-call`"),
        ({"role": "assistant", "content": [{"toolUse": {"name": "pay"}}]}, "the message holds a `toolUse`"),
        ({"role": "model", "parts": [{"functionCall": {"name": "p"}}]}, "the message holds a `functionCall`"),
    ],
)
def test_a_message_of_another_shape_is_an_error_and_not_a_lost_call(tmp_path, message, cause):
    done = run_import(tmp_path, [conversation(FIRST), conversation(message)], "openai")
    assert done.code == 2
    assert "log.jsonl:2" in done.said
    assert f"message 2: {cause}" in done.said


@pytest.mark.parametrize("source", ["anthropic", "json", "csv"])
@pytest.mark.parametrize(
    "message",
    [
        assistant(("a", "pay", {})),
        assistant(function_call={"name": "pay", "arguments": "{}"}),
        function("a", "pay"),
        mcp("mcp_call"),
        item("shell_call", call_id="e", action={"commands": ["ls"]}, **DONE),
    ],
    ids=["chat", "older", "item", "mcp", "shell"],
)
def test_another_source_is_told_that_openai_fits(tmp_path, source, message):
    done = run_import(tmp_path, [conversation(message.model_dump())], source)
    assert done.code == 2
    assert "use --from openai" in done.said
