"""Follows a part of the manual as its reader would, in a folder that holds the example logs."""

import os
import re
import shutil
import subprocess

from tests.support.repos import ROOT, clean_env

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXAMPLES = ROOT / "docs/examples"


def readme_section(title):
    return (ROOT / "README.md").read_text(encoding="utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]


def follow(text, folder, programs, **env):
    """Saves each YAML block under the name in its first line, and runs each shell block.

    The last command that ran must print what a text block quotes. Returns how many of those it checked.
    """
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    env = clean_env({"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **env})
    printed, checked = "", 0
    for language, block in FENCE.findall(text):
        if language == "yaml":
            (folder / re.match(r"# (\S+)\n", block)[1]).write_text(block, encoding="utf-8")
        elif language == "sh":
            script = block.replace("pip install PATH/TO/THIS/CLONE\n", "")
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
            done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, **options)
            assert done.returncode == 0, script + done.stdout
            printed = done.stdout
        else:
            assert block.removesuffix("...\n") in printed, printed
            checked += 1
    return checked
