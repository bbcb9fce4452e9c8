"""Does a runner's part for the ``github`` command: the environment going in, the outputs coming out."""

import io
import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from kernos_gitops.core.errors import InputError, OutsideError
from tests.support.repos import run_cli


@dataclass
class Run:
    folder: Path
    """Holds ``RUNNER_TEMP`` and every other file of the run."""
    code: int = 0
    log: str = ""
    slept: list = field(default_factory=list)

    @property
    def outputs(self):
        pattern = r"^([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)$"
        found = re.findall(pattern, (self.folder / "output").read_text(), re.MULTILINE | re.DOTALL)
        return {name: line or block for name, line, _, block in found}

    @property
    def summary(self):
        return (self.folder / "summary").read_text(encoding="utf-8")

    @property
    def report(self):
        return json.loads(Path(self.outputs["report"]).read_bytes())

    @property
    def records(self):
        return [json.loads(line) for line in Path(self.outputs["records"]).read_bytes().splitlines()]

    @property
    def ids(self):
        """Of all the items, as a command takes them."""
        return " ".join(item["id"] for item in self.report["items"])


class Runner:
    """``forge`` is a ``FakeGitHub``, whose clock the gate then shares, or a Gitea ``Project``."""

    def __init__(self, forge, folder):
        self.forge, self.folder = forge, folder

    def run(self, event, **env):
        """In this process, for speed. Waiting takes no time, but moves the fake's clock."""
        from kernos_gitops.gate.events import handle

        run, env = self.prepare(event, **env)
        out, has_clock = io.StringIO(), hasattr(self.forge, "now")

        def sleep(seconds):
            run.slept.append(seconds)
            if has_clock:
                self.forge.now += timedelta(seconds=seconds)

        try:
            run.code = handle(
                env, now=lambda: self.forge.now if has_clock else datetime.now(UTC), sleep=sleep, out=out
            )
        except (InputError, OutsideError) as error:
            run.code = 2 if isinstance(error, InputError) else 3
            out.write(f"error: {error}\n")
        run.log = out.getvalue()
        return run

    def spawn(self, event, **env):
        """As a process of its own, on the real clock."""
        run, env = self.prepare(event, **env)
        done = run_cli("github", cwd=run.folder, env=env)
        run.code, run.log = done.returncode, done.stdout + done.stderr
        return run

    def prepare(self, event, **extra):
        """The run to be, and its variables."""
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.folder))
        name, payload, *commit = event
        for file, text in {"event.json": json.dumps(payload), "output": "", "summary": ""}.items():
            (folder / file).write_text(text)
        (folder / "temp").mkdir()
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "RUNNER_TEMP": str(folder / "temp"),
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        }
        return Run(folder), env | dict(
            zip(("GITHUB_REF", "GITHUB_SHA"), commit, strict=False)
        ) | self.forge.runner_env | extra
