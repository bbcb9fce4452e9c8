"""`import --from otlp`, on what the exporters of OpenTelemetry's SDK write."""

import io
import json
import resource
import tracemalloc

import pytest
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode, set_span_in_context

from kernos_gitops.corpus.importing import otlp, repeats
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.corpus.importing.map_reader import read_map
from kernos_gitops.corpus.importing.run import ImportOptions, ImportRun
from kernos_gitops.git.listing import on_disk
from tests.support.importing import calls, conversation, run_import
from tests.support.repos import run_cli

CONVERSATION = "gen_ai.conversation.id"
JOIN = """
where: tool == 'cancel'
lookups:
  booking: {tool: look, by: id}
fields:
  latest: results.look
  matching: lookups.booking
"""


class Agent:
    """Records spans with the SDK. Times are in seconds."""

    def __init__(self, **limits):
        self._finished = InMemorySpanExporter()
        provider = TracerProvider(
            resource=Resource({"service.name": "desk"}),
            span_limits=SpanLimits(**limits),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(SimpleSpanProcessor(self._finished))
        self._tracer = provider.get_tracer("desk")

    @property
    def spans(self):
        return self._finished.get_finished_spans()

    def span(self, name, attributes=None, parent=None, at=(0, 1), error=None):
        start, end = ((1_700_000_000 + each) * 10**9 for each in at)
        context = parent and set_span_in_context(parent)
        span = self._tracer.start_span(name, context, attributes=attributes, start_time=start)
        if error:
            span.set_status(StatusCode.ERROR, error)
        span.end(end)
        return span

    def turn(self, conversation=None, parent=None):
        named = {CONVERSATION: conversation} if conversation else {}
        return self.span("invoke_agent desk", {"gen_ai.operation.name": "invoke_agent", **named}, parent)

    def call(self, tool, arguments=None, result=None, more=(), **options):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.id": "call_1",
            "gen_ai.tool.call.arguments": arguments,
            "gen_ai.tool.call.result": result,
            **dict(more),
        }
        recorded = {key: value for key, value in attributes.items() if value is not None}
        return self.span(f"execute_tool {tool}", recorded, **options)


def exported(exporter, keyword, batches):
    text = io.StringIO()
    exporter = exporter(**{keyword: text})
    for batch in batches:
        exporter.export(batch)
    return text.getvalue()


def lines(spans):
    return exported(FileSpanExporter, "stream", ([each] for each in spans))


def batch(spans):
    return exported(FileSpanExporter, "stream", [spans])


OTLP_WRITERS = {
    "a span a line": lines,
    "one batch": batch,
    "indented": lambda spans: json.dumps(json.loads(batch(spans)), indent=2),
    "old scopes": lambda spans: batch(spans).replace("scopeSpans", "instrumentationLibrarySpans"),
    "protobuf": lambda spans: MessageToJson(encode_spans(spans)),
    "snake case": lambda spans: MessageToJson(encode_spans(spans), preserving_proto_field_name=True),
}
WRITERS = {**OTLP_WRITERS, "console": lambda spans: exported(ConsoleSpanExporter, "out", [spans])}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.fixture
def agent():
    return Agent()


def joined(folder, text, map=JOIN):
    done = run_import(folder, text, "otlp", map=map)
    assert done.code == 0, done.said
    return [{key: value for key, value in case.items() if key != "action"} for case in done.cases]


@every_writer
def test_each_tool_span_is_a_case_in_the_order_of_the_input(tmp_path, agent, write):
    structured = {"n": -(2**63), "x": 2.5, "yes": False, "text": "", "list": [1, "é", [], None], "in": {}}
    agent.call("pay", '{"amount": 12}', at=(8, 9))
    agent.span("chat model", {"gen_ai.operation.name": "chat", "gen_ai.tool.name": "pay"})
    agent.span("GET /")
    agent.call("book", structured, error="It failed.")
    agent.span("execute_tool by name", {"gen_ai.tool.call.arguments": ""})
    agent.span("tools/call ping", {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "ping"})
    done = run_import(tmp_path, write(agent.spans), "otlp")
    assert [each["action"] for each in done.cases] == [
        {"kind": "pay", "args": {"amount": 12}},
        {"kind": "book", "args": structured},
        {"kind": "by name", "args": {}},
        {"kind": "ping"},
    ]
    assert "the arguments of 1 call were not recorded" in done.said


