"""Which green statuses a push may have made stale, told from the names of the files that it changed.

This is the quick answer, for withdrawing statuses before anything is fetched. A run that finishes judges
every pull request whatever it says. ``action/shut.py`` asks it too, so it must work on an old Python, with
the standard library alone.
"""

from typing import Any

NOTHING, REVIEWS, EVERYTHING = "nothing", "reviews", "everything"
"""``EVERYTHING`` includes the greens of pull requests that touched no governed file until now."""

SETTINGS_FILE = ".github/kernos.yml"
ENDINGS = (".policy", ".constraints.yml", ".constraints.yaml", ".json", ".json.gz", ".jsonl", ".jsonl.gz")
"""Every policy, corpus and directory has one of these, whichever folders the settings name."""
_LEAVING = ("removed", "renamed")
_MOST_FILES = 300
"""GitHub's comparison lists no more."""


def reach_of(before: str, after: str, compare: Any) -> str:
    """``compare(OLD, NEW)`` gives the forge's comparison of two commits, as JSON."""
    if not before.strip("0"):
        return REVIEWS  # The branch is new.
    comparison = compare(before, after)
    if "status" in comparison:
        files, rewritten = comparison["files"], comparison["status"] not in ("ahead", "identical")
    else:  # Gitea lists the files of each commit.
        files = [file for commit in comparison["commits"] for file in commit["files"]]
        rewritten = bool(compare(after, before)["commits"])
    names = [name for file in files for name in (file["filename"], file.get("previous_filename")) if name]
    # Git follows a file that is moved, and so takes a branch's edit of it into a governed folder.
    arrived = [file["filename"] for file in files if file["status"] not in ("modified", "removed")]
    gone = [file.get("previous_filename") or file["filename"] for file in files if file["status"] in _LEAVING]
    moved = _has_ours(gone) or (gone and _has_ours(arrived))
    if rewritten or moved or len(files) >= _MOST_FILES or SETTINGS_FILE in names:
        return EVERYTHING
    return REVIEWS if _has_ours(names) else NOTHING


def _has_ours(names: "list[str]") -> bool:
    return any(name.lower().endswith(ENDINGS) for name in names)
