"""``check`` of named files and folders finds what they break, wherever it is run."""

import shutil

import pytest

from tests.support.guarantees import EXEMPT, GUARANTEES, guarantees
from tests.support.repos import FINANCE, jsonl, payment, run_cli

POLICY, CORPUS, SETTINGS = *FINANCE, ".github/kernos.yml"
BASE = FINANCE | guarantees(review="")


def deny(*kinds):
    return "".join(f'deny when action.kind == "{kind}"\n' for kind in kinds)


def never_allow(kind):
    return f'guarantees:\n  - name: No {kind}\n    when: action.kind == "{kind}"\n    never: allow\n'


def assert_red(repo, code):
    done = repo.cli("check")
    assert (done.returncode, code in done.stdout) == (1, True), done


def test_check_of_a_governed_policy_from_outside_its_clone(repo):
    repo.commit(BASE)
    repo.write(EXEMPT)
    assert repo.cli("check", POLICY).returncode == 1
    done = run_cli("check", f"repo/{POLICY}", cwd=repo.path.parent)
    assert done.returncode == 1, done.stdout + done.stderr


@pytest.mark.parametrize("where", ["outside the clone", "without .git"])
def test_check_of_a_folder_reads_its_subfolders(repo, where):
    nested = {"policies/pay/db.policy": deny("other"), "policies/pay/db.guarantees.yml": never_allow("drop")}
    repo.commit({"policies/top.policy": deny("toy")} | nested)
    assert repo.cli("check", "policies").returncode == 1
    if where == "without .git":
        shutil.rmtree(repo.path / ".git")
        done = repo.cli("check", "policies")
    else:
        done = run_cli("check", "repo/policies", cwd=repo.path.parent)
    assert done.returncode == 1, done.stdout + done.stderr


@pytest.mark.parametrize("named", [[GUARANTEES], [POLICY], [POLICY, GUARANTEES]])
def test_check_does_not_skip_a_proof_in_silence(repo, named):
    settings = {SETTINGS: "sets:\n  money: {policies: [policies/*.policy]}\n"}
    repo.commit(BASE | settings | {"policies/other.policy": deny("toy")})
    repo.write(EXEMPT)
    assert repo.cli("check", *named).returncode == 1
    repo.write({"policies/other.policy": "deny when\n"})
    done = repo.cli("check", *named)
    assert done.returncode == 1, done.stdout + done.stderr


def test_check_of_a_policy_whose_header_left_its_guarantees(repo):
    repo.commit(BASE)
    repo.write({POLICY: 'policy "payables"\n' + EXEMPT[POLICY]})
    assert_red(repo, "guard nothing")
    done = repo.cli("check", POLICY)
    assert done.returncode == 1, done.stdout + done.stderr


def test_check_of_settings_that_break_a_guarantee(repo):
    sets = "sets:\n  ops: {policies: [%s]}\n"
    files = {"policies/a.policy": deny("toy"), "policies/b.policy": deny("drop")}
    repo.commit(files | {SETTINGS: sets % "policies", "policies/ops.guarantees.yml": never_allow("drop")})
    repo.write({SETTINGS: sets % "policies/a.policy"})
    assert_red(repo, "guarantee-broken")
    done = repo.cli("check", SETTINGS)
    assert done.returncode == 1, done.stdout + done.stderr


ODD = {
    GUARANTEES: "guarantees:\n  - name: Small only\n"
    '    when: action.kind == "payment.issue" and action.amount != null and not action.amount < 20000\n'
    "    never: allow\n"
}


def test_check_of_a_corpus_that_breaks_a_guarantee(repo):
    repo.commit(FINANCE | ODD)
    assert repo.cli("check").returncode == 0
    repo.write({CORPUS: FINANCE[CORPUS] + jsonl([payment("90000")])})
    assert_red(repo, "guarantee-broken")
    done = repo.cli("check", CORPUS)
    assert done.returncode == 1, done.stdout + done.stderr


def test_check_replays_a_corpus_whose_relative_name_is_a_governed_one(repo):
    rows = FINANCE[CORPUS] + jsonl([payment("90000")])
    repo.commit(FINANCE | ODD | {f"export/{CORPUS}": rows})
    assert repo.cli("check", "--corpus", f"export/{CORPUS}").returncode == 1
    done = run_cli("check", "--corpus", CORPUS, cwd=repo.path / "export")
    assert done.returncode == 1, done.stdout + done.stderr
