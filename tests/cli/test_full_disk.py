"""What cannot be written gives one line and exit 3, whichever command writes it."""

import gzip
import resource
import shutil
import subprocess
import sys

import pytest

from tests.support.repos import Repo, clean_env, jsonl, payment, run_cli

POLICY, CORPUS = "policies/finance.policy", "corpora/finance.jsonl"
PRINTING = [
    "--help",
    *(f"diff --base main --format {form}" for form in ("text", "json", "markdown", "html")),
    f"eval --policy {POLICY} --corpus {CORPUS} --json",
    f"test --a finance@1 --b {POLICY} --corpus {CORPUS} --exit-code",
    f"prove --a finance@1 --b {POLICY}",
    f"explain {CORPUS}:5 --base main",
    *("init", "check", "coverage", "demo", "log --format csv", "verify --offline"),
]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    path = tmp_path_factory.mktemp("full") / "repo"
    assert run_cli("demo", "--keep", path).returncode == 0
    repo = Repo(path)
    repo.git("checkout", "-q", "main")
    assert repo.cli("release", "--baseline").returncode == 0
    repo.git("checkout", "-q", "raise-limit")
    return path


@pytest.fixture
def repo(released, tmp_path):
    return Repo(shutil.copytree(released, tmp_path / "repo"))


def run(
    repo, line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, room=resource.RLIM_INFINITY, unbuffered=""
):
    """No file can grow past ``room`` bytes, which is how a full disk looks to a process."""
    return subprocess.run(
        [sys.executable, "-B", "-m", "kernos_gitops", *line.split()],
        cwd=repo.path,
        env=clean_env({"PYTHONUNBUFFERED": unbuffered}),
        stdout=stdout,
        stderr=stderr,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )


def complaint(done):
    [line] = [line for line in done.stderr.splitlines() if not line.startswith(("note:", "warning:"))]
    assert (done.returncode, "Errno" in line) == (3, False), line
    return line


@pytest.mark.parametrize("line", PRINTING)
def test_output_to_a_full_device(repo, line):
    with open("/dev/full", "w") as full:
        said = complaint(run(repo, line, full))
    assert said == "cannot write standard output: No space left on device; make room, and run this again"


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_no_success(repo, tmp_path, unbuffered):
    with open(tmp_path / "log.csv", "w") as file:
        done = run(repo, "log --format csv", file, room=100, unbuffered=unbuffered)
    assert "cannot write standard output" in complaint(done)


def test_the_exit_code_tells_when_the_message_cannot_be_written_either(repo):
    with open("/dev/full", "w") as full:
        assert run(repo, "log", full, full).returncode == 3


@pytest.mark.parametrize(
    ("line", "room", "words"),
    [
        ("init --action a/b@c", 0, "make room"),
        ("diff --base main --save-witnesses new.jsonl", 0, "make room"),
        ("demo", 0, "TMPDIR"),
        ("demo", 100, "File too large"),
        ("demo --keep new", 100, "cannot write new/policies/"),
    ],
)
def test_files_that_cannot_be_written(repo, line, room, words):
    repo.write({POLICY: (repo.path / POLICY).read_text() + "deny when action.amount == 123456\n"})
    assert words in complaint(run(repo, line, room=room))


def test_git_objects_that_cannot_be_written(repo):
    repo.git("checkout", "-q", "main")
    repo.git("tag", "-d", *repo.git("tag").split())
    repo.git("prune")
    assert "File too large" in complaint(run(repo, "release --baseline", room=0))


def test_a_disk_that_fills_up_as_git_makes_a_repository():
    script = """
import pygit2, resource
from kernos_gitops.cli.main import main
def init(*arguments, real=pygit2.init_repository, **options):
    git = real(*arguments, **options)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    return git
pygit2.init_repository = init
main()
"""
    done = subprocess.run([sys.executable, "-B", "-c", script, "demo"], capture_output=True, text=True)
    assert complaint(done).startswith("git failed: ")


def test_workers_need_no_room(repo):
    rows = gzip.compress(jsonl([payment(7000, summary="x" * 1000)] * 1000).encode(), compresslevel=0)
    repo.commit({f"corpora/finance.{n}.jsonl.gz": rows for n in range(3)})
    done = run(repo, "diff --base main --head HEAD --no-prove --exit-code", room=0)
    assert (done.returncode, done.stderr) == (1, "")


def test_no_half_file_is_left(repo):
    repo.write({POLICY: (repo.path / POLICY).read_text() + "deny when action.amount == 123456\n"})
    repo.write({"saved.jsonl": "{}\n"})
    before = repo.git("status", "--porcelain", "--untracked-files=all")
    complaint(run(repo, "diff --base main --save-witnesses saved.jsonl", room=10))
    complaint(run(repo, "init --action a/b@c", room=10))
    assert (repo.path / "saved.jsonl").read_text() == "{}\n"
    assert repo.git("status", "--porcelain", "--untracked-files=all") == before
