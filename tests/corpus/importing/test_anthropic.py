"""`import --from anthropic`, on what the `anthropic` library's own types write."""

import pytest
from anthropic import types
from anthropic.types import beta
from pydantic import BaseModel

from tests.support.importing import calls, conversation, run_import

SEEN = "fields:\n  seen: results.look\n"


@pytest.fixture(params=[BaseModel.model_dump, lambda model: model.to_dict()], ids=["nulls", "set keys"])
def dump(request):
    """A program logs either every field of a model, or only those that the API sent."""
    return request.param


def use(call_id, name, **arguments):
    return types.ToolUseBlock(type="tool_use", id=call_id, name=name, input=arguments)


def reply(*blocks):
    usage = types.Usage(input_tokens=1, output_tokens=1)
    return types.Message(id="m", type="message", role="assistant", model="m", content=blocks, usage=usage)


def turn(*blocks):
    return {"role": "assistant", "content": [block.to_dict() for block in blocks]}


def results(*each, **more):
    blocks = [
        types.ToolResultBlockParam(type="tool_result", tool_use_id=call_id, content=content, **more)
        for call_id, content in each
    ]
    return {"role": "user", "content": blocks}


def with_input(value):
    return {"role": "assistant", "content": [use("a", "pay").to_dict() | {"input": value}]}


def seen(folder, *messages, map=SEEN):
    done = run_import(folder, [conversation(*messages)], "anthropic", map=map)
    assert done.code == 0, done.said
    return [case.get("seen") for case in done.cases]


def test_each_call_of_a_turn_is_a_case_in_order(tmp_path, dump):
    message = reply(
        types.ThinkingBlock(type="thinking", thinking="Hm.", signature="s"),
        types.RedactedThinkingBlock(type="redacted_thinking", data="d"),
        types.TextBlock(type="text", text="One moment."),
        use("a", "refund", amount=12.5, to="Zoë", note=None),
        use("b", "close"),
    )
    assert run_import(tmp_path, [conversation(dump(message))], "anthropic").cases == [
        {"action": {"kind": "refund", "args": {"amount": 12.5, "to": "Zoë", "note": None}}},
        {"action": {"kind": "close", "args": {}}},
    ]


def test_arguments_may_be_the_json_text_that_a_stream_gave(tmp_path):
    done = run_import(tmp_path, [conversation(with_input('{"amount": 5}'), with_input(""))], "anthropic")
    assert [case["action"]["args"] for case in done.cases] == [{"amount": 5}, {}]


def test_calls_that_the_server_made_are_cases_and_their_results_are_in_the_same_turn(tmp_path, dump):
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    blocks = [
        types.ServerToolUseBlock(type="server_tool_use", id="a", name="web_search", input={"query": "q"}),
        types.WebSearchToolResultBlock(type="web_search_tool_result", tool_use_id="a", content=error),
        beta.BetaMCPToolUseBlock(type="mcp_tool_use", id="b", name="look", server_name="shop", input={}),
        beta.BetaMCPToolResultBlock(
            type="mcp_tool_result", tool_use_id="b", is_error=False, content=[{"type": "text", "text": "1"}]
        ),
        types.ToolUseBlock(type="tool_use", id="c", name="pay", input={}, toolset_name="bank"),
    ]
    message = {"role": "assistant", "content": list(map(dump, blocks))}
    field_map = "fields:\n  seen: '[tool, namespace, results.web_search.error_code, results.look]'\n"
    assert seen(tmp_path, message, map=field_map) == [
        ["web_search", None, None, None],
        ["look", "shop", "unavailable", None],
        ["pay", "bank", "unavailable", 1],
    ]


IMAGE = types.ImageBlockParam(type="image", source={"type": "base64", "media_type": "image/png", "data": ""})


@pytest.mark.parametrize(
    ("content", "more", "value"),
    [
        ("No such order", {"is_error": True}, "No such order"),
        ('{"error": "gone"}', {"status": "failed"}, {"error": "gone"}),
        ('{"n": 2', {}, '{"n": 2'),
        ([IMAGE, types.TextBlockParam(type="text", text='{"n": 2}')], {}, {"n": 2}),
        (None, {}, None),
    ],
)
def test_any_later_result_takes_the_place_of_an_earlier_one(tmp_path, content, more, value):
    first = turn(use("a", "look")), results(("a", '{"n": 1}'))
    second = turn(use("b", "look")), results(("b", content), **more)
    assert seen(tmp_path, *first, *second, turn(use("c", "pay"))) == [None, {"n": 1}, value]


