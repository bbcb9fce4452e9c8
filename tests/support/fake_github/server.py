"""HTTP on loopback: the token check, git's own backend, and the way to the two APIs."""

import base64
import email.parser
import email.utils
import json
import os
import subprocess
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.fake_github import graph, rest
from tests.support.fake_github.traffic import DROP, Refused, Reply, Request, failure


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.serve(self.command, self.path, headers, self._content())
        if reply is DROP:
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        usual = {"content-type": "application/json; charset=utf-8", "content-length": str(len(content))}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def _content(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        content = b""
        while size := int(self.rfile.readline(), 16):
            content += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return content

    def date_time_string(self, timestamp=None):
        return email.utils.format_datetime(self.server.hub.now, usegmt=True)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, hub, folder, enterprise):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub, self.folder, self.lock = hub, folder, threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = self.url + ("/api/v3" if enterprise else "")
        self.graphql_url = self.url + ("/api/graphql" if enterprise else "/graphql")

    def handle_error(self, request, client_address):
        """A cancelled run hangs up, which is no fault of ours."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def start(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def serve(self, method, target, headers, content):
        traffic, parts = self.hub.traffic, urlsplit(target)
        is_git = parts.path.startswith(f"/{self.hub.full_name}")
        url = self.url + parts.path
        path = (
            "/graphql" if url == self.graphql_url else url.removeprefix(self.api_url).removeprefix(self.url)
        )
        request = Request(method, path, dict(parse_qsl(parts.query)), headers, content, is_git)
        request.token = self.hub.tokens.get(_secret(headers.get("authorization", "")))
        traffic.requests.append(request)
        try:
            assert not any(secret in target for secret in self.hub.tokens), "the token is in the address"
            reply = traffic.interfere(request, after=False)
            if reply is None:
                with self.lock:
                    reply = self._answer(request, url, parts.query)
                reply = traffic.interfere(request, after=True) or reply
        except Exception:
            traffic.violations.append(f"{request}: {traceback.format_exc()}")
            reply = failure(400, "The fake refuses this request: see its violations")
        request.status = None if reply is DROP else reply.status
        return reply

    def _answer(self, request, url, query):
        if not request.token:
            return failure(401, "Bad credentials", {"www-authenticate": 'Basic realm="GitHub"'})
        if request.path == f"/{self.hub.full_name}.git/info/lfs/objects/batch":
            return self.hub.lfs.batch(request)
        if request.is_git:
            return self._git(request, query)
        assert request.headers.get("user-agent"), "GitHub demands a User-Agent"
        if url == self.graphql_url:
            return graph.answer(self.hub, request)
        assert url.startswith(self.api_url + "/"), "this is not the address of the API"
        try:
            return rest.answer(self.hub, request)
        except Refused as refused:
            return refused.reply

    def _git(self, request, query):
        if not request.path.endswith(("/info/refs", "/git-upload-pack", "/git-receive-pack")):
            # After a garbled reply git tries the dumb protocol, which GitHub does not serve.
            return Reply(403, b"Please upgrade your git client.\n", {"content-type": "text/plain"})
        pushing = "git-receive-pack" in request.path + query
        if pushing and "contents" not in request.token.writes:
            return Reply(403, b"Write access to repository not granted.\n", {"content-type": "text/plain"})
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=request.content, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = {name.lower(): value for name, value in email.parser.BytesParser().parsebytes(head).items()}
        request.git_bytes = len(body)
        if pushing:
            self.hub.follow_branches()
        return Reply(int(headers.pop("status", "200")[:3]), body, headers)


def _secret(authorization):
    scheme, _, value = authorization.partition(" ")
    return base64.b64decode(value).decode().partition(":")[2] if scheme.lower() == "basic" else value
