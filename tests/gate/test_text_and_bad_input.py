"""Users' text stays text, and what cannot be read is red."""

import json
import re
from pathlib import Path

import pytest

from tests.support.gate import (
    CORPUS,
    DIRECTORY,
    HOSTILE,
    POLICY,
    RAISE,
    SETTINGS,
    assert_inert,
    crowded,
    limit,
)
from tests.support.repos import FINANCE, jsonl, payment


def runner_commands(log):
    """The lines that a runner would obey. It ends a line at a carriage return too."""
    commands, resume = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        line = line.strip()
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.removeprefix('::stop-commands::')}::"
        elif line.startswith("::") or "##[" in line:
            commands.append(line)
    assert not resume, "commands were never resumed"
    return commands


def test_text_from_policies_corpora_file_names_and_comments_is_inert(start):
    value = f"{HOSTILE}\n::error::forged\r::error::forged"
    rule = f"deny when action.target != {json.dumps(HOSTILE)} and action.amount > %d\n"
    corpus = f"corpora/{HOSTILE.replace('/', '')}.jsonl"
    gate, hub = start({POLICY: rule % 1, corpus: jsonl([payment(5, target=value, kind=value)])})
    pull = hub.open_pull({POLICY: rule % 9})
    gate.judge(pull)
    hub.comment(pull, f"/kernos {HOSTILE}", by="colleague")
    assert gate.say(pull, f"/kernos approve {gate.last.ids} {HOSTILE}") == "success"
    assert "@acme/team" in gate.report(pull)
    for markdown in gate.report(pull), gate.last.summary, *gate.notices(pull):
        assert_inert(markdown)
    assert not any("forged" in command for command in runner_commands(gate.last.log))


def test_text_in_an_error_is_inert(gate, hub):
    name = "corpora/a,line=9::b%0A\n::error::forged @acme.jsonl"
    pull = hub.open_pull({name: "{\n", POLICY: f"::error::forged {HOSTILE}\n"})
    assert gate.judge(pull) == "failure"
    assert_inert(gate.report(pull))
    commands = runner_commands(gate.last.log)
    assert commands
    assert all(re.match(r"::error file=(policies|corpora)/[^,:]+,line=1[,:]", line) for line in commands), (
        commands
    )


def test_thousands_of_flips_fit_with_true_totals_and_all_of_them_block(start):
    base, change = crowded()
    gate, hub = start(base)
    pull = hub.open_pull(change)
    assert gate.judge(pull) == "pending"
    comment, run = gate.report(pull), gate.last
    assert len(comment) < 60_000
    assert "5,000" in comment
    assert_inert(comment)
    assert len(comment) < len(run.summary) <= len(run.summary.encode()) < 2**20
    assert sum(len(item["flips"]) for item in run.report["items"]) == 5000 == int(run.outputs["flips"])
    shown = [item["id"] for item in run.report["items"] if item["id"] in comment]
    offered = re.findall(r"/kernos approve(?: [a-z2-7]{26})+", comment)
    assert 0 < len(shown) < 100
    assert gate.say(pull, "\n".join(f"{line} read them all" for line in offered)) == "pending"
    assert 0 < int(gate.last.outputs["approved"]) <= len(shown)


def test_a_report_of_ten_megabytes_goes_through_files(start):
    rule = "deny when action.target != null and action.amount > %d\n"
    cases = jsonl(payment(5, target=f"{number:05}" * 1000) for number in range(2100))
    gate, hub = start({POLICY: rule % 1, CORPUS: cases})
    pull = hub.open_pull({POLICY: rule % 9})
    run = gate.spawn(hub.events.pull_request_target(pull))
    assert (run.code, gate.state(pull), run.outputs["flips"]) == (0, "pending", "2100")
    assert Path(run.outputs["report"]).stat().st_size > 10**7
    assert max(map(len, run.outputs.values())) < 1000


LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


