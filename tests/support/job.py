"""The Action's steps after its install: the gate, which may be stopped, and the last resort."""

import multiprocessing
import os
import re
import subprocess
import sys
import threading

from tests.support.repos import ROOT


def last_resort(runner, event):
    _, env = runner.prepare(event)
    command = [sys.executable, "-I", "-S", ROOT / "action" / "block_merge.py"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def finish_job(runner, event, run):
    """Runs the last resort if ``action.yml`` would, given the outputs of the gate's run."""
    (output,) = re.findall(r"if: always\(\).*!steps\.gate\.outputs\.(\w+)", (ROOT / "action.yml").read_text())
    if not run.outputs.get(output):
        last_resort(runner, event)


def stopped_run(gate, event, signal, pattern="", skip=0):
    """Sends a signal to the ``github`` command while it waits for an answer from the fake.

    The process is forked, which spares its imports. The request that it waits for takes effect.
    """
    from kernos_gitops.cli.main import main

    def command():
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["kernos-gitops", "github"]
        sys.stdout = sys.stderr = (run.folder / "log").open("w", buffering=1)
        main()

    run, env = gate.prepare(event)
    process, started = multiprocessing.get_context("fork").Process(target=command), threading.Event()

    def stop(request):
        assert started.wait(60)
        os.kill(process.pid, signal)

    hook = gate.hub.traffic.inject(pattern, stop, after=True, skip=skip)
    process.start()
    started.set()
    process.join(120)
    gate.hub.traffic.hooks.remove(hook)
    assert hook.fired
    assert process.exitcode is not None
    run.code, run.log = process.exitcode, (run.folder / "log").read_text()
    return run