@pytest.mark.parametrize("write", OTLP_WRITERS.values(), ids=OTLP_WRITERS)
def test_values_that_json_lacks_become_text(tmp_path, agent, write):
    agent.call("send", {"file": b"\xff\x00", "odd": [float("nan"), float("-inf")]})
    [case] = run_import(tmp_path, write(agent.spans), "otlp").cases
    assert case["action"]["args"] == {"file": "/wA=", "odd": ["NaN", "-Infinity"]}


def test_a_collector_may_write_other_signals_and_empty_requests_between_traces(tmp_path, agent):
    agent.call("pay", {"amount": 12})
    traces = lines(agent.spans).replace('"12"', "12")
    log = '{"resourceMetrics":[{}]}\n{}\n' + traces + '{"resourceLogs":[]}\n{"resourceSpans":[{}]}\n'
    assert run_import(tmp_path, log, "otlp").cases == [{"action": {"kind": "pay", "args": {"amount": 12}}}]


def test_arguments_that_the_length_limit_cut_off_are_bad(tmp_path):
    agent = Agent(max_attribute_length=20)
    for arguments in ("{}", json.dumps({"note": "long " * 9}), [1]):
        agent.call("pay", arguments)
    refused = run_import(tmp_path, batch(agent.spans), "otlp")
    assert refused.cases is None
    assert "span 2: the arguments of `pay` are cut off" in refused.said
    assert "span 3: the arguments of `pay` are not a JSON object" in refused.said
    assert len(run_import(tmp_path, batch(agent.spans), "otlp", "--skip-bad-arguments").cases) == 1


@every_writer
def test_a_map_reads_attributes_and_the_resource(tmp_path, agent, write):
    agent.call("pay", "{}", more={"user.id": 7})
    fields = 'fields:\n  user: attributes."user.id"\n  service: resource."service.name"\n'
    assert joined(tmp_path, write(agent.spans), fields) == [{"user": 7, "service": "desk"}]


@every_writer
@pytest.mark.parametrize("step", [1, -1])
def test_a_result_is_earlier_if_its_span_ended_before_the_call_started(tmp_path, agent, write, step):
    turn = agent.turn()
    agent.call("look", {"id": "A"}, '"old"', parent=turn, at=(1, 2))
    agent.call("look", '{"id": "A"}', '{"seat": 1}', parent=turn, at=(0, 3))
    agent.call("look", {"id": "B"}, {"seat": 2}, parent=turn, at=(4, 5))
    agent.call("look", {"id": "A"}, "still running", parent=turn, at=(4, 6))
    agent.call("look", {"id": "A"}, "of another trace", at=(3, 4))
    agent.call("cancel", {"id": "A"}, parent=turn, at=(5, 7))
    agent.call("look", {"id": "A"}, "later", parent=turn, at=(8, 9))
    assert joined(tmp_path, write(agent.spans[::step])) == [{"latest": {"seat": 2}, "matching": {"seat": 1}}]


@pytest.mark.parametrize("at", [(1, 1), (2, 1)])
def test_a_call_never_gets_its_own_result(tmp_path, agent, at):
    agent.call("look", "{}", "own", at=at)
    assert joined(tmp_path, lines(agent.spans * 2), "fields: {latest: results.look}") == [{}]


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_with_a_second_span_counts_once_and_one_that_was_made_twice_does_not(tmp_path, agent, order):
    turn = agent.turn()
    outer = agent.call("cancel", '{"id": 1, "why": 2}', parent=turn)
    agent.call("cancel", '{"why": 2, "id": 1}', parent=outer)
    agent.call("refund", '{"id": 1}', parent=outer)
    agent.call("cancel", '{"id": 1, "why": 2}', parent=turn)
    done = run_import(tmp_path, lines([*agent.spans[::order], outer]), "otlp")
    assert sorted(case["action"]["kind"] for case in done.cases) == ["cancel", "cancel", "refund"]
    assert "Left out 2 repeats" in done.said


