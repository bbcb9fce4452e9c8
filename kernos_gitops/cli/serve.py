"""`serve` answers the kernel's policy routes from version tags."""

import socket

import click

from kernos_gitops.cli import terminal
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.git.repository import Repository
from kernos_gitops.kernel.address import listening_address
from kernos_gitops.kernel.answers import Answers
from kernos_gitops.kernel.client import checked_token


@click.command("serve")
@click.option("--listen", metavar="HOST:PORT", default="127.0.0.1:7411", show_default=True)
@click.option(
    "--token",
    envvar="KERNOS_TOKEN",
    show_envvar=True,
    help="The bearer token that clients must send. Any address but loopback needs one.",
)
def command(listen: str, token: str | None) -> None:
    """Answer the kernel's policy routes from this clone's version tags.

    Serves POST /v1/policies/test and GET /v1/policies[/NAME[/VERSION]]. A request's body may have 32 MiB.
    Needs the `serve` extra. Port 0 picks a free port.

    \b
    Example:
      kernos-gitops serve --listen 127.0.0.1:8080
    """
    token = checked_token(token)
    host, port = listening_address(listen, has_token=token is not None)
    answers = Answers(Repository())
    try:
        import uvicorn  # It comes with the optional extra, as starlette does.

        from kernos_gitops.kernel.app import application
    except ModuleNotFoundError as error:
        hint = "install kernos-gitops with its `serve` extra"
        raise InputError.at(None, f"`serve` needs {error.name}", hint=hint) from None
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OutsideError(f"cannot listen on {listen}: {error.strerror}") from None
    terminal.say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
    config = uvicorn.Config(application(answers, token), log_level="warning", server_header=False, ws="none")
    uvicorn.Server(config).run([listener])
