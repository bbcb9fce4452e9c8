import gzip
import os
import subprocess
import sys

import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus import parallel
from tests.impact.changes import CORPUS, POLICY, RAISED, ROWS, assessed, change, ids
from tests.support.repos import FINANCE, clean_env, limit_policy, run_cli


def test_json_has_the_keys_of_the_contract(repo):
    repo.commit(FINANCE)
    repo.write(RAISED)
    report = repo.report()
    [changed], item = report["sets"], report["items"][0]
    assert (report["schema"], changed["name"], changed["cases"]) == ("kernos-gitops.report/1", "finance", 7)
    assert [item[key] for key in ("kind", "set", "direction", "count")] == ["flips", "finance", "loosens", 4]
    flip = item["flips"][0]
    assert (flip["corpus"], flip["line"], len(flip["id"])) == (CORPUS, 3, 26)
    assert (flip["a"]["decision"], flip["b"]["decision"]) == ("approval_required", "allow")


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_every_format_has_the_sentence_and_the_exit_code(repo, form):
    repo.commit(FINANCE)
    assert repo.cli("diff", "--format", form, "--exit-code").returncode == 0
    repo.write(RAISED)
    done = repo.cli("diff", "--format", form, "--exit-code")
    assert done.returncode == 1
    assert "4 payments no longer need" in done.stdout


def test_a_syntax_error_is_never_zero_flips(repo):
    repo.commit(FINANCE)
    repo.write({POLICY: "deny when action.amount => 5"})
    done = repo.cli("diff", "--format", "json")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("policies/finance.policy:1:25: ")


def test_no_prove_says_so(repo):
    repo.commit(FINANCE)
    repo.write(RAISED)
    assert "prover is off" in repo.cli("diff", "--no-prove").stdout.replace("was off", "is off")


def test_saved_witnesses_turn_unseen_items_into_flips_under_the_same_ids(repo):
    repo.commit(FINANCE | {CORPUS: FINANCE[CORPUS].rstrip()})
    repo.write({POLICY: limit_policy(5100)})
    before = repo.report("--save-witnesses", CORPUS)
    after = repo.report("--save-witnesses", CORPUS)
    assert [{item["kind"] for item in report["items"]} for report in (before, after)] == [
        {"unseen"},
        {"flips"},
    ]
    assert after["sets"][0]["id"] == before["sets"][0]["id"]
    assert len((repo.path / CORPUS).read_text().splitlines()) == 7 + len(before["items"])


def test_witnesses_of_one_language_are_not_saved_into_a_corpus_of_another(repo):
    grant = "action: a.b\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"
    repo.commit(FINANCE | {"policies/g.constraints.yml": grant})
    repo.write({POLICY: limit_policy(5100), "policies/g.constraints.yml": grant.replace("5", "6")})
    done = repo.cli("diff", "--save-witnesses", CORPUS)
    assert '"a.b"' not in (repo.path / CORPUS).read_text()
    assert "Left out the witnesses of g" in done.stderr


def test_a_reader_that_stops_early_causes_no_noise(repo):
    repo.commit(FINANCE | {CORPUS: ROWS[2] * 5000})
    repo.write(RAISED)
    command = f"'{sys.executable}' -m kernos_gitops diff --format json | head -c 1"
    done = subprocess.run(command, shell=True, cwd=repo.path, env=clean_env(), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{", "")


def test_several_cores_give_what_one_gives(repo, monkeypatch):
    corpora = {f"corpora/{n}.jsonl.gz": gzip.compress("".join(ROWS[n:]).encode()) for n in range(4)}
    alone = change(repo, FINANCE | corpora, RAISED | {CORPUS: ROWS[3]})
    monkeypatch.setattr(parallel, "_WORTH_FORKING_BYTES", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1}, raising=False)
    forked = assessed(repo)
    assert (ids(forked), forked.items[0].flips) == (ids(alone), alone.items[0].flips)
    repo.commit({"corpora/2.jsonl.gz": gzip.compress(b"{}\n{oops\n")})
    with pytest.raises(InputError, match=r"corpora/2\.jsonl\.gz:2:"):
        assessed(repo)


def test_the_demo_goes_from_blocked_to_approved_and_then_meets_a_guarantee(tmp_path):
    done = run_cli("demo", "--keep", tmp_path / "kept")
    gates = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("kernos/flips")]
    assert (done.returncode, gates) == (0, ["pending", "pending", "success", "failure"])
    assert "“Very large payments need a person” is broken" in done.stdout
    assert "4 payments no longer need finance_admin" in done.stdout
    assert run_cli("-C", tmp_path / "kept", "diff", "--exit-code").returncode == 1
    assert run_cli("demo", "--keep", tmp_path / "kept").returncode == 2
