"""What the prover cannot decide always goes to a reviewer: a guarantee to its own, and an edit by its id."""

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from tests.support.gate import SETTINGS, directory
from tests.support.repos import jsonl, payment

OPS, EXTRA, ROWS = "policies/ops.policy", "policies/extra.policy", "corpora/ops.jsonl"
PROMISE = {
    "policies/ops.guarantees.yml": 'review: {approver: role("director")}\n'
    'guarantees:\n  - name: No deploys\n    when: action.kind == "deploy"\n    never: allow\n'
}
DENY = 'deny when action.kind == "deploy"\n'
HARD = (
    'deny when action.kind == "deploy" and not (action.touches_path(action.target)'
    " and action.touches_path(run.workflow) and not action.touches_path(run.department)"
    ' and run.department == "*" and action.target != run.workflow and not action.target in action.paths)\n'
)
"""The real prover gives up on this. It allows BREACH, all of whose fields have their documented types."""
BREACH = {
    "action": {"kind": "deploy", "paths": ["infra/prod"], "target": "infra/*"},
    "run": {"workflow": "*/prod", "department": "*"},
}
PLAIN = {"action": {"kind": "read"}}
SET = 'sets:\n  main:\n    policies: [policies]\n    review: {approver: role("finance_admin")}\n'
BASE = directory() | {OPS: DENY, SETTINGS: SET, ROWS: jsonl([PLAIN])}


def test_without_the_row_the_release_asks_the_guarantees_reviewer(start):
    releases, hub = start(BASE | PROMISE)
    releases.land({OPS: HARD})
    assert releases.refused() == []
    assert "could not tell whether" in releases.notice(hub.pulls[-1])


@pytest.mark.parametrize("how", ["an admin merges past the check", "two greens are merged in a row"])
def test_dropping_the_breaching_row_does_not_release_a_broken_guarantee(start, how):
    recorded = BASE | {ROWS: jsonl([PLAIN, BREACH])}
    if how.startswith("an admin"):
        releases, hub = start(recorded | PROMISE)
        edit = releases.reviewed({OPS: HARD})  # The set's approver. The director never says a word.
        assert releases.judge(edit) == "failure"
        hub.merge(edit, by="owner")
    else:
        releases, hub = start(recorded)
        edit, promise = releases.reviewed({OPS: HARD}), hub.open_pull(PROMISE, by="colleague")
        assert (releases.judge(edit), releases.judge(promise)) == ("success", "success")
        hub.merge(promise)
        hub.merge(edit)
    assert releases.refused() == []
    assert "broken guarantee" in releases.notice(edit)

    export = hub.open_pull({ROWS: jsonl([PLAIN])})  # The next export no longer has that row.
    assert releases.judge(export) == "success"
    hub.merge(export)
    assert releases.refused() == []
    assert "could not tell whether" in releases.last.log


def test_a_readable_sibling_cannot_go_without_the_guarantees_reviewer(start):
    releases, _ = start(BASE | PROMISE | {OPS: HARD, EXTRA: DENY})
    assert releases.judge(releases.reviewed({EXTRA: None})) == "pending"


def test_deleting_an_unreadable_sibling_takes_the_guarantees_reviewer(start):
    releases, hub = start(BASE | PROMISE | {OPS: HARD, EXTRA: DENY})
    assert [each["state"] for each in releases.evidence("ops/v1")["guarantees"]] == ["holds"]
    hub.commit({EXTRA: DENY + "deny when\n"})
    pull = releases.reviewed({EXTRA: None})
    assert releases.judge(pull) == "pending"


def test_flips_do_not_approve_an_edit_that_the_prover_could_not_finish(start):
    hard = HARD.strip().removeprefix('deny when action.kind == "deploy" and not ')
    paying = 'when action.kind == "payment.issue" and'
    rest = f'require approval {paying} action.amount == 60 -> approver: role("y")\nallow when true\n'
    old = f"deny {paying} (action.amount > 100 or (action.amount < 10 and {hard}))\n"
    new = f'require approval {paying} action.amount > 50 -> approver: role("x")\n'
    releases, hub = start(BASE | {OPS: old + rest, ROWS: jsonl(map(payment, (200, 60, 70)))})
    pull = hub.open_pull({OPS: new + rest})
    items = Analysis(merged(Repository(hub.history.path), hub.tip(), pull.head)).assess().items
    assert [item.kind for item in items] == ["flips"] * 3
    flips = " ".join(flip for item in items for flip in item.flip_ids)
    assert releases.say(pull, f"/kernos approve {flips} these three payments are fine") == "pending"
    assert "may also make a change that no recorded case shows" in releases.report(pull)
    assert releases.approve(pull) == "success"