@every_writer
def test_an_error_or_an_unrecorded_result_hides_the_one_before_it(tmp_path, agent, write):
    turn = agent.turn()
    for number, outcome in enumerate([{"result": "not {JSON"}, {"error": "No such booking."}, {}]):
        agent.call("look", {"id": "A"}, parent=turn, at=(4 * number, 4 * number + 1), **outcome)
        agent.call("cancel", {"id": "A"}, parent=turn, at=(4 * number + 2, 4 * number + 3))
    found = [each.get("matching") for each in joined(tmp_path, write(agent.spans))]
    assert found == ["not {JSON", "No such booking.", None]


@every_writer
def test_the_conversation_is_the_nearest_that_is_named_or_else_the_trace(tmp_path, agent, write):
    outer = agent.turn("outer")
    agent.call("a", parent=outer, more={CONVERSATION: 7})
    agent.call("b", parent=agent.turn(parent=outer))
    agent.call("c", parent=agent.turn("inner", outer))
    with_one, with_two = agent.turn(), agent.turn()
    for name, parent in [("sibling", with_one), ("one", with_two), ("two", with_two)]:
        agent.turn(name, parent)
    agent.call("d", parent=with_one)
    agent.call("e", parent=with_two)
    found = joined(tmp_path, write(agent.spans[::-1]), "fields: {id: conversation}")
    trace = f"{with_two.context.trace_id:032x}"
    assert [each["id"] for each in found] == [trace, "sibling", "inner", "outer", "7"]


def test_a_conversation_may_be_spread_over_traces_files_and_formats(tmp_path, agent):
    turns = [agent.turn("c-1"), agent.turn("c-1"), agent.turn("c-2")]
    agent.call("cancel", {"id": "A"}, parent=turns[1], at=(5, 6))
    agent.call("look", {"id": "A"}, "ours", parent=turns[0], at=(1, 2))
    agent.call("look", {"id": "A"}, "theirs", parent=turns[2], at=(3, 4))
    (tmp_path / "turns.json").write_text(WRITERS["protobuf"](agent.spans[:3]))
    (tmp_path / "looks.json").write_text(WRITERS["console"](agent.spans[4:]))
    done = run_import(tmp_path, lines(agent.spans[3:4]), "otlp", "looks.json", "turns.json", map=JOIN)
    assert done.cases == [{"action": {"kind": "cancel"}, "latest": "ours", "matching": "ours"}]


def test_a_span_that_is_its_own_parent_does_not_stall_the_import(tmp_path, agent):
    turn = agent.turn("c-1")
    call = agent.call("pay", parent=turn)
    looped = lines([call]).replace(f"{turn.context.span_id:016x}", f"{call.context.span_id:016x}")
    assert joined(tmp_path, lines([turn, call]) + looped, "fields: {id: conversation}") == [{"id": "c-1"}]


