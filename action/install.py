"""Installs the pinned dependencies into a new environment: ``python3 -I action/install.py FOLDER``.

It is quick because it leaves things out: the environment gets no pip, nothing is resolved or compiled, and
wheels are just unpacked. Several pips share the download and check the hashes. They are the machine's own,
so its index, proxy and certificates apply.
This file must parse on an old Python, to be able to say that it is too old.
"""

import importlib.util
import os
import platform
import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements" / "runtime.txt"
UNSUPPORTED = "This Action does not run on Windows. Give the job a Linux runner: runs-on: ubuntu-latest"
LARGEST = "z3-solver"
UNNEEDED = ("jmespath==",)  # Only `import` uses it.
OPTIONS = [
    *("--quiet", "--no-input", "--disable-pip-version-check", "--no-cache-dir"),
    *("--require-hashes", "--only-binary=:all:", "--no-deps"),
]
# Pip makes many objects and little garbage, so collecting it only costs time.
PIP = "import gc, runpy; gc.disable(); runpy.run_module('pip', run_name='__main__')"


def fail(message):
    print(f"::error title=kernos-gitops::{message}")
    sys.exit(1)


def shares(count):
    """Splits the requirements into ``count`` lists. One wheel is most of the download, and goes first."""
    entries = re.findall(r"^\w.*(?:\n[ \t].*)*", REQUIREMENTS.read_text(encoding="utf-8"), re.MULTILINE)
    entries = [entry for entry in entries if not entry.startswith(UNNEEDED)]
    entries.sort(key=lambda entry: not entry.startswith(LARGEST))
    return ["\n".join(entries[n::count]) + "\n" for n in range(count)]


def fetch(python, share, packages):
    """Downloads and unpacks one list of requirements, and returns whether that went well."""
    with tempfile.TemporaryDirectory(dir=packages.parent) as wheels:
        Path(wheels, "share.txt").write_text(share, encoding="utf-8")
        download = [python, "-I", "-c", PIP, "download", *OPTIONS, "-r", "share.txt"]
        if subprocess.run(download, cwd=wheels, check=False).returncode:
            return False
        for path in Path(wheels).glob("*.whl"):
            with zipfile.ZipFile(path) as wheel:
                # A wheel's .data folder holds programs, and we run none of them.
                names = [name for name in wheel.namelist() if not name.partition("/")[0].endswith(".data")]
                wheel.extractall(packages, names)
    return True


def install(folder):
    has_pip = importlib.util.find_spec("pip") is not None
    try:
        venv.create(folder, symlinks=True, with_pip=not has_pip)
    except (subprocess.CalledProcessError, SystemExit):
        fail(f"{sys.executable} has no pip. Install it, or name another Python in the input `python`.")
    python = sys.executable if has_pip else folder / "bin" / "python"
    (packages,) = folder.glob("lib/*/site-packages")
    count = min(4, os.cpu_count() or 1)
    with ThreadPoolExecutor(count) as pool:
        fetched = list(pool.map(lambda share: fetch(python, share, packages), shares(count)))
    if not all(fetched):
        fail("The dependencies could not be installed; pip says why above. Run the job again.")


if __name__ == "__main__":
    if "Windows" in (platform.system(), os.environ.get("RUNNER_OS")):
        fail(UNSUPPORTED)
    if sys.version_info < (3, 11):  # noqa: UP036
        fail(
            f"Python 3.11 or newer is needed, and {sys.executable} is {sys.version.split()[0]}. "
            "Add actions/setup-python before this step, or name another Python in the input `python`."
        )
    if len(sys.argv) != 2:
        fail("usage: install.py FOLDER")
    try:
        install(Path(sys.argv[1]).resolve())
    except OSError as error:
        fail(f"The dependencies could not be installed: {error.strerror or error}. Run the job again.")