def test_a_call_that_is_still_running_waits_for_its_last_result(tmp_path):
    started = turn(use("a", "look")), results(("a", "Started"), status="running"), turn(use("b", "wait"))
    ended = results(("a", '{"n": 1}'), status="completed"), turn(use("c", "pay"))
    assert seen(tmp_path, *started, *ended) == [None, None, {"n": 1}]


def test_results_go_by_id_and_not_by_order(tmp_path):
    both = turn(use("a", "look"), use("b", "other")), results(("b", "2"), ("a", "1"), ("trimmed", "3"))
    assert seen(tmp_path, *both, turn(use("c", "pay"))) == [None, None, 1]


def test_an_id_used_twice_in_a_turn_is_answered_in_order(tmp_path):
    both = turn(use("x", "other"), use("x", "look")), results(("x", "1"), ("x", "2"))
    assert seen(tmp_path, *both, turn(use("x", "pay"))) == [None, None, 2]


def test_an_id_used_again_in_a_later_turn_belongs_to_that_turn(tmp_path):
    look, other = turn(use("x", "look")), turn(use("x", "other"))
    messages = other, look, results(("x", "1")), look, other, results(("x", "2")), other
    assert seen(tmp_path, *messages) == [None, None, 1, 1, 1]


@pytest.mark.parametrize(("key", "path"), [(None, "@"), ("response", "response")])
def test_a_log_of_responses_is_read_with_the_path_of_its_hint(tmp_path, dump, key, path):
    log = [dump(reply(use("a", name))) for name in ("first", "second")]
    log = [{key: each} for each in log] if key else log
    assert f"pass --messages {path}\n" in run_import(tmp_path, log, "anthropic").said
    done = run_import(tmp_path, log, "anthropic", "--messages", path)
    assert [case["action"]["kind"] for case in done.cases] == ["first", "second"]


def test_arguments_that_are_not_json_are_counted_and_can_be_left_out(tmp_path):
    log = [conversation(turn(use("a", "close")))] + [conversation(with_input('{"amount": '))] * 12
    refused = run_import(tmp_path, log, "anthropic")
    assert refused.code == 2
    assert refused.said.count("message 2: the arguments of `pay` are cut off") == 10
    assert "log.jsonl:11" in refused.said
    assert "found 12 calls" in refused.said
    done = run_import(tmp_path, log, "anthropic", "--skip-bad-arguments")
    assert done.cases == [{"action": {"kind": "close", "args": {}}}]
    assert "left out 12 calls" in done.said


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"content": []}, "the message has no `role`"),
        ({"role": "assistant", "content": use("a", "pay").to_dict()}, "`content` has not the shape"),
        ({"role": "assistant", "content": [{"toolUse": {}}]}, "a block of the content has no `type`"),
        (calls(("a", "pay", {})), "the message holds a tool call as OpenAI writes one"),
    ],
)
def test_a_message_of_another_shape_is_an_error_and_not_a_lost_call(tmp_path, message, cause):
    done = run_import(tmp_path, [conversation(turn(use("a", "pay"))), conversation(message)], "anthropic")
    assert done.code == 2
    assert "log.jsonl:2" in done.said
    assert f"message 2: {cause}" in done.said


@pytest.mark.parametrize("source", ["openai", "json", "csv"])
def test_another_source_is_told_that_anthropic_fits(tmp_path, source):
    done = run_import(tmp_path, [conversation(reply(use("a", "pay")).model_dump())], source)
    assert done.code == 2
    assert "use --from anthropic" in done.said


def test_the_hint_comes_even_if_the_first_call_is_far_into_the_file(tmp_path):
    log = [conversation()] * 10_000 + [conversation(turn(use("a", "pay")))]
    done = run_import(tmp_path, log, "openai")
    assert "log.jsonl:10001" in done.said
    assert "use --from anthropic" in done.said
