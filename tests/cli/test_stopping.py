"""A run that is told to stop does so, and leaves no process behind.

The work here never ends by itself, so the time limits only keep a failure from hanging the tests.
"""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.corpus import parallel
from kernos_gitops.corpus.jobs import Job
from tests.support.repos import FINANCE, clean_env

PATIENCE = 60
AS_THE_ACTION = "import signal; signal.signal(signal.SIGTERM, signal.default_int_handler)"
MAIN = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # which a background job's shell turns off
from kernos_gitops.cli.main import main
main()
"""
ENDLESS_REPLAY = """
import itertools, os
from kernos_gitops.corpus import parallel
from kernos_gitops.impact import replay
def endless(*arguments):
    os.write(1, b"%d\\n" % os.getpid())
    sum(itertools.repeat(0))  # in C, where no handler of a signal runs
replay._SetGroup.replay_file, parallel._WORTH_FORKING_BYTES = endless, 0
os.sched_getaffinity = lambda pid: {0, 1}
"""
ENDLESS_PROOF = """
from kernos_gitops.languages.rules.proof import causes, reach
causes.STEPS_TO_PROVE = reach.STEPS = 40_000_000_000
"""
ENDLESS_LOOSENESS = """
import pathlib, signal
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.proof import looseness
signal.signal(signal.SIGINT, signal.default_int_handler)
looseness.STEPS_TO_PROVE = 40_000_000_000
looseness.find_looser_case([], [[parse(pathlib.Path("hard.policy").read_text(), "hard.policy")]])
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


@pytest.fixture
def start(repo):
    started = []

    def start(script, *arguments):
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", script + MAIN, *arguments],
                cwd=repo.path,
                env=clean_env(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("prelude", "send", "number", "code"),
    [
        ("", os.kill, signal.SIGKILL, -signal.SIGKILL),
        ("", os.kill, signal.SIGTERM, -signal.SIGTERM),
        ("", os.kill, signal.SIGINT, 130),
        ("", os.killpg, signal.SIGINT, 130),
        (AS_THE_ACTION, os.kill, signal.SIGTERM, 130),
        (AS_THE_ACTION, os.killpg, signal.SIGTERM, 130),
    ],
    ids=["kill", "term", "interrupt", "Ctrl-C", "cancel", "cancel the group"],
)
def test_workers_end_with_their_parent(repo, start, prelude, send, number, code):
    repo.commit(FINANCE | {"corpora/more.jsonl": "{}\n"})
    repo.commit({"policies/finance.policy": ""})
    process = start(prelude + ENDLESS_REPLAY, "diff", "--base", "HEAD~", "--head", "HEAD")
    assert process.pid not in {int(process.stdout.readline()) for _ in range(2)}
    send(process.pid, number)
    # The pipes end only when the workers, which hold them too, are gone.
    said = process.communicate(timeout=PATIENCE)
    assert (process.returncode, *said) == (code, "", "The run was interrupted.\n" if code == 130 else "")


def pigeons(count):
    """That they do not fit one hole fewer takes a SAT solver very long to see."""
    holes = range(count - 1)
    housed = ["(" + " or ".join(f"p{pigeon}_{n}" for n in holes) + ")" for pigeon in range(count)]
    apart = [f"not (p{a}_{n} and p{b}_{n})" for n in holes for a in range(count) for b in range(a)]
    return "deny when " + re.sub(r"p\d+_\d+", r'run.remit.grants("\g<0>")', " and ".join(housed + apart))


def wait_for_z3(process):
    while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 2:
        time.sleep(0.05)  # by then the start is over, and z3 is in its one long search


@pytest.mark.parametrize(
    "command", ["prove --a none.policy --b hard.policy --exit-code", "check hard.policy"]
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_inside_z3_stops_the_run_with_no_verdict(repo, start, command, number):
    repo.write({"none.policy": "", "hard.policy": pigeons(15)})
    process = start(AS_THE_ACTION + ENDLESS_PROOF, *command.split())
    wait_for_z3(process)
    process.send_signal(number)
    said = process.communicate(timeout=PATIENCE)
    assert (process.returncode, *said) == (130, "", "The run was interrupted.\n")


def test_ctrl_c_stops_the_search_that_orders_the_requests_of_apply(repo, start):
    repo.write({"hard.policy": pigeons(15)})
    process = start(ENDLESS_LOOSENESS)
    wait_for_z3(process)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=PATIENCE)
    assert (process.returncode, said[1].splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.fixture
def forked(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_FORKING_BYTES", -1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1})
    before = psutil.Process().children()
    yield lambda *works, progress=None: parallel.run([Job([], work) for work in works], progress)
    assert psutil.Process().children() == before


def test_results_keep_their_order_and_rows_are_counted(forked):
    counts = []
    works = [lambda count, n=n: count(10) or bytes([n]) * 100_000 for n in range(7)]
    assert forked(*works, progress=counts.append) == [bytes([n]) * 100_000 for n in range(7)]
    assert counts == list(range(10, 80, 10))


def test_the_earliest_failure_is_raised_without_waiting_for_later_jobs(forked):
    def failing(name, delay):
        def work(count):
            time.sleep(delay)
            raise InputError.at(name, "bad")

        return work

    with pytest.raises(InputError, match="first: bad"):
        forked(failing("first", 0.2), failing("second", 0), failing("third", PATIENCE))


def test_a_killed_worker_is_an_error(forked):
    with pytest.raises(OutsideError, match="a worker process was killed"):
        forked(lambda count: time.sleep(PATIENCE), lambda count: os.kill(os.getpid(), signal.SIGKILL))
