"""This module finds tags that block a release's. Git stores tags like files, so none can be a folder too."""

from collections.abc import Collection, Iterable, Iterator

from kernos_gitops.core.errors import OutsideError

NO_TAG = "no tag was made"

_TAGS = "refs/tags/"


def clashes(wanted: Collection[str], refs: Iterable[str]) -> Iterator[str]:
    """Names each tag among the full ``refs`` that lies above or below a wanted one, with the cure."""
    for other in sorted({*wanted, *(ref.removeprefix(_TAGS) for ref in refs if ref.startswith(_TAGS))}):
        blocked = [name for name in wanted if name.startswith(f"{other}/") or other.startswith(f"{name}/")]
        if blocked:
            more = f" and {len(blocked) - 1:,} more" if blocked[1:] else ""
            yield (
                f"the tag {other} is in the way of {blocked[0]}{more}, since git cannot use one name for a "
                "tag and a folder of tags; rename or delete it, on the forge and in every clone that has it"
            )


def refuse_obstacles(obstacles: Iterable[str]) -> None:
    """Raises ``OutsideError`` with all of them, if there are any."""
    if found := list(obstacles):
        raise OutsideError(f"{NO_TAG}: " + "\n  and ".join(found))
