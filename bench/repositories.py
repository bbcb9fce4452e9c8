"""This module builds the git repositories that the benchmark reads."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".bench"
ROWS = 200_000

Files = Mapping[str, str | bytes]


def repository(
    name: str, build: Callable[[], Sequence[Files]], branches: Iterable[str] = ("change",)
) -> Path:
    """Returns a packed repository with ``main`` and these branches from it. It is kept between runs.

    ``build`` gives the files of ``main``, and then those that each branch writes.
    """
    folder = WORK / name
    if (folder / ".git" / "built").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True)

    git("init", "-q")
    for branch, files in zip(("main", *branches), build(), strict=True):
        git("checkout", "-q", "-b", branch, *([] if branch == "main" else ["main"]))
        for path, content in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        git("add", "-A")
        git("commit", "-q", "-m", branch)
    git("repack", "-adq")
    (folder / ".git" / "built").touch()
    return folder
