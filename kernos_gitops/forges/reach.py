"""This module tells which green statuses a push may have made stale, from the names of the changed files.

This is the quick answer, for withdrawing statuses before anything is fetched. A run that finishes judges
every pull request whatever it says. ``action/block_merge.py`` asks it too, so it must work on an old
Python, with the standard library alone.
"""

from typing import Any

SETTINGS_FILE = ".github/kernos.yml"
ENDINGS = (
    ".policy",
    ".constraints.yml",
    ".constraints.yaml",
    ".json",
    ".json.gz",
    ".jsonl",
    ".jsonl.gz",
    ".guarantees.yml",
    ".guarantees.yaml",
)
"""Every governed file but the settings has one of these, whichever folders the settings name."""
_LEAVING = ("removed", "renamed")
_MOST_FILES = 300
"""GitHub's comparison lists no more."""


def reach_of(before: str, after: str, get: Any) -> Any:
    """Returns a ``shapes.Reach``. ``get(PATH)`` gives the JSON at a path under the repository's address."""
    if not before.strip("0"):
        return "reviews"  # The branch is new.
    comparison = get(f"/compare/{before}...{after}")
    if "status" in comparison:
        files, rewritten = comparison["files"], comparison["status"] not in ("ahead", "identical")
    else:  # Gitea lists the files of each commit.
        files = [file for commit in comparison["commits"] for file in commit["files"]]
        rewritten = bool(get(f"/compare/{after}...{before}")["commits"])
    names = [name for file in files for name in (file["filename"], file.get("previous_filename")) if name]
    # Git follows a file that is moved, and so takes a branch's edit of it into a governed folder.
    arrived = [file["filename"] for file in files if file["status"] not in ("modified", "removed")]
    gone = [file.get("previous_filename") or file["filename"] for file in files if file["status"] in _LEAVING]
    moved = _may_be_governed(gone) or (gone and _may_be_governed(arrived))
    if rewritten or moved or len(files) >= _MOST_FILES or SETTINGS_FILE in names:
        return "everything"
    return "reviews" if _may_be_governed(names) else "nothing"


def _may_be_governed(names: "list[str]") -> bool:
    return any(name.lower().endswith(ENDINGS) for name in names)
