"""Runs workflows with act, on this machine, with this checkout standing in for the published Action."""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass

from tests.support.gitea import tool
from tests.support.repos import ROOT, Repo, clean_env


def shipped(name):
    """A workflow as users get it, less the steps that use GitHub's own actions, which need github.com."""
    text = (ROOT / "kernos_gitops" / "workflows" / name).read_text()
    return "".join(step for step in re.split(r"(?m)^(?= {6}- )", text) if "uses: actions/" not in step)


@dataclass
class Job:
    succeeded: bool
    log: str
    outputs: dict


class Act:
    def __init__(self, folder):
        """Copies what a release would hold, since act would otherwise copy ``.venv`` for every run."""
        self.folder, self.action = folder, folder / "action"
        for name in (
            Repo(ROOT).git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        ):
            if (ROOT / name).is_file():
                (self.action / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.action / name)

    def run(self, workflow, event, runner_env):
        """``workflow`` is text. Every action that it uses is taken to be ours."""
        (name, payload), env = event[:2], dict(runner_env)
        workspace = Repo(tempfile.mkdtemp(dir=self.folder))
        workspace.commit({"workflow.yml": workflow, "event.json": json.dumps(payload)})
        workspace.git("remote", "add", "origin", f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}.git")
        secret = {"GITHUB_TOKEN": env.pop("GITHUB_TOKEN")}
        command = [tool("act"), name, "--workflows=workflow.yml", "--eventpath=event.json", "--json"]
        command += [
            "--platform=ubuntu-latest=-self-hosted",
            "--container-daemon-socket=-",
            "--secret=GITHUB_TOKEN",
        ]
        command += [
            "--action-offline-mode",
            f"--action-cache-path={self.folder / 'cache'}",
            "--no-cache-server",
        ]
        command += ["--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"]
        command += [
            f"--local-repository={uses}={self.action}" for uses in re.findall(r"uses: (\S+)", workflow)
        ]
        command += [f"--env={key}={value}" for key, value in env.items()]
        # Otherwise act gives github.com for any address that is left empty.
        command += [f"--github-instance={env['GITHUB_SERVER_URL'].removeprefix('http://')}"]
        quiet = {"ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{self.folder}/no-docker"}
        done = subprocess.run(
            command,
            cwd=workspace.path,
            env=clean_env(secret | quiet),
            capture_output=True,
            text=True,
            timeout=900,
        )
        lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        log = "\n".join(line["msg"].rstrip() for line in lines) + done.stderr
        results = [line["jobResult"] for line in lines if "jobResult" in line]
        assert {"success", "failure"} & set(results), f"act ran no job:\n{log}"
        outputs = {line["name"]: line["arg"] for line in lines if line.get("command") == "set-output"}
        return Job(done.returncode == 0, log, outputs)
