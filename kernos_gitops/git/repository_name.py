"""This module names a repository for a report that others will read."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pygit2

_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?[\w.-]{2,}:(?!//|:)(?P<path>[^@]*)")


def repository_name(git: pygit2.Repository) -> str:
    """Returns ``OWNER/NAME`` from the address of origin, or else the name of the repository's folder.

    It never holds a user name, a password or a path of this machine.
    """
    address = git.remotes["origin"].url if "origin" in git.remotes.names() else None
    segments = [each for each in _remote_path(address or "").split("/") if each]
    folder = Path(git.workdir or git.path).name
    return ("/".join(segments[-2:]) or folder).removesuffix(".git") or folder


def _remote_path(address: str) -> str:
    """Returns the path on the server. It is empty for a folder, and for an address that is in doubt."""
    if found := _SCP_ADDRESS.fullmatch(address):
        return found["path"]
    with suppress(ValueError):
        parts = urlsplit(address)
        # A password with a slash in it would spill into the path.
        if parts.scheme != "file" and parts.netloc and address.count("@") == parts.netloc.count("@"):
            return parts.path
    return ""
