"""The Action's own files: what runs when the program cannot, and what the workflows promise."""

import json
import os
import re
import signal
import subprocess
import sys
import threading

import pytest
import yaml

from tests.support.fake_github import failure
from tests.support.repos import ROOT

SHIPPED = ROOT / "kernos_gitops" / "workflows"


def last_resort(gate, event):
    _, env = gate.prepare(event)
    command = [sys.executable, "-I", "-S", ROOT / "action" / "shut.py"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["pull_request_target", "issue_comment", "workflow_run", "push"])
def test_the_last_resort_takes_a_green_away_that_rests_on_a_review(gate, hub, approved, name):
    unrelated = hub.open_pull({"README.md": "Agents\n"})
    gate.judge(unrelated)
    subject = {"issue_comment": approved.comments[0], "push": "main"}.get(name, approved)
    assert last_resort(gate, getattr(hub.events, name)(subject)).returncode == 0
    assert (gate.state(approved), gate.state(unrelated)) == ("error", "success")
    assert gate.judge(approved) == "success"


def test_the_last_resort_says_when_it_fails(gate, hub, approved):
    hub.traffic.inject("POST .*/statuses/", failure(403, hub.token))
    done = last_resort(gate, hub.events.pull_request_target(approved))
    assert done.returncode == 1
    assert "could not be set (403)" in done.stdout
    assert hub.token not in done.stdout + done.stderr


def test_a_cancelled_job_shuts_the_gate(gate, hub, approved):
    run, env = gate.prepare(hub.events.pull_request_target(approved))
    reached, released = threading.Event(), threading.Event()
    hub.traffic.inject("/permission", lambda request: (reached.set(), released.wait(60)))
    with subprocess.Popen([sys.executable, "-I", ROOT / "action" / "run.py", "github"], env=env) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGTERM)
        code = process.wait(60)
        released.set()
    assert (code, gate.state(approved), run.outputs["state"]) == (3, "error", "error")


def test_the_workspace_cannot_stand_in_for_a_module(gate, hub, pull, tmp_path):
    (command,) = re.findall(r"run: (exec .*)", (ROOT / "action.yml").read_text())
    for name in "kernos_gitops", "click", "json":
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    _, env = gate.prepare(hub.events.pull_request_target(pull))
    env |= {"PYTHON": sys.executable, "ACTION": str(ROOT), "PYTHONPATH": str(tmp_path)}
    assert subprocess.run(["sh", "-c", command], cwd=tmp_path, env=env).returncode == 0
    assert gate.state(pull) == "pending"


def test_the_action_declares_every_output_that_a_run_sets(gate, pull):
    gate.judge(pull)
    declared = yaml.safe_load((ROOT / "action.yml").read_text())["outputs"]
    assert gate.last.outputs.keys() == {*declared, "settled"}  # That one is for its own last step.
    assert all(f"steps.gate.outputs.{name} " in output["value"] for name, output in declared.items())


@pytest.mark.parametrize("name", ["policy-review.yml", "policy-review-public.yml"])
def test_a_review_workflow_has_no_path_filter_and_uploads_the_reports(gate, pull, name):
    workflow = yaml.safe_load((SHIPPED / name).read_text())
    assert "paths" not in json.dumps(workflow[True])  # YAML reads the key `on` as true.
    assert workflow[True]["issue_comment"] is None, "edits and deletions must start a run"
    gate.judge(pull)
    uploads = re.findall(r"outputs\.([\w-]+)", workflow["jobs"]["review"]["steps"][-1]["with"]["path"])
    files = [gate.last.outputs[output] for output in uploads]
    assert [os.path.basename(file) for file in files] == ["report.json", "report.html", "records.jsonl"]
    assert all(map(os.path.getsize, files))


def test_our_own_review_workflow_differs_from_the_shipped_one_only_in_its_steps():
    ours, shipped = (folder / "policy-review.yml" for folder in (ROOT / ".github" / "workflows", SHIPPED))
    assert ours.read_text().partition("steps:")[0] == shipped.read_text().partition("steps:")[0]
