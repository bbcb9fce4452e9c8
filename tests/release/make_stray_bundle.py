"""How ``stray.bundle`` was made, in a checkout of 322fd44. It is never made again.

Run ``python -m tests.release.make_stray_bundle FILE``. That version did not read files of guarantees, so its
tags lie on commits where such files are broken, belong to nothing, or come and go unreviewed.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.fake_github import FakeGitHub
from tests.support.gate import NAMED, RAISE
from tests.support.releases import Releases

OWN, ORPHAN = "policies/finance.guarantees.yml", "policies/notes.guarantees.yml"
NEVER = "guarantees:\n  - {name: Nothing goes through, when: action.amount > 0, never: allow}\n"


def make(folder, bundle):
    with FakeGitHub(folder / "hub", NAMED | {OWN: NEVER}) as hub:
        releases = Releases(hub, folder)
        releases.adopt()
        hub.commit({OWN: None})
        releases.land(RAISE | {ORPHAN: "to do: [\n"})
        assert releases.release() == ["finance/v2"]
        releases.clone().git("bundle", "create", "-q", str(bundle), "main", "--tags")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), Path(sys.argv[1]).absolute())
