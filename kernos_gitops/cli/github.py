"""`github` is the Action's one entry point."""

import os
import signal
import sys
import traceback

import click

from kernos_gitops.cli import verbose
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.gate.blocking import explained
from kernos_gitops.gate.events import handle
from kernos_gitops.gate.runner import inert


@click.command("github")
def command() -> None:
    """Act on a workflow's event: report, review and set the status.

    Reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_EVENT_NAME,
    GITHUB_EVENT_PATH and RUNNER_TEMP, as a runner sets them. It needs no checkout. Exits 0 once the
    status kernos/flips is true, also where that is pending or failure.

    \b
    Example, as a workflow's step:
      - run: kernos-gitops github
        env:
          GITHUB_TOKEN: ${{ github.token }}
    """
    if os.environ.get("RUNNER_DEBUG") == "1":
        verbose.turn_on()
    # A cancelled job gets a few seconds, which are enough to shut the gate.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Messages hold users' text, and the runner looks for commands on standard error too.
    try:
        code = handle(os.environ)
    except InputError as error:
        raise InputError.at(None, inert(str(error))) from None
    except OutsideError as error:
        raise OutsideError(inert(str(error))) from None
    except (KeyboardInterrupt, OSError) as error:
        raise OutsideError(str(explained(error))) from None
    except Exception:
        raise OutsideError(inert(traceback.format_exc())) from None
    sys.exit(code)
