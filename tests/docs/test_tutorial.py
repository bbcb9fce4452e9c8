"""The tutorial is followed as written: its commands in a real shell, its other steps on the fake GitHub."""

import os
import re
import subprocess
import sysconfig
from datetime import UTC, datetime

import pytest
import yaml

from kernos_gitops.review.attempts import EXAMPLE_ID
from tests.support.fake_github import FakeGitHub
from tests.support.gate import Gate, is_acknowledged
from tests.support.manual import FENCE
from tests.support.releases import decisions, evidence_in
from tests.support.repos import ROOT, clean_env, run_cli

REVIEWER, TAG = "example_finance_lead", "policy/payments/v2"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def shows(quoted, printed):
    """Whether the output is as quoted, but for dates and commits. A line `...` stands for any lines."""
    quoted, printed = (re.sub(r"\b(\d{4}-\d\d-\d\d|[0-9a-f]{12})\b", "*", text) for text in (quoted, printed))
    lines = (r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in quoted.splitlines())
    return re.fullmatch("".join(lines), printed) is not None


class Reader:
    """Takes the page's numbered steps in order, as the login ``author``."""

    def __init__(self, hub, folder):
        self.hub, self.folder, self.gate = hub, folder / "policies", Gate(hub, folder)
        self.folder.mkdir()
        self.steps = re.split(r"^## \d+\. ", page("tutorial.md"), flags=re.MULTILINE)[1:]
        self.printed = ""
        self._env = clean_env(
            {
                "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
                "PYTHONPATH": str(ROOT),
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": "http.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: token {hub.issue_token('author')}",
            }
        )

    def follow(self, title):
        """Runs the next step's commands, checks the output that it quotes, and returns its text."""
        step = self.steps.pop(0)
        assert step.startswith(f"{title}\n")
        previous = None
        for language, text in FENCE.findall(step):
            if language == "sh":
                self._run(text)
            elif previous == "sh":
                assert shows(text, self.printed), self.printed
            else:
                assert text.startswith("/kernos "), "nothing checks this block"
            previous = language
        # The fake's clock moves only when told, and the reader's tags and commits are dated by the real one.
        self.hub.now = max(self.hub.now, datetime.now(UTC).replace(microsecond=0))
        return step

    def _run(self, script):
        script = script.replace("REPOSITORY_URL", f"{self.hub.url}.git")
        script = script.replace("OWNER/REPO@REF", "acme/kernos-gitops@v1")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=self._env, **options)
        assert done.returncode == 0, script + done.stdout
        self.printed = done.stdout

    def workflow(self, job, event):
        """Runs the Action as the workflow that the reader pushed would."""
        workflow = yaml.safe_load(self.hub.history.read("main", f".github/workflows/policy-{job}.yml"))
        assert event.name in workflow[True]  # YAML 1.1 reads `on` so.
        run = self.gate.run(event, KERNOS_ONLY=workflow["jobs"][job]["steps"][0]["with"]["only"])
        assert run.code == 0, run.log

    def comment(self, pull, body, by):
        comment = self.hub.comment(pull, body, by)
        self.workflow("review", self.hub.events.issue_comment(comment))
        return is_acknowledged(comment), self.gate.state(pull)

    def push_arrives(self):
        for job in "review", "release":
            self.workflow(job, self.hub.events.push())


@pytest.fixture
def hub(tmp_path):
    """An empty repository, in which the second person may write."""
    with FakeGitHub(tmp_path / "hub", {}) as hub:
        hub.history.git.references.delete("refs/heads/main")
        hub.pushes.clear()
        hub.permissions[REVIEWER] = "write"
        yield hub


def test_the_tutorial_leads_from_an_empty_repository_to_a_verified_tag(hub, tmp_path):
    reader = Reader(hub, tmp_path)
    reader.follow("Set up the repository")
    reader.follow("Write a policy")
    reader.follow("Publish the first version")
    reader.push_arrives()
    assert list(hub.tags()) == ["policy/payments/v1"]

    reader.follow("Raise the limit")
    step = reader.follow("Open a pull request")
    pull = hub.open_pull(branch="raise-limit", head=hub.tip("raise-limit"))
    reader.workflow("review", hub.events.pull_request_target(pull, "opened"))
    report = reader.gate.report(pull)
    assert reader.gate.state(pull) == "pending"
    for text in step, page("reviewing.md"):
        quoted = re.findall(r"^> (.+)", text, re.MULTILINE)
        assert quoted
        assert [line for line in quoted if line not in report.splitlines()] == []

    [(_, example)] = FENCE.findall(reader.follow("Have it approved"))
    [ids] = set(re.findall(r"^/kernos approve (.*\S)", report, re.MULTILINE))
    approval = example.replace(EXAMPLE_ID, ids)
    assert reader.comment(pull, approval, "author") == (False, "pending")
    assert reader.comment(pull, approval, REVIEWER) == (True, "success")

    reader.follow("Merge")
    hub.merge(pull)
    reader.push_arrives()
    [decided] = decisions(evidence_in(hub.tags()[TAG].message))
    assert (decided["login"], decided["decision"], decided["late"]) == (REVIEWER, "approved", False)
    assert approval == f"/kernos approve {decided['approval_id']} {decided['reason']}\n"

    reader.follow("Verify the tag")
    assert reader.steps == []
    done = run_cli("verify", TAG, cwd=reader.folder, env=hub.runner_env)
    assert (done.returncode, done.stdout) == (0, f"{TAG}: verified, and confirmed on the forge\n")

    # The page on audits opens with the log that the tutorial ends in.
    audit = FENCE.findall(page("audit.md"))
    assert shows(next(text for language, text in audit if language == "text"), reader.printed)