@pytest.mark.parametrize(
    ("files", "place", "cause"),
    [
        ({POLICY: "# Limits\ndeny when action.amount > > 5\n"}, f"{POLICY}:2:27", "expected"),
        ({CORPUS: FINANCE[CORPUS] + "{oops\n"}, f"{CORPUS}:8", "JSON"),
        ({CORPUS: LFS}, CORPUS, "LFS"),
        ({POLICY: b"# caf\xe9\n"}, POLICY, "UTF-8"),
        ({SETTINGS: "sets:\n  finance:\n    policies: [policies/finanse.policy]\n"}, SETTINGS, "finanse"),
        ({SETTINGS: "reveiw: {}\n"}, f"{SETTINGS}:1", "reveiw"),
        ({DIRECTORY: '{"users": '}, f"{DIRECTORY}:1", "JSON"),
    ],
    ids=["syntax", "row", "lfs", "encoding", "pattern", "key", "directory"],
)
def test_bad_input_is_red_and_explained(gate, hub, files, place, cause):
    pull = hub.open_pull(files)
    assert gate.judge(pull) == "failure" == gate.last.outputs["state"]
    for text in gate.report(pull), gate.last.summary:
        assert place in text
        assert cause in text
        assert "0 flips" not in text
    file, *position = place.split(":")
    annotation = f"::error file={file}" + "".join(f",line={line}" for line in position[:1])
    assert any(command.startswith(annotation) for command in runner_commands(gate.last.log))


def test_a_conflict_names_the_file_and_takes_the_green_away(gate, hub, approved):
    hub.commit(limit(6000))
    assert gate.judge(approved) == "failure"
    assert POLICY in gate.report(approved)
    assert "conflict" in gate.report(approved)


def test_a_file_that_is_broken_on_the_base_can_be_mended(gate, hub):
    hub.commit({POLICY: "deny when"})
    pull = hub.open_pull(RAISE)
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "success"


def test_a_crash_half_way_is_never_green(gate, hub, approved, monkeypatch):
    def crash(*args, **options):
        raise MemoryError

    monkeypatch.setattr("kernos_gitops.api.Analysis.assess", crash)
    with pytest.raises(MemoryError):
        gate.run(hub.events.pull_request_target(approved))
    assert gate.state(approved) == "error"


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH"])
def test_a_missing_variable_is_named(gate, hub, pull, name):
    run = gate.run(hub.events.pull_request_target(pull), **{name: ""})
    assert (run.code, hub.traffic.requests) == (2, [])
    assert name in run.log


@pytest.mark.parametrize(("api", "cure"), [("", "input `token`"), ("/api/v1", "in the body of a review")])
def test_an_empty_token_is_explained_for_the_forge(gate, hub, pull, api, cure):
    variables = {"GITHUB_TOKEN": "", "GITHUB_API_URL": hub.runner_env["GITHUB_API_URL"] + api}
    log = gate.run(hub.events.pull_request_target(pull), **variables).log
    assert cure in log
    assert "kernos-gitops diff" not in log


def test_a_fault_in_the_advice_leaves_the_verdict_alone(gate, approved, monkeypatch):
    def crash(*args):
        raise RecursionError

    monkeypatch.setattr("kernos_gitops.authoring.annotations.annotate", crash)
    assert gate.judge(approved) == "success" == gate.last.outputs["state"]
    assert "no advice: RecursionError" in gate.last.log


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ({DIRECTORY: "{"}, "success"),
        ({SETTINGS: "sets: {one: {policies: [policies/none.policy]}}"}, "success"),
        ({SETTINGS: "policies: ["}, "failure"),
    ],
)
def test_a_broken_base_holds_up_other_files_only_if_it_hides_which_are_governed(gate, hub, fault, state):
    hub.commit(fault)
    other, governed = hub.open_pull({"README.md": "Limits\n"}), hub.open_pull(RAISE)
    assert (gate.judge(other), gate.judge(governed)) == (state, "failure")
    assert len(gate.reports(other)) == (state == "failure")
