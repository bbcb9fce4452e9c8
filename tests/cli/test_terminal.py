"""Colour, tables and progress, on a real pseudo-terminal and in a pipe."""

import os
import pty
import re
import subprocess
import sys
import threading

import pytest

from kernos_gitops.cli import terminal
from tests.support.repos import FINANCE, clean_env, jsonl, limit_policy, payment, run_cli
from tests.support.terminals import read_all

POLICY, CORPUS = FINANCE
STYLE = re.compile(r"\x1b\[[0-9;]*m")
MINUTE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC")
MARKUP = "[red]a[/red] [/] :smile:"
NARROW = {"TERM": "xterm", "COLUMNS": "20", "NO_COLOR": ""}


def on_a_terminal(repo, *args, **env):
    screen, device = pty.openpty()
    command = [sys.executable, "-m", "kernos_gitops", *args]
    with subprocess.Popen(command, cwd=repo.path, env=clean_env(NARROW | env), stdout=device) as process:
        os.close(device)
        shown = read_all(screen)
    assert process.returncode == 0
    return shown


@pytest.mark.parametrize("command", [["diff", "--no-prove"], ["demo"]])
def test_colour_shows_only_on_a_terminal_and_without_no_color(repo, command):
    repo.commit(FINANCE)
    repo.write({POLICY: limit_policy(10000).replace("finance_admin", MARKUP)})
    piped = repo.cli(*command, env=NARROW | {"FORCE_COLOR": "1"}).stdout
    coloured = on_a_terminal(repo, *command)
    assert "\x1b" not in piped
    assert "\x1b[1;31mLoosens" in coloured
    assert MARKUP in coloured or command == ["demo"]
    # The demo prints a deadline, and the clock may turn a minute between two runs.
    runs = (STYLE.sub("", coloured), on_a_terminal(repo, *command, NO_COLOR="1"), piped)
    unstyled, plain, piped = (MINUTE.sub("TIME", printed) for printed in runs)
    assert unstyled == plain == piped


def test_a_table_lines_up_wide_characters_and_is_neither_cut_nor_read_as_markup(repo):
    rule = f'deny when action.kind == "{MARKUP}"'
    settings = "sets: {s: {policies: [policies/*.policy]}}"
    files = {"policies/承認.policy": rule, "policies/abcde.policy": rule, ".github/kernos.yml": settings}
    repo.write(files | {"corpora/all.jsonl": jsonl([payment(1, kind=MARKUP)])})
    shown = on_a_terminal(repo, "coverage")
    assert shown == repo.cli("coverage", env=NARROW | {"TERM": "dumb", "FORCE_COLOR": "1"}).stdout
    assert [line[24:] for line in shown.splitlines()[2:4]] == [
        f"policies/abcde.policy:1  {rule}",
        f"policies/承認.policy:1   {rule}",
    ]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_progress_shows_on_a_terminal_without_a_thread_and_is_wiped(monkeypatch, no_color):
    monkeypatch.setattr(terminal, "_PATIENCE_SECONDS", -1)
    monkeypatch.setattr(os, "environ", NARROW | {"NO_COLOR": no_color, "COLUMNS": "80"})
    screen, device = pty.openpty()
    threads = threading.active_count()
    with open(device, "w") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", file)
        with terminal.progress() as show:
            show(12000)
            show(24000)
            assert (threading.active_count(), sys.stderr) == (threads, file)
    start, _, end = read_all(screen).partition("Replayed 12,000 rows")
    assert start.rfind("\x1b[?25l") <= start.rfind("\x1b[?25h"), "a killed run would leave no cursor"
    assert "Replayed 24,000 rows" in end
    assert end.endswith("\x1b[2K")
    assert not STYLE.search(start + end)


def test_a_pipe_gets_no_progress(capsys):
    with terminal.progress() as show:
        assert show is None


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_diff_into_a_pipe_does_not_load_rich(repo, form):
    repo.commit(FINANCE)
    repo.write({POLICY: limit_policy(10000)})
    done = run_cli("diff", "--no-prove", "--format", form, cwd=repo.path, env={"PYTHONVERBOSE": "1"})
    assert "import 'click'" in done.stderr
    assert "import 'rich'" not in done.stderr
