"""A real Gitea on loopback, and repositories on it that several people work in."""

import base64
import itertools
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.support.repos import ROOT, Repo

BOT = "gate-bot"
# Gitea tells only a repository's admins what other people's permission is.
PEOPLE = {"author": "write", "reviewer": "write", "colleague": "write", "reader": "read", BOT: "admin"}
PASSWORD = "only-on-loopback"

CONFIG = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = {actions}
[repository]
DEFAULT_BRANCH = main
[log]
LEVEL = Warn
"""


def tool(name):
    program = ROOT / ".tools" / "bin" / name
    assert program.exists(), f"{name} is missing: run scripts/install-tools {name}"
    return program


def eventually(attempt, what, seconds=90):
    """The first true result. Gitea does much of its work in the background."""
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return result


@contextmanager
def running_gitea(*, actions=False):
    """Gitea refuses to run as root, and another user may be unable to reach the checkout: hence the copy."""
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        config, log = Path(folder, "app.ini"), Path(folder, "output.log")
        config.write_text(CONFIG.format(folder=folder, port=port, actions=str(actions).lower()))
        command = [shutil.copy(tool("gitea"), folder), "--config", config]
        options = {
            "cwd": folder,
            "env": {"HOME": folder, "PATH": f"{Path(shutil.which('git')).parent}:{os.defpath}"},
        }
        if os.geteuid() == 0:
            for path in folder, config:
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": 65534, "extra_groups": []}
        owner = f"--username owner --password {PASSWORD} --email owner@example.com --admin"
        for step in "migrate", f"admin user create {owner}":
            done = subprocess.run([*command, *step.split()], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        with log.open("w") as output:
            process = subprocess.Popen([*command, "web"], stdout=output, stderr=output, **options)
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}/api/v1", trust_env=False, timeout=60
            ) as http:
                eventually(lambda: _answers(http, process, log), "Gitea answers")
                yield Gitea(f"http://127.0.0.1:{port}", http, Path(folder))
        finally:
            process.kill()
            process.wait()


def _answers(http, process, log):
    assert process.poll() is None, log.read_text()
    try:
        return http.get("/version").is_success
    except httpx.TransportError:
        return False


class Gitea:
    def __init__(self, url, http, folder):
        self.folder = folder
        self.url, self.http, self.names = url, http, itertools.count(1)
        self.tokens = {"owner": self.new_token("owner")}
        for login in PEOPLE:
            self.new_account(login)

    def new_account(self, login):
        account = {"username": login, "email": f"{login}@example.com", "password": PASSWORD}
        self.call("POST", "/admin/users", account | {"must_change_password": False})
        self.tokens[login] = self.new_token(login)
        return login

    def new_token(self, login, scope="all"):
        body = {"name": f"tests-{scope}", "scopes": [scope]}
        return self.http.post(f"/users/{login}/tokens", json=body, auth=(login, PASSWORD)).json()["sha1"]

    def send(self, method, path, body=None, by="owner"):
        return self.http.request(
            method, path, json=body, headers={"authorization": f"token {self.tokens[by]}"}
        )

    def call(self, method, path, body=None, by="owner"):
        reply = self.send(method, path, body, by)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None


class Project:
    """A new repository. Its main branch demands ``kernos/flips``, and only ``owner`` can push to it."""

    def __init__(self, gitea, folder, files):
        self.gitea, self.clone = gitea, Repo(folder)
        created = gitea.call("POST", "/user/repos", {"name": f"agents-{next(gitea.names)}"})
        self.full_name, self.clone_url = created["full_name"], created["clone_url"]
        for login, permission in PEOPLE.items():
            self.call("PUT", f"/collaborators/{login}", {"permission": permission})
        self._commit(files, "owner")
        self.git("push", "-q", self.clone_url, "HEAD:refs/heads/main")
        eventually(lambda: not self.call("GET", "")["empty"], "the first push is seen")
        required = {"enable_status_check": True, "status_check_contexts": ["kernos/flips"]}
        pushers = {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": ["owner"]}
        self.call("POST", "/branch_protections", {"rule_name": "main"} | required | pushers)

    def call(self, method, path, body=None, by="owner"):
        """``path`` is relative to the repository."""
        return self.gitea.call(method, f"/repos/{self.full_name}{path}", body, by)

    def git(self, *args, by="owner"):
        """Runs git in the local clone, as someone who may use ``clone_url``."""
        secret = base64.b64encode(f"{by}:{self.gitea.tokens[by]}".encode()).decode()
        header = f"Authorization: Basic {secret}"  # Gitea's Git LFS takes no other form of a token.
        config = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "http.extraHeader",
            "GIT_CONFIG_VALUE_0": header,
        }
        return self.clone.git(*args, env=config)

    def fetch(self, ref="main"):
        """Checks out the server's ``ref`` in the local clone, with the server's tags, and gives its SHA."""
        self.git("fetch", "-q", "--tags", self.clone_url, ref)
        self.git("checkout", "-q", "--detach", "FETCH_HEAD")
        return self.git("rev-parse", "HEAD")

    def _commit(self, files, by, **message):
        person = {"NAME": by, "EMAIL": f"{by}@example.com"}
        env = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()
        }
        return self.clone.commit(files, env=env, **message)

    def commit(self, files, branch="main", by="owner", start=None):
        """Pushes a commit to ``branch``, which is new if it has a ``start``."""
        self.fetch(start or branch)
        sha = self._commit(files, by)
        self.git("push", "-q", self.clone_url, f"HEAD:refs/heads/{branch}", by=by)
        return sha

    def wait_until_listed(self, pushed):
        eventually(lambda: pushed in str(self.call("GET", "/activities/feeds")), "Gitea lists the push")

    def date_pushes_to_one_second(self):
        """Waits until Gitea lists the latest push to main, then dates the earlier ones to the same second."""
        self.wait_until_listed(self.fetch())
        latest = "SELECT max(created_unix) FROM action WHERE repo_id = :id"
        with (
            closing(sqlite3.connect(self.gitea.folder / "data" / "gitea.db", timeout=20)) as database,
            database,
        ):
            update = f"UPDATE action SET created_unix = ({latest}) WHERE repo_id = :id"
            assert database.execute(update, {"id": self.call("GET", "")["id"]}).rowcount > 1

    def open_pull(self, files, by="author", base="main", fork=False):
        """Gives its number."""
        branch = f"change-{next(self.gitea.names)}"
        self.fetch(base)
        self._commit(files, by)
        remote = self.call("POST", "/forks", {}, by)["clone_url"] if fork else self.clone_url
        self.git("push", "-q", remote, f"HEAD:refs/heads/{branch}", by=by)
        body = {"title": branch, "head": f"{by}:{branch}" if fork else branch, "base": base}
        return self.call("POST", "/pulls", body, by)["number"]

    def pull(self, number):
        return self.call("GET", f"/pulls/{number}")

    def push(self, number, files, by="author", **message):
        self.fetch(f"refs/pull/{number}/head")
        self._commit(files, by, **message)
        return self._move_head(number, by)

    def rebase(self, number):
        base = self.fetch(self.pull(number)["base"]["ref"])
        self.fetch(f"refs/pull/{number}/head")
        self.git("rebase", "-q", base)
        return self._move_head(number, "author")

    def _move_head(self, number, by):
        sha, ref = self.git("rev-parse", "HEAD"), f"refs/pull/{number}/head"
        self.git("push", "-qf", self.clone_url, f"HEAD:refs/heads/{self.pull(number)['head']['ref']}", by=by)
        eventually(lambda: sha in self.git("ls-remote", self.clone_url, ref), "the pull request has the push")
        return sha

    def comment(self, number, body, by="reviewer"):
        return self.call("POST", f"/issues/{number}/comments", {"body": body}, by)

    def review(self, number, body, by="reviewer", event="APPROVED"):
        return self.call("POST", f"/pulls/{number}/reviews", {"body": body, "event": event}, by)

    def said_by_gate(self, number):
        return [
            c["body"] for c in self.call("GET", f"/issues/{number}/comments") if c["user"]["login"] == BOT
        ]

    def state(self, number):
        """Of ``kernos/flips`` on the head, or None."""
        statuses = self.call("GET", f"/commits/{self.pull(number)['head']['sha']}/status")["statuses"]
        return next((s["status"] for s in statuses or [] if s["context"] == "kernos/flips"), None)

    def merge(self, number, method="merge", by="author", force=False):
        """Whether it went through. ``owner`` can ``force`` it past the status."""

        def attempt():
            body = {"Do": method, "force_merge": force}
            reply = self.gitea.send("POST", f"/repos/{self.full_name}/pulls/{number}/merge", body, by)
            return "try again later" not in reply.text and reply

        reply = eventually(attempt, "Gitea knows whether the branches conflict")
        assert reply.is_success or (reply.status_code == 405 and "status check" in reply.text), reply.text
        return reply.is_success

    def pull_event(self, number, action="opened", name="pull_request"):
        return self._event(name, action=action, number=number, pull_request=self.pull(number))

    def comment_event(self, number, comment, action="created"):
        return self._event(
            "issue_comment", action=action, issue=self.call("GET", f"/issues/{number}"), comment=comment
        )

    def push_event(self, before=None):
        after = self.fetch()
        return self._event(
            "push", ref="refs/heads/main", after=after, before=before or self.git("rev-parse", "HEAD^")
        )

    def _event(self, name, **payload):
        return name, payload | {"repository": self.call("GET", "")}

    @property
    def runner_env(self):
        return {
            "GITHUB_TOKEN": self.gitea.tokens[BOT],
            "GITHUB_SERVER_URL": self.gitea.url,
            "GITHUB_API_URL": f"{self.gitea.url}/api/v1",
            "GITHUB_GRAPHQL_URL": "",
            "GITHUB_REPOSITORY": self.full_name,
        }