def value(typed):
    return {"attributes": [{"key": "k", "value": typed}]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": 1}, "`name` must be text"),
        ({"attributes": {"a": 1}}, "`attributes` must be a list"),
        ({"attributes": [1]}, "each entry of `attributes` must be a JSON object"),
        ({"attributes": [], "name": "execute_tool"}, "the tool call has no name"),
        (value("bare"), "the value of `k` is not one of OTLP's typed values"),
        (value({"intValue": "1.5"}), "the value of `k` is not"),
        (value({"doubleValue": 10**400}), "the value of `k` is not"),
        (value({"stringValue": "a", "intValue": 1}), "the value of `k` is not"),
        (value({"arrayValue": {"values": [{"dateValue": 1}]}}), "the value of `k` is not"),
        ({"traceId": None}, "the span's trace id is missing"),
        ({"traceId": "ab" * 17}, "the span's trace id is missing, or is not 16 bytes"),
        ({"spanId": {"a": 1}}, "the span's id is missing, or is not 8 bytes"),
        ({"parentSpanId": "z" * 16}, "the span's parent's id is missing, or is not 8 bytes"),
        ({"startTimeUnixNano": None}, "the span has no valid start time"),
        ({"endTimeUnixNano": "9" * 20}, "the span has no valid end time"),
    ],
)
def test_a_bad_span_is_named_with_its_cause(tmp_path, agent, change, cause):
    agent.call("look", "{}")
    request = json.loads(batch(agent.spans * 2))
    request["resourceSpans"][0]["scopeSpans"][0]["spans"][1] |= change
    done = run_import(tmp_path, [{}, request], "otlp", map=JOIN)
    assert done.cases is None
    assert "log.jsonl:2" in done.said
    assert f"span 2: {cause}" in done.said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"spans": []}, "this is neither a request with `resourceSpans` nor a printed span"),
        (3, "this is neither a request"),
        ({"resourceSpans": {}}, "`resourceSpans` must be a list"),
        ({"resourceSpans": [{"scopeSpans": [{"spans": [3]}]}]}, "each entry of `spans` must be"),
        ({"context": "", "start_time": ""}, "`context` must be a JSON object"),
    ],
)
def test_a_line_of_another_shape_is_not_passed_over(tmp_path, agent, line, cause):
    agent.call("look", "{}")
    done = run_import(tmp_path, lines(agent.spans) + json.dumps(line), "otlp")
    assert done.cases is None
    assert "log.jsonl:2" in done.said
    assert cause in done.said


def test_the_wrong_source_is_told_which_one_fits(tmp_path, agent):
    agent.span("execute_tool pay")
    for write in (lines, WRITERS["console"]):
        assert "use --from otlp" in run_import(tmp_path, write(agent.spans), "openai").said
    assert "use --from openai" in run_import(tmp_path, [conversation(calls(("1", "pay", {})))], "otlp").said


@pytest.mark.parametrize("largest_file", [1 << 30, 1 << 16])
def test_a_join_leaves_no_temporary_file_even_if_the_disk_is_full(tmp_path, agent, largest_file):
    agent.call("cancel", "{}", "large " * 10_000)
    (tmp_path / "log.jsonl").write_text(lines(agent.spans) * 100)
    (tmp_path / "map.yml").write_text(JOIN)
    (spool := tmp_path / "spool").mkdir()
    done = run_cli(
        *("import", "log.jsonl", "--from", "otlp", "--map", "map.yml", "-o", "out.jsonl"),
        cwd=tmp_path,
        env={"TMPDIR": str(spool)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
    )
    is_full = largest_file == 1 << 16
    assert ("could not be kept in a temporary file" in done.stderr) == is_full
    assert ((tmp_path / "out.jsonl").exists(), list(spool.iterdir())) == (not is_full, [])


@pytest.mark.parametrize("map_text", [None, JOIN], ids=["plain", "joined"])
def test_five_times_the_input_takes_the_same_memory(tmp_path, agent, map_text, monkeypatch):
    monkeypatch.setattr(repeats, "_REMEMBERED", 100)
    turn = agent.turn("c-1")
    agent.call("look", {"id": "A"}, "large " * 500, parent=turn, at=(1, 2))
    agent.call("cancel", {"id": "A"}, parent=turn, at=(3, 4))
    options = ImportOptions("otlp", map_text and read_map(map_text, "map.yml", otlp.KEYS))

    def peak(copies):
        one, trace = batch(agent.spans), f"{turn.context.trace_id:032x}"
        traces = (one.replace(trace, f"{number + 1:032x}") for number in range(copies))
        (path := tmp_path / "log.jsonl").write_text("".join(traces))
        tracemalloc.start()
        try:
            assert sum(1 for _ in ImportRun([LogFile(on_disk(str(path)))], options).rows()) >= copies
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) < 1.3 * peak(200)
