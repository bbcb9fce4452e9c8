"""Real git repositories, and the real command line, for tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "author",
    "GIT_COMMITTER_EMAIL": "author@example.com",
}


def clean_env(extra=None):
    """The environment without what a runner or a developer's shell may have set for us."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "KERNOS_", "RUNNER_"))}
    return kept | GIT_ENV | (extra or {})


def run_cli(*args, cwd=None, env=None, **options):
    command = [sys.executable, "-m", "kernos_gitops", *map(str, args)]
    done = subprocess.run(command, cwd=cwd, env=clean_env(env), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def payment(amount, **action):
    """A case that the default decision allows."""
    return {
        "action": {"kind": "payment.issue", "amount": amount, "currency": "USD", **action},
        "run": {"remit": {"autonomy": "autonomous"}, "requested_by": {"id": "u-1", "manager": "u-2"}},
    }


def jsonl(cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def limit_policy(limit):
    return (
        f'require approval when action.kind == "payment.issue" and action.amount >= {limit}\n'
        '  -> approver: role("finance_admin"), sla: 4h\n'
    )


FINANCE = {
    "policies/finance.policy": limit_policy(5000),
    "corpora/finance.jsonl": jsonl(payment(n) for n in (100, 4999, 5500, 7000, 8200, 9800, 12000)),
}
"""Raising the limit to 10,000 flips lines 3 to 6."""


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *args, env=None):
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=clean_env(env), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change", env=None):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, env=env)
        return self.git("rev-parse", "HEAD")

    def branch(self, name, start="main"):
        self.git("checkout", "-q", "-B", name, start)

    def cli(self, *args, **options):
        return run_cli(*args, cwd=self.path, **options)

    def report(self, *args):
        done = self.cli("diff", "--format", "json", *args)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
