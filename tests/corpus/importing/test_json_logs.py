"""The layouts and encodings in which a JSON log is saved, and the place that each fault is given."""

import gzip
import json

import pytest

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus.importing.json_values import json_values
from kernos_gitops.corpus.importing.logs import LogFile
from kernos_gitops.git.listing import on_disk
from tests.support.importing import calls, conversation, run_import

NOTES = ["Zoë \u2028 \x85 😀", 'a "]}" and a \\', "[{"]
LOG = [conversation(calls(("a", "note", {"text": text}))) for text in NOTES]
CASES = [{"action": {"kind": "note", "args": {"text": text}}} for text in NOTES]
A, B, C = (json.dumps(each, ensure_ascii=False) for each in LOG)
LINES = f"{A}\n{B}\n{C}\n"
INDENTED = json.dumps(LOG, indent=2, ensure_ascii=False)
LISTS = [json.dumps(each["messages"]) for each in LOG]
LAYOUTS = {
    "lines": LINES,
    "no last line end": LINES.rstrip(),
    "empty lines": f"\n \n{A}\n\n{B}\n\t\n{C}\n\n",
    "joined files with marks": f"{A}\n\ufeff{B}\n\ufeff{C}\n",
    "an array on one line": json.dumps(LOG),
    "an entry a line": f"[\n{A},\n{B},\n{C}\n]\n",
    "commas first": f"[{A}\n,{B}\n,{C}]\n",
    "an array a line": f"[{A}, {B}]\n[]\n[{C}]\n",
    "an indented array": INDENTED,
    "indented values": "\n".join(json.dumps(each, indent="\t") for each in LOG),
    "lists of messages": "\n".join(LISTS),
    "an array of lists of messages": "[\n" + ",\n".join(LISTS) + "\n]",
    "a message a line": "".join(f'{{"messages": [\n{json.dumps(c["messages"][1])}\n]}}\n' for c in LOG),
}


def values(folder, data, name="log.jsonl"):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(json_values(LogFile(on_disk(str(folder / name)))))


def fault(folder, data, name="log.jsonl"):
    with pytest.raises(InputError) as caught:
        values(folder, data, name)
    [problem] = caught.value.problems
    assert problem.file.endswith(name)
    return problem


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cases(tmp_path, layout):
    done = run_import(tmp_path, LAYOUTS[layout], "openai")
    assert done.cases == CASES, done.said


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_mark_line_ends_and_gzip_change_no_value_and_no_place(tmp_path, layout):
    def read(data, name="log.jsonl"):
        return [(place.line, place.entry, value) for place, value in values(tmp_path, data, name)]

    text = LAYOUTS[layout]
    plain, windows = read(text), ("\ufeff" + text.replace("\n", "\r\n")).encode()
    assert plain
    assert read(windows) == read(text.replace("\n", "\r")) == plain
    assert read(gzip.compress(windows), "log.jsonl.gz") == plain
    assert read(gzip.compress(windows[:50]) + gzip.compress(windows[50:]), "log.json.gz") == plain


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_needs_its_option(tmp_path, encoding):
    data = json.dumps(conversation(calls(("a", "note", '{"text": "Zoë"}'))), ensure_ascii=False).encode(
        encoding
    )
    refused = run_import(tmp_path, data, "openai")
    assert refused.code == 2
    assert "log.jsonl:1" in refused.said
    assert "--encoding" in refused.said
    done = run_import(tmp_path, data, "openai", "--encoding", encoding)
    assert done.cases == [{"action": {"kind": "note", "args": {"text": "Zoë"}}}]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{A[:40]}\n{B}\n{C}\n", 1, "cut off"),
        (f"{A[:14]}\n{B}\n", 1, "cut off"),
        (f"{LISTS[0][:-1]}\n{LISTS[1]}\n{LISTS[2]}\n", 1, "cut off"),
        (f"{A}\n\n{B[:-1]}\n{C}\n", 3, "cut off"),
        (f"{A}\n{B}\n{C[:60]}", 3, "cut off"),
        (f"{A[30:]}\n{B}\n", 1, "not valid JSON"),
        (f"{A}\n{B}{C}\n", 2, "not valid JSON"),
        (f"{A}\nINFO the agent started\n", 2, "not valid JSON"),
        (f'{A}\n{{"cost": NaN}}\n', 2, "not valid JSON"),
        (f'{A}\n{{"text": "\\ud83d"}}\n', 2, "half of a surrogate pair"),
        (f"[\n{A},\n{B}\n{C}\n]\n", 4, "not valid JSON"),
        (f"[\n{A},\n\n{B},\n]\n", 5, "not valid JSON"),
        (f"[\n{A},\n{B}\n", 3, "cut off"),
        (f'[\n{A},\n{{"cost": 1e999}}\n]', 3, "out of range"),
        (f"{A}\n" + '{"a":' * 100_000, 2, "nested too deep"),
        (f"{A}\n{B}\n".encode() + b'{"a": "\xff"}\n', 3, "not UTF-8"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 30 else "",
)
def test_a_fault_has_its_file_line_and_cause(tmp_path, text, line, cause):
    problem = fault(tmp_path, text)
    assert (problem.line, cause in str(problem)) == (line, True), problem


