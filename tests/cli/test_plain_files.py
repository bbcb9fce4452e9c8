"""`eval`, `test` and `prove`."""

import json

import pytest

from tests.support.repos import FINANCE, jsonl, limit_policy, payment

A, B, CORPUS = "policies/finance.policy", "raised.policy", "corpora/finance.jsonl"
GRANT = "action: a.b\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"


@pytest.fixture
def files(repo):
    repo.commit(FINANCE | {B: limit_policy(10000), "g.constraints.yml": GRANT})
    return repo


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_eval_prints_a_decision_a_case(files):
    assert files.cli("eval", "--policy", A, "--corpus", CORPUS).stdout.splitlines()[1:3] == [
        "corpora/finance.jsonl:2: allow by default",
        "corpora/finance.jsonl:3: approval_required (finance_admin, 4h) by finance@draft#0",
    ]


def test_eval_reads_several_policies_as_one_and_resolves_the_escalation(files):
    directory = '{"users": {"u-2": {"manager": "u-3"}}}'
    files.write({"ask.policy": "require approval when true", "data/directory.json": directory})
    arguments = ("eval", "--policy", A, "--policy", "ask.policy", "--corpus", CORPUS, "--json")
    found = lines(files.cli(*arguments, "--directory", "data/directory.json"))
    assert found[0] == {
        "decision": "approval_required",
        "rule": "ask@draft#0",
        "policy": "ask",
        "policy_version": "draft",
        "approver": {"type": "user", "value": "u-2"},
        "sla_seconds": 86400,
        "escalate_to": "reporting_line",
        "escalates_to": {"type": "user", "value": "u-3"},
    }
    assert (found[2]["rule"], found[2]["escalates_to"]) == (
        "finance@draft#0",
        {"type": "role", "value": "admin"},
    )
    assert lines(files.cli(*arguments, env={"KERNOS_DATA": "data"})) == found


def test_eval_decides_constraints_and_an_ill_formed_case_is_no_error(files):
    files.write({"g.jsonl": '{"action": "a.b", "attributes": {"n": 5}}\n[]\n'})
    found = lines(files.cli("eval", "--policy", "g.constraints.yml", "--corpus", "g.jsonl", "--json"))
    assert [(each["decision"], each["can_execute"]) for each in found] == [
        ("ALLOW", True),
        ("INDETERMINATE", False),
    ]


def test_test_answers_in_the_kernels_shape_and_leaves_blank_lines_out(files):
    rows = "\n" + jsonl([payment(1), payment("9"), payment(7000)])
    done = files.cli("test", "--a", A, "--b", B, "--corpus", "/dev/stdin", "--json", input=rows)
    flip = {
        "index": 2,
        "a": "approval_required",
        "b": "allow",
        "rule_a": "finance@draft#0",
        "rule_b": "default",
    }
    assert lines(done) == [{"cases": 3, "flips": [flip]}]
    assert "in 1 row, action.amount is a string" in done.stderr


@pytest.mark.parametrize("command", [("test", "--corpus", CORPUS), ("prove",)])
def test_exit_code_tells_whether_anything_flips(files, command):
    assert [files.cli(*command, "--a", A, "--b", b, "--exit-code").returncode for b in (A, B)] == [0, 1]


def test_a_released_version_stands_wherever_a_policy_does(files):
    files.git("tag", "-a", "-m", "v1", "policy/finance/v1")
    files.commit({A: limit_policy(10000)})
    done = files.cli("test", "--a", "finance@1", "--b", A, "--corpus", CORPUS)
    assert done.stdout.endswith("by finance@1#0 -> allow by default\n4 flips in 7 cases\n")
    assert (
        lines(files.cli("eval", "--policy", "finance@1", "--corpus", CORPUS, "--json"))[2]["policy_version"]
        == "1"
    )
    missing = files.cli("prove", "--a", "finance@2", "--b", A)
    assert (missing.returncode, "there is no tag policy/finance/v2" in missing.stderr) == (2, True)


def test_prove_gives_witnesses_that_flip(files):
    [proof] = lines(files.cli("prove", "--a", A, "--b", B, "--json"))
    assert proof["verdict"] == "differs"
    files.write({"w.jsonl": jsonl(witness["context"] for witness in proof["witnesses"])})
    assert files.cli("test", "--a", A, "--b", B, "--corpus", "w.jsonl").stdout.endswith(
        "2 flips in 2 cases\n"
    )


def test_prove_says_when_equivalent_policies_differ_beside_others(files):
    files.write({"none.policy": "", "same.policy": "allow when action.writes_to_system_of_record != true"})
    [proof] = lines(files.cli("prove", "--a", "none.policy", "--b", "same.policy", "--json"))
    assert (proof["verdict"], proof["witnesses"]) == ("equivalent", [])
    assert "Beside another policy they may differ" in proof["note"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--policy", "nowhere.policy", "--corpus", CORPUS), "nowhere.policy: No such file"),
        (("--policy", A, "--corpus", "corpora"), "corpora: Is a directory"),
        (("--policy", CORPUS, "--corpus", CORPUS), "does not say which language"),
        (("--policy", A, "--policy", "g.constraints.yml", "--corpus", CORPUS), "not all in one language"),
        (
            ("--policy", "g.constraints.yml", "--policy", "g.constraints.yml", "--corpus", CORPUS),
            "stands alone",
        ),
        (("--policy", A, "--corpus", A), "policies/finance.policy:1:1: the row is not valid JSON"),
        (("--policy", A), "Missing option '--corpus'"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause(files, arguments, message):
    done = files.cli("eval", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_policys_text_cannot_steer_the_terminal(files):
    files.write(
        {"x.policy": 'require approval when true -> approver: role("\x1b[2J")', "y.policy": 'deny "\x1b[2J"'}
    )
    for name in ("x.policy", "y.policy"):
        done = files.cli("eval", "--policy", name, "--corpus", CORPUS, env={"FORCE_COLOR": "1"})
        assert "\\x1b[2J" in done.stdout + done.stderr


def test_the_role_field_is_evaluated_with_a_warning(files):
    files.write({A: 'deny when run.requested_by.role == "clerk"'})
    for command in (
        ("eval", "--policy", A, "--corpus", CORPUS),
        ("test", "--a", B, "--b", A, "--corpus", CORPUS),
        ("diff",),
    ):
        done = files.cli(*command)
        assert done.returncode == 0
        assert "Kernos 0.1.0 refuses" in done.stdout + done.stderr, command
