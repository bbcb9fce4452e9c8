"""The Action's own files: what runs when the program cannot, and what the workflows promise."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
import threading

import pytest
import yaml

from kernos_gitops.config.settings import SETTINGS_FILE, Settings
from kernos_gitops.corpus import reader
from kernos_gitops.forges import reach
from kernos_gitops.languages.registry import LANGUAGES
from tests.support.fake_github import failure
from tests.support.job import last_resort
from tests.support.repos import ROOT

SHIPPED = ROOT / "kernos_gitops" / "workflows"


@pytest.mark.parametrize("name", ["pull_request_target", "issue_comment", "workflow_run", "push", "schedule"])
def test_the_last_resort_takes_a_green_away_that_rests_on_a_review(gate, hub, approved, name):
    unrelated = hub.open_pull({"README.md": "Agents\n"})
    gate.judge(unrelated)
    hub.commit({"policies/other.policy": "deny when true\n"})
    subject = {"issue_comment": approved.comments[:1], "push": [], "schedule": []}.get(name, [approved])
    assert last_resort(gate, getattr(hub.events, name)(*subject)).returncode == 0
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


def test_the_quick_look_at_a_push_knows_every_kind_of_governed_file():
    endings = [*reader.SUFFIXES, *(ending for language in LANGUAGES for ending in language.suffixes)]
    assert all(name.endswith(reach.ENDINGS) for name in [*endings, Settings().directory_file])
    assert reach.SETTINGS_FILE == SETTINGS_FILE


def test_a_windows_runner_gets_one_line(tmp_path):
    command = [sys.executable, "-I", ROOT / "action" / "install.py", tmp_path]
    done = subprocess.run(command, env={"RUNNER_OS": "Windows"}, capture_output=True, text=True)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert (done.returncode, "Windows" in line, "ubuntu-latest" in line) == (1, True, True)


def test_the_action_installs_every_requirement_but_that_of_import():
    def names(text):
        return set(re.findall(r"^([\w-]+)==", text, re.MULTILINE))

    installed = names("".join(runpy.run_path(ROOT / "action" / "install.py")["shares"](3)))
    assert names((ROOT / "requirements/runtime.txt").read_text()) - installed == {"jmespath"}


def workflows():
    """The text of each review workflow that a newcomer may paste."""
    readme = re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    return [readme, *(path.read_text() for path in sorted(SHIPPED.glob("*.yml")))]


def test_a_workflow_that_a_public_repository_blocks_says_so_in_place():
    blocked = [text for text in workflows() if "pull_request_target" in yaml.safe_load(text)[True]]
    assert len(blocked) == 2
    assert all("public repository" in text and "init --public" in text for text in blocked)


def test_the_workflows_hear_of_stacks_wake_seldom_and_outlast_a_failed_upload():
    for workflow in map(yaml.safe_load, workflows()):
        events = workflow[True]
        for name in events.keys() & {"pull_request", "pull_request_target"}:
            assert "stacked" in events[name]["types"]
        assert events.get("schedule") in (None, [{"cron": "17 */6 * * *"}])
        for step in (step for job in workflow["jobs"].values() for step in job["steps"]):
            assert step.get("continue-on-error", False) == ("upload-artifact" in step.get("uses", ""))


def test_the_last_step_does_without_a_python_that_does_not_run(gate, hub, approved):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    _, env = gate.prepare(hub.events.pull_request_target(approved), PYTHON="false", ACTION=str(ROOT))
    assert subprocess.run(["bash", "-e", "-c", step["run"]], env=env).returncode == 0
    assert gate.state(approved) == "error"
