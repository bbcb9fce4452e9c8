"""How ``released.bundle`` was made: ``python -m tests.release.make_bundle FILE``.

Once a version of ours has shipped with it, that bundle is never made again.
A new format of evidence gets a bundle of its own, beside it.
"""

import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from tests.support.fake_github import FakeGitHub
from tests.support.gate import NAMED, POLICY, RAISE, directory, limit
from tests.support.releases import Releases, booking, denial, stay
from tests.support.repos import jsonl, limit_policy


def make(folder, bundle):
    stays = {"corpora/booking.jsonl": jsonl(map(stay, (15000, 15001, 20000, 20001)))}
    with FakeGitHub(folder / "hub", NAMED | booking(15000) | stays) as hub:
        releases = Releases(hub, folder)
        releases.adopt(finance=7)

        releases.land(RAISE | booking(20000), reason='=1+1;@SUM(A1), per "memo" 承認')
        assert releases.release() == ["booking/v2", "finance/v8"]

        releases.land(directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}}), "squash")
        hub.commit(limit(13000), by="author")
        releases.refused()
        assert releases.approve_late(releases.issues[0], "colleague") == ["finance/v9"]

        releases.land(denial("ops", "db.drop"), "rebase")
        assert releases.release() == ["ops/v1"]

        releases.land({"policies/ops.policy": None})
        hub.commit({POLICY: "\ufeff# Reviewed each quarter\n" + limit_policy(13000)})
        assert releases.release() == ["finance/v10", "ops/v2"]

        hub.commit({POLICY: "deny when"})
        pull = hub.open_pull(limit(9000))
        releases.judge(pull)
        hub.merge(pull)
        releases.refused()
        hub.now += timedelta(days=2)
        assert releases.approve_late(pull, "owner") == ["finance/v11"]

        releases.clone().git("bundle", "create", "-q", str(bundle), "main", "--tags")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), Path(sys.argv[1]).absolute())
