"""A forge that offers as little as GitHub's REST manual allows, and shares no code with the fake GitHub.

It has no GraphQL, paging, reactions or ``/user``, its replies hold few fields, and git reads it as a folder.
"""

import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.repos import FINANCE, Repo


class PlainForge:
    """Holds one pull request, by ``author``. ``poster`` is the account behind the token."""

    def __init__(self, folder, change, poster=None):
        self.poster = poster or {"login": "github-actions[bot]", "type": "Bot"}
        self.comments, self.reviews, self.statuses, self.writes = [], [], [], []
        self.on_status = lambda: None
        self.repo = Repo(folder / "acme" / "agents.git")
        self.repo.commit(FINANCE)
        self.repo.branch("change")
        self.head = self.repo.commit(change)
        self.repo.git("update-ref", "refs/pull/1/head", self.head)
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.runner_env = {
            "GITHUB_TOKEN": "plain-secret",
            "GITHUB_API_URL": f"http://127.0.0.1:{self._server.server_port}",
            "GITHUB_SERVER_URL": str(folder),
            "GITHUB_REPOSITORY": "acme/agents",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def state(self):
        return self.statuses[0]["state"]

    def comment(self, body, user=None):
        number, now = len(self.writes) + len(self.comments) + 1, _now()
        made = {"id": number, "body": body, "user": user or {"login": "reviewer"}}
        self.comments.append(made | {"created_at": now, "updated_at": now})
        return self.comments[-1]

    def review(self, body, login="reviewer"):
        made = {"id": len(self.reviews) + 1, "body": body, "user": {"login": login}}
        self.reviews.append(made | {"state": "COMMENTED", "submitted_at": _now()})

    def get(self, path):
        pull = {"number": 1, "state": "open", "user": {"login": "author"}}
        pull |= {"head": {"sha": self.head}, "base": {"ref": "main"}}
        return {
            "": {"default_branch": "main"},
            "/pulls": [pull],
            "/pulls/1": pull,
            "/pulls/1/commits": [{"sha": self.head, "author": {"login": "author"}}],
            "/pulls/1/reviews": self.reviews,
            "/issues/1/comments": self.comments,
            f"/commits/{self.head}/statuses": self.statuses,
            "/collaborators/reviewer/permission": {"permission": "write"},
            "/collaborators/colleague/permission": {"permission": "write"},
        }.get(path)

    def write(self, method, path, body):
        self.writes.append((method, path))
        if path == f"/statuses/{self.head}":
            self.statuses.insert(0, body | {"created_at": _now()})
            self.on_status()
            return {"state": body["state"]}
        if path == "/issues/1/comments":
            return self.comment(body["body"], self.poster)
        for comment in self.comments:
            if path == f"/issues/comments/{comment['id']}":
                self.comments.remove(comment) if method == "DELETE" else comment.update(body)
                return comment
        return None


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        forge, path = self.server.forge, re.sub(r"^/repos/acme/agents|\?.*", "", self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        reply = forge.get(path) if self.command == "GET" else forge.write(self.command, path, body)
        self.send_response(404 if reply is None else 201 if self.command == "POST" else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"message": "Not Found"} if reply is None else reply).encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