def test_lines_are_counted_across_the_pieces_of_a_long_file(tmp_path):
    assert fault(tmp_path, (LINES * 2000).replace("\n", "\r\n") + "{").line == 6001


def test_a_column_counts_characters(tmp_path):
    problem = fault(tmp_path, '{\n  "é": 1,\n  "😀": x\n}')
    assert (problem.line, problem.column) == (3, 8)


@pytest.mark.parametrize(("indent", "line"), [(None, 1), (2, INDENTED.count("\n") + 1)])
def test_a_fault_in_an_array_names_its_entry(tmp_path, indent, line):
    done = run_import(tmp_path, json.dumps([*LOG, conversation(7)], indent=indent), "openai", name="log.json")
    assert done.code == 2
    assert f"log.json:{line}" in done.said
    assert "entry 4, message 2: the message is not a JSON object" in done.said


@pytest.mark.parametrize(
    "text",
    [f"// note\n{INDENTED}", f"```json\n{INDENTED}\n```", f"12:00:01,5 INFO {A}"],
    ids=["comment", "fence", "time"],
)
def test_json_after_other_text_is_not_taken_for_csv(tmp_path, text):
    done = run_import(tmp_path, text, "openai")
    assert "log.jsonl:1" in done.said
    assert "not valid JSON" in done.said
    assert "CSV" not in done.said


def test_gzip_data_that_is_cut_off_gives_no_corpus(tmp_path):
    done = run_import(tmp_path, gzip.compress(LINES.encode())[:-9], "openai", name="log.jsonl.gz")
    assert done.code == 2
    assert "log.jsonl.gz" in done.said
    assert "not whole gzip data" in done.said


@pytest.mark.parametrize("text", ["", "\ufeff\n", "[]", "[\n]\n"])
def test_an_empty_log_gives_no_corpus(tmp_path, text):
    done = run_import(tmp_path, text, "openai")
    assert done.code == 2
    assert "no tool call was found" in done.said


def test_a_line_may_be_as_long_as_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_BYTES", limits.MIB)
    longest = json.dumps("x" * (limits.MIB - 2))
    assert len(values(tmp_path, f"{A}\r\n{longest}\r\n{B}\r\n")) == 3
    problem = fault(tmp_path, f"{A}\n{longest} \n{B}\n")
    assert problem.line == 2
    assert "longer than the limit of 1 MiB" in str(problem)


def test_an_indented_value_has_the_same_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_BYTES", limits.MIB)
    problem = fault(tmp_path, "\n" + json.dumps(["x" * 1000] * 1100, indent=1))
    assert problem.line == 2
    assert "larger than the limit of 1 MiB" in str(problem)
    assert "one value a line" in problem.hint


@pytest.mark.parametrize("indent", [None, 1])
def test_the_commas_of_one_value_have_a_limit(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(limits, "CORPUS_PARTS", 100)
    assert len(values(tmp_path, json.dumps([0] * 101, indent=indent))) == 101
    problem = fault(tmp_path, "\n" + json.dumps([0] * 102, indent=indent))
    assert problem.line == 2
    assert "limit of 100 commas" in str(problem)


def test_a_gzip_file_may_not_unpack_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PACKING_FLOOR", limits.MIB)
    problem = fault(tmp_path, gzip.compress((" " * 999 + "\n").encode() * 3000), "log.jsonl.gz")
    assert "250 times its size" in str(problem)


@pytest.mark.parametrize(
    "arguments", [{"text": "x" * limits.ROW_BYTES}, '{"a":' * 450 + "1" + "}" * 450], ids=["long", "deep"]
)
def test_a_call_past_the_limits_of_a_row_is_refused_at_its_place(tmp_path, arguments):
    done = run_import(tmp_path, [*LOG, conversation(calls(("a", "note", arguments)))], "openai")
    assert done.code == 2
    assert "log.jsonl:4" in done.said
    assert "message 2: its case cannot be stored" in done.said
