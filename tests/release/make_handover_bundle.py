"""How ``handover.bundle`` was made, in a checkout of 322fd44. It is never made again.

Run ``python -m tests.release.make_handover_bundle FILE``. The tag records a change for which later versions
raise more items: a policy goes to a new set, whose approver's role is filled by the same change.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.fake_github import FakeGitHub
from tests.support.gate import NAMED, POLICY, RAISE, SETTINGS, directory
from tests.support.releases import Releases

HANDED_OVER = f'sets:\n  money:\n    policies: [{POLICY}]\n    review: {{approver: role("treasury")}}\n'


def make(folder, bundle):
    with FakeGitHub(folder / "hub", NAMED) as hub:
        releases = Releases(hub, folder)
        releases.adopt()
        treasurer = {"u-4": {"role": "treasury", "github": "colleague"}}
        releases.land(RAISE | directory(**treasurer) | {SETTINGS: HANDED_OVER})
        assert releases.release() == ["finance/v2"]
        releases.clone().git("bundle", "create", "-q", str(bundle), "main", "--tags")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), Path(sys.argv[1]).absolute())
