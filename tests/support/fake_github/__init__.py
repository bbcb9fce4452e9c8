"""A stateful GitHub on loopback, backed by a real git repository and held to GitHub's published schemas."""

from tests.support.fake_github.hub import FakeGitHub
from tests.support.fake_github.traffic import DROP, Reply, failure, rate_limit, secondary_limit

__all__ = ["DROP", "FakeGitHub", "Reply", "failure", "rate_limit", "secondary_limit"]
