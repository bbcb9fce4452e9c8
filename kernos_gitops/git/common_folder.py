"""This module finds what the linked working trees of a repository share."""

import os
from pathlib import Path

import pygit2


def common_folder(git: pygit2.Repository) -> Path:
    """Returns the folder that holds the repository's tags and its Git LFS store."""
    folder = Path(git.path)
    link = folder / "commondir"
    return (folder / os.fsdecode(link.read_bytes().rstrip(b"\n"))).resolve() if link.is_file() else folder
