"""Requests and replies, their log, and the means to interfere with them."""

import gzip
import json
import re
import threading
from dataclasses import dataclass, field

DOCS = "https://docs.github.com/rest"
DROP = object()
"""In place of a reply: close the connection."""


@dataclass
class Reply:
    status: int
    body: object = None
    """Bytes go out as they are, anything else as JSON."""
    headers: dict = field(default_factory=dict)


def failure(status, message="Server Error", headers=None):
    return Reply(
        status, {"message": message, "documentation_url": DOCS, "status": str(status)}, headers or {}
    )


def rate_limit(reset, status=403):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(reset.timestamp()))}
    return failure(status, "API rate limit exceeded for installation.", headers)


def secondary_limit(retry_after=None, status=403):
    headers = {"retry-after": str(retry_after)} if retry_after else {}
    return failure(status, "You have exceeded a secondary rate limit.", headers)


class Refused(Exception):
    def __init__(self, status, message):
        self.reply = failure(status, message)


@dataclass
class Request:
    method: str
    path: str
    """Without the prefix of the API, so the same on github.com and on an Enterprise server."""
    query: dict
    headers: dict
    """By lower-case name."""
    content: bytes = field(repr=False)
    is_git: bool = False
    token: object = None
    status: int | None = None
    git_bytes: int = 0
    """The size of what git answered."""

    @property
    def plain(self):
        """The content, which git compresses if it is long."""
        return (
            gzip.decompress(self.content) if self.headers.get("content-encoding") == "gzip" else self.content
        )

    @property
    def json(self):
        return json.loads(self.content) if self.content else None

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Hook:
    pattern: str
    action: object
    after: bool
    skip: int
    times: float
    fired: int = 0


class Traffic:
    def __init__(self):
        self.requests, self.violations, self.hooks = [], [], []
        self._lock = threading.Lock()

    @property
    def api_requests(self):
        return [request for request in self.requests if not request.is_git]

    @property
    def git_bytes(self):
        return sum(request.git_bytes for request in self.requests)

    def matching(self, pattern):
        return [request for request in self.requests if re.search(pattern, str(request))]

    def inject(self, pattern, action, after=False, skip=0, times=1):
        """Interferes with requests whose ``METHOD /path`` matches, once ``skip`` of them have passed.

        ``action`` is a reply, ``DROP``, or a function of the request, which may give one of those. A reply
        stands in for the request's effect or, with ``after``, follows it. Other requests are served
        while a function runs, so it can hold one run still during another.
        """
        self.hooks.append(Hook(pattern, action, after, skip, times))
        return self.hooks[-1]

    def interfere(self, request, after):
        for hook in list(self.hooks):
            if hook.after == after and re.search(hook.pattern, str(request)) and self._is_due(hook):
                reply = hook.action(request) if callable(hook.action) else hook.action
                if reply is DROP or isinstance(reply, Reply):
                    return reply
        return None

    def _is_due(self, hook):
        with self._lock:
            hook.skip -= 1
            due = hook.skip < 0 and hook.fired < hook.times
            hook.fired += due
            return due
