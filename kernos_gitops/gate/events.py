"""This module picks the work that each event calls for. An event says what is meant; the forge, the rest."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.trace import timed
from kernos_gitops.forges.connect import connect
from kernos_gitops.forges.environment import Environment, required, required_path
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.blocking import block_green_merges, block_merge, explained
from kernos_gitops.gate.payload import Payload, read_payload
from kernos_gitops.gate.pull_request import Gate
from kernos_gitops.gate.queue import settle_group
from kernos_gitops.gate.release.event import release_on
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.runner import ActionRunner
from kernos_gitops.gate.status import latest_statuses
from kernos_gitops.gate.sweep import WITHDRAWN, BasePush, sweep
from kernos_gitops.git.fetched import FetchedRepository

_BRANCHES = "refs/heads/"


def handle(
    variables: Mapping[str, str],
    now: Callable[[], datetime] = lambda: datetime.now(UTC),
    sleep: Callable[[float], None] = time.sleep,
    out: TextIO | None = None,
) -> int:
    """Acts on the event that the runner's variables describe, and returns the exit code."""
    env, name = Environment.read(variables), required(variables, "GITHUB_EVENT_NAME")
    if name not in _HANDLERS:
        hint = f"use {', '.join(_HANDLERS)}"
        raise InputError.at(None, f"the event {name} is not one that we act on", hint=hint)
    payload = read_payload(required_path(variables, "GITHUB_EVENT_PATH"))
    folder = _own_folder(required_path(variables, "RUNNER_TEMP"))
    runner = ActionRunner(variables, folder, out or sys.stdout)
    with connect(env, now, sleep) as forge, ExitStack() as stack:
        stack.callback(shutil.rmtree, folder / "scratch.git", ignore_errors=True)
        fetched_repo = FetchedRepository(
            env.web_url, env.token, variables, folder / "scratch.git", sleep, forge.download_lfs
        )
        run = Run(forge, fetched_repo, now, sleep, runner)
        reviewed = False
        try:
            if "review" in env.duties:
                with timed(f"handling the event {name}"):
                    _HANDLERS[name](run, payload)
            reviewed = run.settled = True
            code = release_on(run, name, payload) if "release" in env.duties else 0
        except BaseException as error:
            if not reviewed:
                runner.outputs["state"] = "error"
            runner.annotate("error", [Problem(str(explained(error)))])
            raise
        finally:
            _conclude(run)
        for extra in run.afterwards:
            extra()
    return code


def _own_folder(temp: Path) -> Path:
    try:
        temp.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="kernos-gitops-", dir=temp))
    except OSError as error:
        raise InputError.at(str(temp), f"RUNNER_TEMP cannot be written to: {error.strerror}") from None


def _conclude(run: Run) -> None:
    for sha, update in run.statuses.items():
        run.runner.log(f"{sha[:12]} is {update.state}: {update.words}")
    if run.statuses and run.runner.outputs["state"] != "error":
        run.runner.outputs["state"] = max(run.statuses.values(), key=lambda update: update.severity).state
    if run.settled:
        run.runner.outputs["settled"] = "true"
    run.runner.write_outputs()


def _settle(run: Run, number: int, head: str | None = None, pulls: list[Pull] | None = None) -> Gate:
    gate = Gate(run, number, head, with_results=True)
    try:
        gate.settle(pulls)
    finally:
        gate.write_results()
    return gate


def _pull_request(run: Run, payload: Payload) -> None:
    pull = payload.pull_request
    number = (pull.number if pull else None) or payload.number
    if number is None:
        raise _missing("pull_request.number")
    head = pull.head.sha if pull and pull.head else None
    if "base" in (payload.changes or {}):
        try:
            _settle_stacks(run, number)
        except BaseException as error:
            if head:
                block_merge(run, head, error)
            raise
    run.afterwards.append(_settle(run, number, head).advise)


def _settle_stacks(run: Run, number: int) -> None:
    """Checks the stack above a retargeted pull request again: it has a new trunk, and may get no event."""
    pulls = run.forge.open_pulls(twice=True)
    trunks = {pull.trunk for pull in pulls if pull.number == number and pull.stack}
    upper = [p for p in pulls if p.number != number and p.trunk in trunks and p.base.ref != p.trunk]
    heads = [pull.head.sha for pull in upper]
    try:
        for status in latest_statuses(run.forge, heads).values():
            if status.is_green:
                status.post(WITHDRAWN, status.report_link or run.forge.env.run_url)
        for pull in upper:
            Gate(run, pull.number, pull.head.sha).settle()
    except BaseException as error:
        block_green_merges(run, heads, error, untouched_too=True)
        raise


def _comment(run: Run, payload: Payload) -> None:
    if payload.issue is None:
        raise _missing("issue.number")
    if payload.issue.pull_request is not None:
        _settle(run, payload.issue.number)


def _workflow_run(run: Run, payload: Payload) -> None:
    """Finds the pull request by its head commit, since the event lists none for a fork."""
    if payload.workflow_run is None:
        raise _missing("workflow_run.head_sha")
    head = payload.workflow_run.head_sha
    try:
        pulls = run.forge.open_pulls(twice=True)
    except BaseException as error:
        block_merge(run, head, error)
        raise
    if pull := next((pull for pull in pulls if pull.head.sha == head), None):
        run.afterwards.append(_settle(run, pull.number, head, pulls).advise)


def _merge_group(run: Run, payload: Payload) -> None:
    if (group := payload.merge_group) is None:
        raise _missing("merge_group.head_sha")
    settle_group(run, group.head_sha, group.head_ref, group.base_ref.removeprefix(_BRANCHES))


def _push(run: Run, payload: Payload) -> None:
    if payload.ref is None:
        raise _missing("ref")
    if payload.ref.startswith(_BRANCHES) and not payload.deleted:
        sweep(run, BasePush(payload.ref.removeprefix(_BRANCHES), payload.before, payload.after))


def _delete(run: Run, _payload: Payload) -> None:
    """Gitea retargets the pull requests into a deleted branch with no event, and does not say which."""
    sweep(run, BasePush(None, None, None))


def _missing(key: str) -> InputError:
    return InputError.at(None, f"the event in GITHUB_EVENT_PATH has no {key}")


_HANDLERS: dict[str, Callable[[Run, Payload], None]] = {
    "pull_request": _pull_request,
    "pull_request_target": _pull_request,
    "pull_request_review": _pull_request,
    "pull_request_review_comment": _pull_request,
    "issue_comment": _comment,
    "workflow_run": _workflow_run,
    "merge_group": _merge_group,
    "push": _push,
    "delete": _delete,
    "schedule": lambda run, _payload: sweep(run),
    "workflow_dispatch": lambda run, _payload: sweep(run),
}
