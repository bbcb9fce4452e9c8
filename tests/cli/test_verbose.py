"""The log names each stage, git call and request with its time, and holds no token and no case."""

import base64
import re

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.gate import RAISE, Gate
from tests.support.repos import FINANCE, jsonl, payment

PRIVATE = FINANCE | {"corpora/finance.jsonl": jsonl([payment(7000, summary="salary of A. Person")])}


def logged(text):
    """What each line of the log is about."""
    lines = [line for line in text.splitlines() if line.startswith("debug: ")]
    return [re.fullmatch(r"debug: (.+) took \d+ ms( and failed)?", line)[1] for line in lines]


@pytest.mark.parametrize("words", [("--verbose", "diff"), ("diff", "--verbose")])
def test_a_command_logs_its_stages_and_prints_the_same(repo, words):
    repo.commit(PRIVATE)
    repo.write(RAISE)
    quiet, done = repo.cli("diff"), repo.cli(*words)
    assert (done.stdout, quiet.stderr) == (quiet.stdout, "")
    stages = ["reading the policies", "replaying the corpora", "proving set finance"]
    assert [each for each in logged(done.stderr) if each in stages] == stages
    assert "salary" not in done.stderr


@pytest.mark.parametrize(
    ("line", "stage"),
    [
        ("eval --policy P --corpus corpora/finance.jsonl", "reading corpora/finance.jsonl"),
        ("test --a P --b P --corpus corpora/finance.jsonl", "reading the rows"),
        ("prove --a P --b P", "proving"),
        ("check", "looking for rules that never decide"),
        ("coverage", "reading corpora/finance.jsonl"),
    ],
)
def test_the_other_commands_log_their_work(repo, line, stage):
    repo.commit(PRIVATE)
    done = repo.cli("--verbose", *line.replace("P", "policies/finance.policy").split())
    assert stage in logged(done.stderr)
    assert "salary" not in done.stderr


def test_a_stage_that_fails_says_so(repo):
    repo.commit(FINANCE)
    repo.write({"corpora/finance.jsonl": '{"salary": \n'})
    done = repo.cli("diff", "--verbose")
    assert re.search(r"^debug: replaying the corpora took \d+ ms and failed$", done.stderr, re.MULTILINE)
    assert (done.returncode, "salary" in done.stderr) == (2, False)


def test_the_action_logs_when_the_runner_debugs(tmp_path):
    settings = {".github/kernos.yml": 'sets:\n  "##[error]x": {policies: [policies/finance.policy]}\n'}
    with FakeGitHub(tmp_path / "hub", PRIVATE | settings) as hub:
        gate, event = Gate(hub, tmp_path), hub.events.pull_request_target(hub.open_pull(RAISE))
        assert logged(gate.spawn(event).log) == []
        hub.traffic.requests.clear()
        log, token = gate.spawn(event, RUNNER_DEBUG="1").log, hub.runner_env["GITHUB_TOKEN"]
        requests = [each for each in logged(log) if re.match("[A-Z]+ /", each)]
        assert len(requests) == len(hub.traffic.api_requests) > 0
    assert {"git fetch", "replaying the corpora", "proving set ## [error]x"} <= {*logged(log)}
    for secret in token, base64.b64encode(f"x-access-token:{token}".encode()).decode(), "salary", "##[":
        assert secret not in log
