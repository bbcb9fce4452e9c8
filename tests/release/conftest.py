from contextlib import ExitStack

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.releases import Releases
from tests.support.repos import FINANCE


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives the releases and the fake of a repository that holds these files."""
    # The fake speaks plain HTTP, and loading certificates would be a tenth of each run.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with ExitStack() as stack:

        def start(files=FINANCE, *, adopt=True, **options):
            hub = stack.enter_context(FakeGitHub(tmp_path / "hub", files, **options))
            releases = Releases(hub, tmp_path)
            if adopt:
                releases.adopt()
            return releases, hub

        yield start
