import json
import re

import pytest
import yaml

from tests.support.manual import EXAMPLES
from tests.support.repos import FINANCE, ROOT, Repo, run_cli

ACTION = ("--action", "example/kernos-gitops@v1")
SETTINGS, REVIEW = ".github/kernos.yml", ".github/workflows/policy-review.yml"
RELEASE, SCHEMA = ".github/workflows/policy-release.yml", ".github/kernos.schema.json"


def contents(repo):
    files = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.path).as_posix(): path.read_text() for path in files}


def pushed_branches(repo, name):
    return yaml.load(contents(repo)[name], yaml.BaseLoader)["on"]["push"]["branches"]


def test_what_it_writes_passes_check_coverage_and_diff(repo, run):
    repo.commit({"README.md": ""})
    said = repo.cli("init", *ACTION).stdout
    assert "`kernos/flips` on main" in said
    assert "release --baseline" in said
    assert run("check").stdout == "No findings in 4 files\n"
    assert run("coverage", "--fail-under", 100).exit_code == 0
    assert run("diff").exit_code == 0
    repo.commit({})
    assert run("diff", "--exit-code").exit_code == 0
    starter = "policies/starter.policy"
    repo.write({starter: contents(repo)[starter].replace("5000", "10000")})
    assert json.loads(run("diff", "--format", "json", "--no-prove").stdout)["items"][0]["count"] == 2


@pytest.mark.parametrize(
    ("flags", "names"),
    [((), ["release", "review"]), (("--public",), ["change", "release", "review-public"])],
)
def test_the_workflows_are_the_shipped_ones_with_the_address(repo, run, flags, names):
    run("init", *ACTION, *flags)
    shipped = {name: (ROOT / f"kernos_gitops/workflows/policy-{name}.yml").read_text() for name in names}
    assert {path: text for path, text in contents(repo).items() if "workflows" in path} == {
        f".github/workflows/policy-{name}.yml": text.replace("OWNER/REPO@REF", ACTION[1])
        for name, text in shipped.items()
    }


@pytest.mark.parametrize(
    ("branch", "written"), [("trunk", "trunk"), ("1.10", "1.10"), ("a,b]", "a,b]"), ("c++", r"c\+\+")]
)
def test_the_branch_of_a_new_repository_is_the_default(repo, run, branch, written):
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    run("init", *ACTION)
    assert pushed_branches(repo, REVIEW) == pushed_branches(repo, RELEASE) == [written]


def test_a_clone_takes_its_remotes_default_from_any_branch_and_folder(repo, tmp_path):
    repo.commit({"docs/a.md": ""})
    repo.branch("release/stable")
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.branch("main", "origin/main")
    run_cli("init", *ACTION, cwd=clone.path / "docs")
    assert pushed_branches(clone, REVIEW) == ["release/stable"]


def test_an_unclear_default_branch_is_asked_for(repo, run, refusal):
    repo.commit({})
    repo.git("branch", "-m", "one")
    repo.git("branch", "two")
    assert "--branch" in refusal("init", *ACTION)
    run("init", *ACTION, "--branch", "two")
    assert pushed_branches(repo, REVIEW) == ["two"]


def test_it_overwrites_nothing_and_adds_no_starter_beside_real_policies(repo, run):
    own = FINANCE | {SETTINGS: "prove: true\n", REVIEW: "mine\n"}
    repo.commit(own)
    said = run("init", *ACTION, "--solo").stdout
    after = contents(repo)
    assert after == own | {RELEASE: after[RELEASE]}
    assert "Set `self_review: true`" in said
    assert "Wrote" not in run("init", *ACTION, "--public").stdout
    assert contents(repo) == after


@pytest.mark.parametrize("solo", [False, True])
def test_solo_turns_on_self_review(repo, run, solo):
    run("init", *["--solo"] * solo)
    assert yaml.safe_load(contents(repo)[SETTINGS]) == {
        "self_review": solo,
        "show": ["action.amount", "action.currency", "payment.amount", "payment.currency"],
    }


def test_the_settings_point_to_a_copy_of_their_schema_which_a_second_run_restores(repo, run):
    run("init")
    target = re.match(r"# yaml-language-server: \$schema=(\S+)\n", contents(repo)[SETTINGS])[1]
    copy, shipped = (repo.path / SETTINGS).parent / target, ROOT / "schemas/settings.schema.json"
    assert copy.read_text() == shipped.read_text()
    copy.unlink()
    assert f"Wrote {SCHEMA}" in run("init").stdout


def test_without_an_address_it_writes_no_workflow_and_says_so(repo, run):
    assert "1. Nothing is gated yet" in run("init").stdout
    starter = ["corpora/starter.jsonl", "policies/starter.guarantees.yml", "policies/starter.policy"]
    assert sorted(contents(repo)) == [SCHEMA, SETTINGS, *starter]
    assert "Nothing is gated" not in run("init", *ACTION).stdout
    assert REVIEW in contents(repo)


@pytest.mark.parametrize("address", ["", "example/repo", "repo@v1", "a/b@v1\nrun: x", "a/b@${{ x }}"])
def test_a_bad_address_writes_nothing(repo, run, address):
    assert run("init", "--action", address).exit_code == 2
    assert contents(repo) == {}


def test_it_follows_moved_folders_and_tells_of_an_ignored_file(repo, run):
    repo.commit({SETTINGS: "policies: rules\ncorpora: data/cases\n", ".gitignore": "*.jsonl\n"})
    assert "Stop git from ignoring data/cases/starter.jsonl" in run("init").stdout
    assert "rules/starter.policy" in contents(repo)


def test_it_writes_through_no_link(repo, refusal, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.path / "corpora").symlink_to(tmp_path / "outside")
    assert "corpora: a link or a file" in refusal("init", *ACTION)
    assert (contents(repo), list((tmp_path / "outside").iterdir())) == ({}, [])


def test_a_placeholder_that_was_pasted_as_the_address_is_left_to_replace(repo, run):
    step = "In .github/workflows/policy-review.yml, replace OWNER/REPO@REF"
    assert step in run("init", "--action", "OWNER/REPO@REF").stdout
    assert step in run("init", *ACTION).stdout
    repo.write({".github/workflows/policy-review.yml": None})
    assert step not in run("init", *ACTION).stdout


def test_it_gives_a_command_that_imports_a_log(repo, run):
    [command] = re.findall(r"`kernos-gitops (import .*?)`", run("init", *ACTION).stdout)
    run(*(EXAMPLES / "agent.jsonl" if word == "LOG" else word for word in command.split()))
    assert "starter: 27 cases" in run("coverage").stdout


def test_it_says_before_the_push_that_the_default_workflow_does_not_start_in_public(repo, run):
    said = run("init", *ACTION).stdout
    [step] = [line for line in said.splitlines() if "pull_request_target" in line]
    assert "does not start" in step
    assert said.index(step) < said.index("Commit these files")
    deleted, command = re.search(r"delete (\S+) and run `kernos-gitops (.*?)`", step).groups()
    repo.write({deleted: None})
    assert "does not start" not in run(*command.split()).stdout
    assert ".github/workflows/policy-review-public.yml" in contents(repo)


def test_it_says_so_too_when_public_is_asked_for_and_the_default_workflow_is_kept(run):
    run("init", *ACTION)
    assert "does not start" in run("init", "--public").stdout
    assert "does not start" in run("init", "--public", *ACTION).stdout
