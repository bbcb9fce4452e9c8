"""This module checks the address on which ``serve`` is asked to listen."""

import ipaddress
import re

from kernos_gitops.core.errors import InputError


def is_loopback(host: str) -> bool:
    """Whether the host is this machine. No name is looked up, because what it stands for could change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listening_address(text: str, *, has_token: bool) -> tuple[str, int]:
    """Returns the host and port of ``--listen``. Any host but loopback needs a token."""
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([A-Za-z0-9.-]+)):([0-9]{1,5})", text.strip())
    if not found or int(found[3]) > 65535:
        raise InputError.at(None, f"--listen takes HOST:PORT, such as 127.0.0.1:7411, not `{text}`")
    host = found[1] or found[2]
    if not has_token and not is_loopback(host):
        hint = "set KERNOS_TOKEN, or listen on 127.0.0.1"
        raise InputError.at(None, f"listening on {host}, which is not loopback, takes a token", hint=hint)
    return "127.0.0.1" if host.lower() == "localhost" else host, int(found[3])
