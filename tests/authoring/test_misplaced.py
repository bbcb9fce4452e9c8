"""Policies outside the governed folder are never passed over in silence."""

import json

import pytest
import yaml

from tests.support.repos import FINANCE, limit_policy

SETTINGS, MISPLACED = ".github/kernos.yml", "policy/finance.policy"
OLD, NEW = limit_policy(5000), limit_policy(10000)


@pytest.mark.parametrize("beside", [{}, {"corpora/finance.jsonl": FINANCE["corpora/finance.jsonl"]}])
def test_check_names_their_folder_without_settings(repo, beside):
    repo.commit({MISPLACED: OLD} | beside)
    done = repo.cli("check")
    assert done.returncode
    assert "set `policies: policy`" in done.stdout + done.stderr


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("folder", ["policy", "Policies", "ops/our rules #1", "no"])
def test_init_governs_the_one_folder_that_holds_them(repo, run, folder, committed):
    repo.commit({"gone/old.policy": OLD})
    policies = {f"{folder}/finance.policy": OLD, f"{folder}/more/ops.policy": OLD, "gone/old.policy": None}
    (repo.commit if committed else repo.write)(policies)
    said = run("init", "--solo").stdout
    assert f"{folder}/ holds your policies" in said
    assert f"Put your policies in {folder}/" in said
    settings = yaml.safe_load((repo.path / SETTINGS).read_text())
    assert settings == {"policies": folder, "self_review": True, "show": settings["show"]}
    assert not list(repo.path.rglob("starter.*"))
    repo.commit({})
    repo.write({f"{folder}/finance.policy": NEW})
    assert run("diff", "--exit-code").exit_code == 1


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({MISPLACED: OLD, "rules/ops.policy": OLD}, "policy/ and rules/"),
        ({"apps/a/one.policy": OLD, "apps/b/two.policy": OLD}, "apps/a/ and apps/b/"),
        ({"finance.policy": OLD}, "the top of the repository"),
        ({"tests/data/finance.policy": OLD}, "tests/data/"),
        ({"corpora/finance.policy": OLD}, "corpora/"),
        ({"conf/java.policy": "grant { permission java.security.AllPermission; };"}, "conf/"),
        ({MISPLACED: OLD, SETTINGS: "prove: true\n"}, "set `policies: policy`"),
    ],
)
def test_init_writes_nothing_where_it_would_have_to_guess(repo, run, refusal, files, named):
    repo.commit(files)
    message = refusal("init", "--action", "example/gate@v1")
    assert (named in message, "to policies/" in message, repo.git("status", "-s")) == (True, True, "")
    repo.write({"policies/first.policy": OLD})
    assert run("init").exit_code == 0


def warnings(run, *arguments):
    done = run("diff", "--exit-code", "--format", "json", *arguments)
    assert done.exit_code == 0
    return json.dumps(json.loads(done.stdout)["warnings"])


@pytest.mark.parametrize("edit", [{MISPLACED: NEW}, {MISPLACED: None}, {"pay.constraints.yml": "x"}])
def test_diff_warns_of_a_changed_policy_that_is_not_governed(repo, run, edit):
    repo.commit(FINANCE | {MISPLACED: OLD, "examples/same.policy": OLD})
    repo.branch("topic")
    repo.write(edit)
    [path] = edit
    assert path in warnings(run)
    repo.commit({})
    repo.git("checkout", "-q", "main")
    repo.commit({"examples/same.policy": NEW})
    said = warnings(run, "--head", "topic")
    assert (path in said, "to policies/" in said, "same.policy" in said) == (True, True, False)
    repo.git("checkout", "-q", "topic")
    for form in ("text", "markdown", "html"):
        assert path in run("diff", "--format", form).stdout


def test_diff_does_not_warn_of_an_undone_edit_a_leftover_or_the_cure(repo, run):
    repo.commit(FINANCE | {"policy/ops.policy": OLD})
    repo.branch("topic")
    repo.commit({"policy/ops.policy": NEW})
    repo.write({"policy/ops.policy": OLD, "policy/._ops.policy": b"\x00\x05\x16\x07"})
    assert warnings(run) == "[]"
    repo.write({"policy/ops.policy": None, "policies/ops.policy": OLD})
    assert "policy/ops.policy" not in run("diff").stdout
