"""Ids and tags that commit 322fd44 made, and the history on the fake GitHub that they belong to.

``python -m tests.support.first_release CHECKOUT`` wrote the fixture with a checkout of that commit. It is
never made again. The fake's clock starts at a fixed time, so the same steps give the same commits.
"""

import json
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pygit2

from tests.support.fake_github import FakeGitHub
from tests.support.gate import RAISE, limit
from tests.support.releases import booking, clone_of, stay
from tests.support.repos import FINANCE, ROOT, jsonl

FIXTURE = ROOT / "tests" / "release" / "first_release.json"
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
BASE = FINANCE | booking(15000) | {"corpora/booking.jsonl": jsonl(map(stay, (15000, 15001, 20000, 20001)))}
CHANGE = RAISE | booking(20000)


def first_ids(kind, of=("finance", "booking")):
    """Gives the ids of ``CHANGE`` by ``sets``, ``items``, ``flips``, or ``unseen`` for the prover's."""
    ids = json.loads(FIXTURE.read_text())["ids"]
    return " ".join(each for name in of for each in ids[name][kind])


def land(hub, ids):
    """Merges ``CHANGE``, approved by these ids. That version let the rejection before the push lapse."""
    pull = hub.open_pull(limit(20000))
    hub.comment(pull, f"/kernos reject {'a2' * 13} far too high", "colleague")
    hub.push(pull, CHANGE)
    hub.comment(pull, f"/kernos approve {ids} agreed with treasury")
    hub.merge(pull)
    return pull


def released(hub):
    """Adds the merge and the tags to a hub of ``BASE`` from ``START``, and gives the pull request."""
    pull, git = land(hub, first_ids("sets")), hub.history.git
    for name, text in json.loads(FIXTURE.read_text())["tags"].items():
        git.references.create(f"refs/tags/{name}", git.write(pygit2.enums.ObjectType.TAG, text.encode()))
    return pull


def make(folder, checkout):
    first = {"PYTHONPATH": str(checkout)}
    with FakeGitHub(folder / "hub", BASE, now=START) as hub:
        clone = clone_of(hub.history.path, folder / "clone")
        assert clone.cli("release", "--baseline", env=first).returncode == 0
        clone.git("push", "-q", str(hub.history.path), "refs/tags/policy/*")
        clone.write(CHANGE)
        report, ids = json.loads(clone.cli("diff", "--format", "json", env=first).stdout), {}
        for each in report["sets"]:
            items = [item for item in report["items"] if item["set"] == each["name"]]
            ids[each["name"]] = {
                "sets": [each["id"]],
                "items": each["items"],
                "flips": [flip["id"] for item in items for flip in item["flips"]],
                "unseen": [item["id"] for item in items if not item["flips"]],
            }
        land(hub, " ".join(ids[name]["sets"][0] for name in ("finance", "booking")))
        assert clone.cli("release", env=first | hub.runner_env).returncode == 0
        tags = {name: tag.read_raw().decode() for name, tag in hub.tags().items()}
    FIXTURE.write_text(json.dumps({"ids": ids, "tags": tags}, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch), Path(sys.argv[1]).absolute())
