"""This module makes a release when an event calls for one."""

import json

from kernos_gitops.core.errors import Problem
from kernos_gitops.gate.payload import Payload
from kernos_gitops.gate.release.publish import Publisher
from kernos_gitops.gate.run import Run
from kernos_gitops.report.escape import block
from kernos_gitops.review.commands import parse

_SUMMARY_LINES = 500


def release_on(run: Run, event: str, payload: Payload) -> int:
    """Releases if the event calls for it, and returns the exit code: 1 if the release is refused."""
    if not _calls_for_release(run, event, payload):
        return 0
    runner = run.runner
    outcome = Publisher(run, runner.warn).release(payload.after)
    runner.outputs["versions"] = json.dumps(outcome.tags)
    lines = list(outcome.lines())
    runner.log("\n".join(lines))
    shortened = "\n".join(line[:500] for line in lines[:_SUMMARY_LINES])
    runner.summarise(f"### Policy release\n\n{block(shortened)}")
    if outcome.plan.refused:
        runner.annotate("error", [Problem("The release was refused. The job's summary says why.")])
    return int(outcome.plan.refused)


def _calls_for_release(run: Run, event: str, payload: Payload) -> bool:
    """Whether this is a push to the default branch, a possible late approval, or a run by hand."""
    if event == "push":
        return not payload.deleted and payload.ref == f"refs/heads/{run.forge.default_branch}"
    if event == "issue_comment" and payload.issue:
        if payload.comment and not parse(payload.comment.body or ""):
            return False
        if payload.issue.pull_request is None:
            return True
        return payload.issue.state != "open" and run.forge.pull(payload.issue.number).merged_at is not None
    return event == "workflow_dispatch"
