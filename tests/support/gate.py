"""This module drives the gate on the fake GitHub, and holds the repositories that scenarios start from."""

import json
import re

import cmarkgfm

from tests.support.fake_github.model import ACTIONS
from tests.support.repos import FINANCE, jsonl, limit_policy, payment
from tests.support.runner import Runner

MARKER = "<!-- kernos-gitops -->"
POLICY, CORPUS = FINANCE
SETTINGS, DIRECTORY = ".github/kernos.yml", "policies/directory.json"
HOSTILE = "`` ` | </details> @acme/team #7 <img src=x> [link](x) <!-- ##[error]forged ::error::forged"
USERS = {
    "u-1": {"role": "finance_admin", "manager": "u-2", "github": "ReViewer"},
    "u-2": {"role": "director", "github": "director"},
    "u-3": {"role": "admin", "github": "owner"},
}


def limit(amount):
    return {POLICY: limit_policy(amount)}


RAISE = limit(10000)
REWORDED = {POLICY: "# Agreed with treasury.\n" + RAISE[POLICY]}
"""This is another text of ``RAISE``, with the same items."""


def directory(**more):
    return {DIRECTORY: json.dumps({"users": USERS | more})}


def terms(approver='role("finance_admin")', more=""):
    review = f"    review:\n      approver: {approver}\n{more}"
    return {SETTINGS: f"sets:\n  finance:\n    policies: [{POLICY}]\n{review}"}


NAMED = FINANCE | directory() | terms()
"""Only ``reviewer`` may approve the set."""
TWO_NEEDED = (
    FINANCE
    | directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})
    | terms(more="      loosens: {approvals: 2}\n")
)
"""A loosening takes both ``reviewer`` and ``colleague``."""

TOY = 'deny when action.kind == "toy"\n'
MONEY = 'sets:\n  money:\n    policies: [policies/money]\n    review: {approver: role("finance_admin")}\n'
IN_MONEY = "policies/money/finance.policy"
GROUPED = directory() | {
    SETTINGS: MONEY,
    CORPUS: FINANCE[CORPUS],
    IN_MONEY: FINANCE[POLICY],
    "policies/money/toy.policy": TOY,
}


def crowded():
    """Returns a base and a change with 5,000 flips of 100 causes, in wide characters."""
    kinds = [f"支払い.{'請求書' * 20}.{number}" for number in range(100)]
    rules = "".join(f'deny when action.kind == "{kind}" and action.amount > LIMIT\n' for kind in kinds)
    cases = jsonl(payment(10 + number, kind=kind) for kind in kinds for number in range(50))
    base = {POLICY: rules.replace("LIMIT", "1"), CORPUS: cases, SETTINGS: "prove: false\n"}
    return base, {POLICY: rules.replace("LIMIT", "100")}


def live_text(markdown):
    """Returns the rendered HTML without its code, which is where GitHub looks for mentions and references."""
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return re.sub(r"<code[ >].*?</code>|<!--.*?-->", "", html, flags=re.DOTALL)


def assert_inert(markdown):
    live = live_text(markdown)
    for trace in "@acme", "#7 ", "<img", 'href="x"':
        assert trace not in live
    assert live.count("<details") == live.count("</details>")


def report_of(pull):
    return next(comment for comment in pull.comments if comment.body.startswith(MARKER))


def mistyped(named):
    """Returns the id with one wrong letter."""
    return named[:12] + ("b" if named[12] == "a" else "a") + named[13:]


def is_acknowledged(comment):
    return (ACTIONS, "+1") in comment.reactions


class Gate(Runner):
    def __init__(self, hub, folder):
        super().__init__(hub, folder)
        self.hub, self.last = hub, None

    def run(self, event, **env):
        self.last = run = super().run(event, **env)
        return run

    def state(self, pull):
        """Returns the state of the status on the head of a pull request or merge group, or None."""
        status = self.hub.status(pull.head)
        return status and status.state

    def after(self, event, pull, **env):
        """Returns the state after a run that must itself go well."""
        run = self.run(event, **env)
        assert run.code == 0, run.log
        return self.state(pull)

    def judge(self, pull):
        return self.after(self.hub.events.pull_request_target(pull), pull)

    def say(self, pull, body, by="reviewer"):
        return self.after(self.hub.events.issue_comment(self.hub.comment(pull, body, by)), pull)

    def approve(self, pull, by="reviewer"):
        """Approves what the last run reported."""
        return self.say(pull, f"/kernos approve {self.last.ids} agreed with treasury", by)

    def reports(self, pull):
        return [c.body for c in pull.comments if c.login == ACTIONS and c.body.startswith(MARKER)]

    def report(self, pull):
        (only,) = self.reports(pull)
        return only

    def notices(self, pull):
        return [c.body for c in pull.comments if c.login == ACTIONS and not c.body.startswith(MARKER)]
