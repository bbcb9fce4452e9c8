"""The program as users install it: outside the checkout, with whatever dependencies pip picks."""

import json
import subprocess
import sys

import pytest

from tests.support.manual import follow, readme_section
from tests.support.repos import FINANCE, ROOT, Repo, clean_env, limit_policy


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=clean_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Built from the source archive, so that both must be whole."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_demo_import_diff_and_init(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "--quiet", source(tmp_path), cwd=tmp_path)
    program = tmp_path / "venv/bin/kernos-gitops"

    assert "kernos/flips: success" in run(program, "demo", cwd=tmp_path)

    way = readme_section("From your agent's log to a report")
    assert follow(way, tmp_path / "from-a-log", program.parent) == 1

    repo = Repo(tmp_path / "repo")
    repo.commit(FINANCE)
    repo.write({"policies/finance.policy": limit_policy(10000)})
    assert json.loads(run(program, "diff", "--format", "json", cwd=repo.path))["counts"]["flips"] == 4
    for form in ("markdown", "html"):
        assert "4 payments" in run(program, "diff", "--format", form, cwd=repo.path)

    new = Repo(tmp_path / "new")
    run(program, "init", "--action", "acme/kernos-gitops@v1", cwd=new.path)
    assert (new.path / ".github/workflows/policy-review.yml").exists()
    run(program, "check", cwd=new.path)
    assert all(name in run(program, "--help", cwd=tmp_path) for name in ("serve", "verify"))
