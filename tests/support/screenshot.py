"""This module takes the README's picture: the gate's comment on a real Gitea, as a phone shows it."""

import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.browser import chromium
from tests.support.gitea import PASSWORD, Project, running_gitea
from tests.support.repos import ROOT
from tests.support.runner import Runner

PHONE = {"width": 390, "height": 844}
APPROVER = "example_finance_lead"
POLICY = "policies/finance.policy"


def raised_limit():
    """Returns the example policies with an approver for them, and the README's edit."""
    users = {"u-lead": {"role": "finance_admin", "github": APPROVER}}
    base = {path: (ROOT / path).read_text() for path in (POLICY, "corpora/finance.jsonl")}
    base["policies/directory.json"] = json.dumps({"users": users})
    base[".github/kernos.yml"] = 'review: {approver: role("finance_admin")}\n'
    return base, {POLICY: base[POLICY].replace("action.amount >= 5000", "action.amount >= 10000")}


@contextmanager
def comment_in_a_browser(gitea, browser, folder, base, change, screen=PHONE):
    """Opens a pull request, lets the gate comment on it, and yields that comment on the forge's own page."""
    project = Project(gitea, folder / "clone", base)
    if gitea.send("GET", f"/users/{APPROVER}").is_error:
        account = {"username": APPROVER, "email": f"{APPROVER}@example.com", "password": PASSWORD}
        gitea.call("POST", "/admin/users", account)
    project.call("PUT", f"/collaborators/{APPROVER}", {"permission": "write"})
    number = project.open_pull(change)
    run = Runner(project, folder).spawn(project.pull_event(number), GITHUB_RUN_ID="1")
    assert run.code == 0, run.log
    with browser.new_context(viewport=screen, device_scale_factor=2) as context:
        context.route(lambda url: not url.startswith(f"{gitea.url}/"), lambda route: route.abort())
        page = context.new_page()
        page.goto(f"{gitea.url}/{project.full_name}/pulls/{number}")
        yield page.locator(".comment-container", has=page.locator(".markup h3"))


def main(picture):
    with (
        running_gitea() as gitea,
        chromium() as browser,
        tempfile.TemporaryDirectory() as folder,
        comment_in_a_browser(gitea, browser, Path(folder), *raised_limit()) as comment,
    ):
        comment.screenshot(path=picture)


if __name__ == "__main__":
    main(sys.argv[1])
