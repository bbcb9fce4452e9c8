"""`-` is standard input for `--corpus`, so that a log can be piped through `import` and never stored."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.support.importing import calls, conversation
from tests.support.repos import FINANCE, clean_env, jsonl, limit_policy, payment

POLICY, CORPUS = FINANCE
COMMANDS = {
    "eval": ("eval", "--policy", POLICY, "--json"),
    "test": ("test", "--a", POLICY, "--b", "raised.policy", "--json"),
    "check": ("check", "raised.policy", "--format", "json"),
    "coverage": ("coverage", "--format", "json"),
}
ROWS = jsonl([payment(7000), payment("9000"), payment(20000)])


@pytest.fixture
def files(repo):
    repo.commit(FINANCE | {"raised.policy": limit_policy(10000), "rows.jsonl": ROWS})
    return repo


@pytest.mark.parametrize("name", COMMANDS)
def test_a_piped_corpus_gives_what_its_file_gives(files, name):
    named = files.cli(*COMMANDS[name], "--corpus", "rows.jsonl")
    piped = files.cli(*COMMANDS[name], "--corpus", "-", "--corpus", "-", input=ROWS)
    assert piped.returncode == named.returncode
    assert piped.stdout == named.stdout.replace("rows.jsonl", "standard input")
    assert piped.stdout != files.cli(*COMMANDS[name], "--corpus", "-", input=jsonl([payment(1)])).stdout


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("rows", "words"),
    [("", "it holds no case"), ("\n", "it holds no case"), (ROWS + "{", "cut off"), ("[{}]", "jq -c")],
)
def test_an_empty_or_broken_pipe_fails(files, name, rows, words):
    done = files.cli(*COMMANDS[name], "--corpus", "-", input=rows)
    assert done.returncode == (1 if name == "check" else 2)
    assert "standard input" in done.stdout + done.stderr
    assert words in done.stdout + done.stderr


def test_packed_data_in_a_pipe_is_named(files):
    (files.path / "rows.gz").write_bytes(gzip.compress(ROWS.encode()))
    with (files.path / "rows.gz").open("rb") as packed:
        assert "gunzip" in files.cli(*COMMANDS["eval"], "--corpus", "-", stdin=packed).stderr


def test_a_large_pipe_reaches_the_workers_and_one_past_the_limit_is_refused(files):
    rows = jsonl([payment(1, note="x" * 10_000)])
    files.write({CORPUS: rows * 1000})
    done = files.cli(*COMMANDS["coverage"], "--corpus", "-", input=rows * 1000)
    assert json.loads(done.stdout)["sets"][0]["cases"] == 2000
    refused = files.cli(*COMMANDS["coverage"], "--corpus", "-", input="\n" * ((256 << 20) + 1))
    assert "standard input: it is larger than the limit of 256 MiB" in refused.stderr


@pytest.mark.parametrize(("ending", "code"), [("", 0), ("{", 2)])
def test_a_log_is_piped_into_test_which_fails_if_the_import_does(files, ending, code):
    files.write({"a.policy": "deny when action.args.n > 1", "b.policy": "deny when action.args.n > 5"})
    log = jsonl([conversation(calls(("1", "pay", {"n": 3})))]) * 10_000 + ending
    pipeline = (
        '"$0" -m kernos_gitops import - --from openai -o - | '
        '"$0" -m kernos_gitops test --a a.policy --b b.policy --corpus -'
    )
    before = files.git("status", "--porcelain")
    options = {"cwd": files.path, "env": clean_env(), "capture_output": True, "text": True}
    done = subprocess.run(["sh", "-c", pipeline, sys.executable], input=log, **options)
    assert (done.returncode, "10,000 flips in 10,000 cases" in done.stdout) == (code, code == 0)
    assert ("the import that wrote these rows failed" in done.stderr) == (code == 2)
    assert files.git("status", "--porcelain") == before
