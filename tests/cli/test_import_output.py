"""What `import` writes, and what it leaves alone when it fails."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
import sys
import time

import pytest

from kernos_gitops.cli.corpus_output import write_corpus
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from tests.support.importing import calls, conversation
from tests.support.repos import clean_env, jsonl, run_cli
from tests.support.terminals import read_all

ONE = jsonl([conversation(calls(("1", "pay", {"to": "Zoë", "amount": 5}), ("2", "read", {})))])
ROWS = '{"action":{"kind":"pay","args":{"to":"Zoë","amount":5}}}\n{"action":{"kind":"read","args":{}}}\n'
PIPED = [sys.executable, "-m", "kernos_gitops", "import", "-", "--from", "openai", "-o", "out.jsonl"]


def imported(folder, log, output, *more):
    (folder / "log.jsonl").write_text(log)
    return run_cli("import", "log.jsonl", *more, "--from", "openai", "-o", output, cwd=folder)


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz", "json", "json.gz"])
def test_the_same_input_gives_the_same_bytes_and_a_corpus_that_can_be_read(tmp_path, ending):
    for name in ("a", "new/folder/b"):
        assert imported(tmp_path, ONE, f"{name}.{ending}").returncode == 0
    data = (tmp_path / f"a.{ending}").read_bytes()
    assert data == (tmp_path / f"new/folder/b.{ending}").read_bytes()
    if ending.endswith(".gz"):
        assert data[3:8] == bytes(5), "the header holds a name or a time"
        data = gzip.decompress(data)
    assert data.decode() == ROWS or json.loads(data) == list(map(json.loads, ROWS.splitlines()))
    (tmp_path / "p.policy").write_text("deny when action.args.amount == 5")
    decided = run_cli("eval", "--policy", "p.policy", "--corpus", f"a.{ending}", "--json", cwd=tmp_path)
    assert [json.loads(line)["decision"] for line in decided.stdout.splitlines()] == ["deny", "allow"]


def test_several_files_keep_their_order_and_one_without_calls_is_named(tmp_path):
    (tmp_path / "later.jsonl.gz").write_bytes(gzip.compress(ONE.replace("pay", "buy").encode()))
    (tmp_path / "quiet.jsonl").write_text(jsonl([conversation()]))
    done = imported(tmp_path, ONE, "-", "quiet.jsonl", "later.jsonl.gz", "./log.jsonl")
    assert done.stdout == ROWS + ROWS.replace("pay", "buy")
    assert done.stderr.startswith("Wrote 4 cases to standard output:\n  2  read\n  1  buy\n  1  pay\n")
    assert "warning: quiet.jsonl: it has no tool call" in done.stderr


@pytest.mark.parametrize(
    "log",
    [
        ONE * 3000 + "{",
        ONE + jsonl([conversation(calls(("1", "pay", "{oops")))]),
        ONE + jsonl([conversation(calls(("1", "pay", {"text": "x" * (1 << 20)})))]),
        jsonl([conversation()]),
        "",
    ],
    ids=["cut off", "bad arguments", "a case too long", "no call", "empty"],
)
def test_a_failure_leaves_the_output_as_it_was(tmp_path, log):
    (tmp_path / "out.jsonl").write_text("the corpus before")
    assert [imported(tmp_path, log, name).returncode for name in ("out.jsonl", "a/b/new.jsonl")] == [2, 2]
    assert (tmp_path / "out.jsonl").read_text() == "the corpus before"
    assert sorted(os.listdir(tmp_path)) == ["log.jsonl", "out.jsonl"]


def test_it_refuses_an_output_that_is_an_input_or_no_corpus(tmp_path):
    assert "this is an input too" in imported(tmp_path, ONE, "./log.jsonl").stderr
    assert (tmp_path / "log.jsonl").read_text() == ONE
    assert "a corpus's name ends in" in imported(tmp_path, ONE, "out.csv").stderr
    assert imported(tmp_path, ONE, "out.jsonl", "missing.jsonl").returncode == 2
    (tmp_path / "loop.jsonl").symlink_to("loop.jsonl")
    assert imported(tmp_path, ONE, "loop.jsonl").returncode in (2, 3)
    assert sorted(os.listdir(tmp_path)) == ["log.jsonl", "loop.jsonl"]


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_cancelled_import_leaves_nothing_behind(tmp_path, sent):
    options = {"stdin": subprocess.PIPE, "preexec_fn": lambda: signal.signal(sent, signal.SIG_DFL)}
    with subprocess.Popen(PIPED, cwd=tmp_path, env=clean_env(), **options) as process:
        process.stdin.write(ONE.encode() * 10_000)  # This is more than a pipe holds, so it has begun.
        assert len(os.listdir(tmp_path)) == 1
        process.send_signal(sent)
        assert process.wait() == 130
    assert os.listdir(tmp_path) == []


def test_a_terminal_shows_progress(tmp_path):
    screen, device = pty.openpty()
    env = clean_env({"TERM": "xterm", "COLUMNS": "80"})
    with subprocess.Popen(PIPED, cwd=tmp_path, env=env, stdin=subprocess.PIPE, stderr=device) as process:
        os.close(device)
        process.stdin.write(ONE.encode() * 2000)
        time.sleep(1.5)  # A run shows progress only once it has taken a while.
        process.stdin.write(ONE.encode() * 2000)
        process.stdin.close()
        shown = read_all(screen)
    assert re.search(r"Read [\d,]+ lines, and made [\d,]+ cases", shown)
    assert "Wrote 8,000 cases" in shown


def test_a_corpus_that_would_unpack_too_far_to_be_read_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PACKING_FLOOR", limits.MIB)
    rows = [json.dumps({"note": "x" * 10_000}).encode()] * 300
    with pytest.raises(InputError, match="250 times its size"):
        write_corpus(rows, str(tmp_path / "out.jsonl.gz"))
    assert os.listdir(tmp_path) == []
    write_corpus(rows, str(tmp_path / "out.jsonl"))
    assert (tmp_path / "out.jsonl").read_bytes().splitlines() == rows
