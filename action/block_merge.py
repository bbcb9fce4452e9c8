"""This script is the last resort: it takes greens away when the install failed, or the run did not finish.

Otherwise an earlier ``success`` would stand for a review that has since changed. This uses only the standard
library and runs on an old Python, because whatever else we have may be what failed.
"""

import http.client
import itertools
import json
import os
import runpy
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

CONTEXT = "kernos/flips"
UNTOUCHED = "No governed file changes"
DESCRIPTION = "The check could not run. See the workflow's log, then run it again"
MOST_PAGES = 200
FAILURES = (OSError, ValueError, KeyError, TypeError, http.client.HTTPException)
REACH = Path(__file__).resolve().parents[1] / "kernos_gitops" / "forges" / "reach.py"


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """Refuses every redirect, since it would carry the token with it."""

    def redirect_request(self, *_):
        return None


def call(path, body=None, attempts=3):
    """Returns the JSON at a path under the repository's address. With a body, it posts."""
    request = urllib.request.Request(
        "{}/repos/{}{}".format(
            os.environ["GITHUB_API_URL"].rstrip("/"), os.environ["GITHUB_REPOSITORY"], path
        ),
        data=body and json.dumps(body).encode(),
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": "Bearer " + os.environ["GITHUB_TOKEN"].strip(),
            "Content-Type": "application/json",
            "User-Agent": "kernos-gitops",
            "X-GitHub-Api-Version": "2022-11-28",
        },
    )
    try:
        with urllib.request.build_opener(NoRedirects).open(request, timeout=20) as response:
            return json.loads(response.read().decode())
    except FAILURES as error:
        if attempts == 1 or (isinstance(error, urllib.error.HTTPError) and error.code < 500):
            raise
    time.sleep(1)
    return call(path, body, attempts - 1)


def is_gitea():
    return os.environ["GITHUB_API_URL"].rstrip("/").endswith("/api/v1")


def pages(path):
    size = "limit=50" if is_gitea() else "per_page=100"
    for page in range(1, MOST_PAGES + 1):
        entries = call(f"{path}{size}&page={page}")
        if not entries:
            return
        yield entries


def open_pulls():
    """Returns the open pull requests. If their own list fails, they are found among the issues."""
    try:
        found = list(pages("/pulls?state=open&"))
        if len(found) > 1:  # One that closes between two pages hides another, so the list is read again.
            found += pages("/pulls?state=open&")
        # Gitea's list can give an older head than a merge would take.
        return [pull_of(pull) if is_gitea() else pull for page in found for pull in page]
    except FAILURES:
        issues = (issue for page in pages("/issues?state=open&") for issue in page)
        return [pull_of(issue) for issue in issues if issue.get("pull_request") is not None]


def pull_of(subject):
    return call("/pulls/{}".format(int(subject["number"])))


def latest(sha):
    """Returns the state and description of our latest status. An unreadable one is taken for a green."""
    # Under /commits/, Gitea would take the id for the name of a branch or tag, if there is one.
    path = f"/statuses/{sha}?" if is_gitea() else f"/commits/{sha}/statuses?"
    try:
        for page in pages(path):
            ours = [status for status in page if status["context"].lower() == CONTEXT]
            if ours:
                last = max(ours, key=lambda status: status["id"])
                return last.get("state") or last.get("status"), last["description"]
    except FAILURES:
        return "success", None
    return None, None


def changes_what_is_governed(event):
    """Whether a push may make a pull request touch governed files that touched none. True when in doubt."""
    try:
        return runpy.run_path(str(REACH))["reach_of"](event["before"], event["after"], call) == "everything"
    except FAILURES:
        return True


def stale_greens(name, event):
    """Yields the greens that a sweep should have confirmed. Only a schedule sees a reviewer's lost access."""
    pulls, untouched_too = open_pulls(), name == "delete"
    if name == "push":
        pulls = [p for p in pulls if "refs/heads/" + (p.get("stack") or p)["base"]["ref"] == event["ref"]]
        untouched_too = bool(pulls) and changes_what_is_governed(event)
    for sha in sorted({pull["head"]["sha"] for pull in pulls}):
        state, description = latest(sha)
        if state == "success" and (untouched_too or description != UNTOUCHED):
            yield sha


def own_head(name, event):
    """Returns the head commit of the pull request or merge group that the event is about, if it is open."""
    if name in ("merge_group", "workflow_run"):
        return [event[name]["head_sha"]]
    issue = event.get("issue") or {}
    subject = issue if issue.get("pull_request") is not None else event.get("pull_request")
    if not subject:
        return []
    try:
        pulls = [pull_of(subject)]
    except FAILURES:
        pulls = (
            [subject] if "head" in subject else [p for p in open_pulls() if p["number"] == subject["number"]]
        )
    return [pull["head"]["sha"] for pull in pulls if pull["state"] == "open"]


def stacked_greens(event):
    """Yields the greens of the pull requests that a retarget below them may have given a new trunk."""
    if "base" not in (event.get("changes") or {}):
        return
    stacked = [pull for pull in open_pulls() if pull.get("stack")]
    trunks = {p["stack"]["base"]["ref"] for p in stacked if p["number"] == event["pull_request"]["number"]}
    for pull in stacked:
        trunk = pull["stack"]["base"]["ref"]
        if trunk in trunks and pull["base"]["ref"] != trunk and latest(pull["head"]["sha"])[0] == "success":
            yield pull["head"]["sha"]


def commits(name, event):
    """Returns the commits whose status may be untrue. An ``error`` says more than ours would, so it stays."""
    if name in ("push", "delete", "schedule", "workflow_dispatch"):
        return stale_greens(name, event)
    own = [sha for sha in own_head(name, event) if latest(sha)[0] != "error"]
    return itertools.chain(own, stacked_greens(event))


def main():
    """Posts ``error`` on each commit. One that fails does not keep the others from their turn."""
    with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as file:
        event = json.load(file)
    done, failures = [], []
    for sha in commits(os.environ["GITHUB_EVENT_NAME"], event):
        try:
            call(f"/statuses/{sha}", {"state": "error", "context": CONTEXT, "description": DESCRIPTION})
            done.append(sha)
        except FAILURES as error:
            failures.append(error)
    # The log comes last, since on a full disk it may fail.
    for sha in done:
        print(f"{sha[:12]} is error: {DESCRIPTION}")
    if failures:
        raise failures[0]


if __name__ == "__main__":
    try:
        main()
    except FAILURES as error:
        cause = getattr(error, "code", type(error).__name__)
        print(f"::error title=kernos-gitops::{CONTEXT} could not be set ({cause}), so it may be out of date.")
        sys.exit(1)
