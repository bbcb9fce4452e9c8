"""The last resort: posts ``error`` when the install failed, or the run died, before any status was set.

Otherwise an earlier ``success`` would stand for a review that has since changed. This uses only the standard
library and runs on an old Python, because whatever else we have may be what failed.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request

CONTEXT = "kernos/flips"
UNTOUCHED = "No governed file changes"
DESCRIPTION = "The check could not run. See the workflow's log, then run it again"
MOST_PAGES = 200


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token with it."""

    def redirect_request(self, *_):
        return None


def call(path, body=None, attempts=3):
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
    except OSError as error:
        if attempts == 1 or (isinstance(error, urllib.error.HTTPError) and error.code < 500):
            raise
    time.sleep(1)
    return call(path, body, attempts - 1)


def every(path):
    size = "limit=50" if os.environ["GITHUB_API_URL"].rstrip("/").endswith("/api/v1") else "per_page=100"
    for page in range(1, MOST_PAGES + 1):
        entries = call(f"{path}{size}&page={page}")
        if not entries:
            return
        yield from entries


def rests_on_review(sha):
    ours = [status for status in every(f"/commits/{sha}/statuses?") if status["context"].lower() == CONTEXT]
    last = max(ours, key=lambda status: status["id"], default={})
    return (last.get("state") or last.get("status")) == "success" and last["description"] != UNTOUCHED


def commits(name, event):
    """Those whose status this event may have made untrue. A schedule changes nothing, so it has none."""
    if name in ("merge_group", "workflow_run"):
        return [event[name]["head_sha"]]
    if name == "push":
        pulls = [
            pull
            for pull in every("/pulls?state=open&")
            if "refs/heads/" + pull["base"]["ref"] == event["ref"]
        ]
        return [pull["head"]["sha"] for pull in pulls if rests_on_review(pull["head"]["sha"])]
    issue = event.get("issue") or {}
    subject = issue if issue.get("pull_request") is not None else event.get("pull_request")
    pull = subject and call("/pulls/{}".format(int(subject["number"])))
    return [pull["head"]["sha"]] if pull and pull["state"] == "open" else []


def main():
    with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as file:
        event = json.load(file)
    for sha in commits(os.environ["GITHUB_EVENT_NAME"], event):
        call(f"/statuses/{sha}", {"state": "error", "context": CONTEXT, "description": DESCRIPTION})
        print(f"{sha[:12]} is error: {DESCRIPTION}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, KeyError) as error:
        cause = getattr(error, "code", type(error).__name__)
        print(f"::error title=kernos-gitops::{CONTEXT} could not be set ({cause}), so it may be out of date.")
        sys.exit(1)
