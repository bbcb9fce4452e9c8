"""A stand-in for a Kernos kernel's policy routes, and our own ``serve``, both on loopback."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.repos import clean_env

TOKEN = "kernel-secret"
BODY_LIMIT = 2_097_152


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        kernel = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        kernel.requests.append((self.command, self.path))
        forced = kernel.override.get((self.command, self.path)) or kernel.override.get(self.command)
        status, reply, headers = forced or (*self._answer(body), {})
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"content-length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def _answer(self, body):
        held = self.server.policies
        if self.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, error("unauthorized", f"not {self.headers.get('authorization')}")
        for (name, version), source in held.items():
            if (self.command, self.path) == ("GET", f"/v1/policies/{name}/{version}"):
                return 200, {"policy_id": "pol_1", "name": name, "version": version, "source": source}
        if self.path != "/v1/policies":
            return 404, error("not_found")
        if self.command == "GET":
            return 200, [{"policy_id": "pol_1", "name": name, "version": version} for name, version in held]
        self.server.body_sizes.append(len(body))
        if len(body) > BODY_LIMIT or self.headers.get("content-type") != "application/json":
            return 400, error("invalid_json")
        if len(self.server.states) == self.server.fails_after:
            return 503, error("unavailable")
        policy = json.loads(body)
        if type(policy["version"]) is not int:
            return 400, error("invalid_json")
        key = policy["name"], policy["version"]
        is_new = key not in held
        if held.setdefault(key, policy["source"]) != policy["source"]:
            return 409, error("policy_version_exists")
        if is_new:
            self.server.states.append(running(held))
        return 201 if is_new else 200, {"policy_id": "pol_1", "name": key[0], "version": key[1]}

    def log_message(self, *_):
        pass


def error(code, message=""):
    return {"error": {"code": code, "message": message, "details": {}}}


def running(policies):
    """By name, the source of the highest version, which is the one that runs use."""
    return {name: source for (name, _), source in sorted(policies.items())}


@contextmanager
def stand_in():
    """``states`` holds what ran after each new version. With ``fails_after`` of them, a POST gets a 503."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as kernel:
        kernel.policies, kernel.requests, kernel.override = {}, [], {}
        kernel.states, kernel.body_sizes, kernel.fails_after = [], [], None
        kernel.url = f"http://127.0.0.1:{kernel.server_port}"
        kernel.env = {"KERNOS_SERVER": kernel.url, "KERNOS_TOKEN": TOKEN}
        threading.Thread(target=kernel.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield kernel
        finally:
            kernel.shutdown()


@contextmanager
def serving(folder, env=None):
    """Gives the address."""
    command = [sys.executable, "-m", "kernos_gitops", "-C", folder, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=clean_env(env), stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving on http://127.0.0.1:"), line
            yield line.split()[-1]
        finally:
            process.terminate()
