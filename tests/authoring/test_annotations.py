"""The Action's part in authoring, on the fake GitHub."""

import re
from contextlib import ExitStack

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.gate import POLICY, RAISE, Gate, directory
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

TYPO = "deny when action.ammount > 5\n"
SPACED = limit_policy(5000) + "#\n" * 9


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda files: Gate(stack.enter_context(FakeGitHub(tmp_path / "hub", files)), tmp_path)


def annotations(gate):
    return re.findall(r"^::(\w+) file=([^,]+),line=(\d+)", gate.last.log, re.MULTILINE)


def test_only_changed_files_are_annotated(start):
    gate = start(FINANCE | {"policies/old.policy": TYPO})
    assert gate.judge(gate.hub.open_pull({POLICY: limit_policy(5000) + TYPO})) == "pending"
    assert annotations(gate) == [("warning", POLICY, "3")]
    assert "col=11,title=kernos-gitops::unknown field `action.ammount`" in gate.last.log
    assert "hint: did you mean `action.amount`?" in gate.last.log


def test_a_warning_does_not_shut_the_gate(start):
    gate = start(FINANCE)
    assert gate.judge(gate.hub.open_pull({POLICY: "\ufeff" + limit_policy(5000)})) == "success"
    assert annotations(gate) == [("warning", POLICY, "1")]


def test_lines_are_the_heads_and_the_directory_is_the_merges(start):
    gate = start(FINANCE | directory() | {POLICY: SPACED})
    asks = 'require approval when action.amount < 0 -> approver: role("auditor")\n'
    pull = gate.hub.open_pull({POLICY: SPACED + TYPO + asks})
    gate.hub.commit({POLICY: "# One more line.\n" + SPACED} | directory(u={"role": "auditor"}))
    gate.judge(pull)
    assert annotations(gate) == [("warning", POLICY, "12")]


def test_nothing_is_said_twice(start):
    gate = start(FINANCE)
    role = 'deny when run.requested_by.role == "guest"\n'
    gate.judge(gate.hub.open_pull({POLICY: role}))
    assert annotations(gate) == [("warning", POLICY, "1")]
    assert gate.judge(gate.hub.open_pull({POLICY: TYPO, "policies/new.policy": "deny"})) == "failure"
    assert annotations(gate) == [("error", "policies/new.policy", "1"), ("warning", POLICY, "1")]


def test_the_comment_notes_a_changed_rule_that_no_case_reaches(start):
    gate = start(FINANCE)
    pull = gate.hub.open_pull({POLICY: limit_policy(10000) + 'deny when action.kind == "vendor.delete"\n'})
    gate.judge(pull)
    [note] = re.findall("No case reaches.*", gate.report(pull))
    assert re.findall(r"#(\d)", note) == ["1"]
    reached = gate.hub.open_pull(RAISE)
    gate.judge(reached)
    assert "No case reaches" not in gate.report(reached)
    assert annotations(gate) == []


def test_a_missing_amount_is_noted_only_where_a_recorded_row_slips(start):
    gate = start(FINANCE)
    gate.judge(gate.hub.open_pull(RAISE | {"corpora/finance.more.jsonl": jsonl([payment(None)])}))
    assert annotations(gate) == [("notice", POLICY, "1")]
    assert "(1 recorded row of kind " in gate.last.log
