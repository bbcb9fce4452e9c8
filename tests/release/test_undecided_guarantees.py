"""A guarantee that the prover cannot decide always goes to its reviewer."""

import pytest

from tests.support.gate import SETTINGS, directory
from tests.support.repos import jsonl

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
