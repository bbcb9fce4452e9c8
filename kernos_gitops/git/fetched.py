"""This module fills a bare repository of our own from the forge. Nothing in it is checked out or run.

It fetches commits and trees. The contents of files are fetched when something reads them through
``repository()``, so a command of ``git()`` must not need any.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import tenacity

from kernos_gitops.core.credentials import basic_secret
from kernos_gitops.core.errors import OutsideError
from kernos_gitops.git import runner
from kernos_gitops.git.lfs_downloads import LfsDownload, LfsSource
from kernos_gitops.git.partial import BlobSource, PartialRepository
from kernos_gitops.git.repository import Repository

_GitConfig: TypeAlias = Sequence[tuple[str, str]]

_ATTEMPTS = 3
_TIME_LIMIT = 1200
_KEPT = ("GIT_SSL_", "GIT_PROXY_SSL_", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
"""Only these of git's variables are kept. Others could redirect it, or trace our header into a log."""
_REMOTE = "kernos-forge"
_PARTIAL = (
    ("protocol.version", "2"),
    (f"remote.{_REMOTE}.promisor", "true"),
    (f"remote.{_REMOTE}.partialCloneFilter", "blob:none"),
    # Else a push sends all that came after the last commit that we know the forge to have, files included.
    ("push.negotiate", "true"),
)
"""Only a fetch or a push is told that blobs are left out. Another command would fetch them one by one."""
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin")


class PullHead(NamedTuple):
    """Holds the head commit of a pull request, with the branch that it is to be merged into."""

    number: int
    commit: str
    trunk: str


class FetchedRepository:
    def __init__(
        self,
        url: str,
        token: str,
        variables: Mapping[str, str],
        path: Path,
        sleep: Callable[[float], None],
        download_lfs: LfsDownload | None = None,
    ) -> None:
        self._token, self._environment, self._path, self._sleep = token, variables, path, sleep
        # In a folder, git itself tries the name with and without the suffix.
        self.url = f"{url}.git" if url.startswith("http") else url
        self._secret = basic_secret(token)
        self._source = BlobSource(self._fetch_blobs)
        self._lfs = LfsSource(download_lfs, path / "lfs") if download_lfs else None
        self._pull_numbers: dict[str, int] = {}

    @cached_property
    def path(self) -> Path:
        self._run([], ["init", "--quiet", "--bare", "--template=", "--object-format=sha1", str(self._path)])
        return self._path

    def repository(self, head: str = "") -> Repository:
        """Opens the repository. Given a pull request's head, it also finds that fork's Git LFS objects."""
        return PartialRepository(self.path, self._source, self._lfs, self._pull_numbers.get(head))

    def fetch(
        self, branches: Iterable[str] = (), pulls: Sequence[PullHead] = (), refs: Iterable[str] = ()
    ) -> None:
        """Brings the branches' tips, the pull requests' heads and the version tags, with their history."""
        # A pattern that matches nothing is no error, and the ref of a new pull request can lag.
        heads = [f"refs/pull/{pull.number}/head*" for pull in pulls]
        wanted = {"refs/tags/policy/*", *(f"refs/heads/{name}" for name in branches), *heads, *refs}
        self._fetch([f"+{ref}:{ref}" for ref in sorted(wanted)])
        self._source.pull_requests |= {pull.commit: f"refs/heads/{pull.trunk}" for pull in pulls}
        self._pull_numbers |= {pull.commit: pull.number for pull in pulls}

    def require(self, sha: str) -> None:
        """Fetches a commit by its id, unless it is here."""
        if self.git("cat-file", "--batch-check=%(objecttype)", stdin=f"{sha}\n") != "commit":
            self._fetch([f"+{sha}:refs/wanted/{sha}"])

    def tip(self, branch: str) -> str:
        """Returns the commit of a branch, as last fetched."""
        return self.git("show-ref", "--verify", "--hash", f"refs/heads/{branch}")

    def live(self, ref: str) -> str | None:
        """Returns what a ref points to on the forge now."""
        kind = ["--heads"] if ref.startswith("refs/heads/") else []
        lines = self.remote("ls-remote", *kind, "--", self.url, ref).splitlines()
        return next((line[:40] for line in lines if line[41:] == ref), None)

    def git(self, *args: str, stdin: str = "") -> str:
        """Runs a git command here, and returns its output. A fetch from ``url`` leaves out the blobs."""
        settings = list(_PARTIAL) if args[0] in ("fetch", "push") else []
        if args[0] == "fetch":
            args = tuple(_REMOTE if each == self.url else each for each in args)
        if "--filter=blob:none" in args:  # Offering our commits would claim that we have their blobs.
            settings.append(("fetch.negotiationAlgorithm", "noop"))
        return self._run(["--git-dir", str(self.path)], args, stdin, settings)

    def remote(self, *args: str, stdin: str = "") -> str:
        """Runs a command that talks to the forge, and retries it. It must be safe to repeat."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OutsideError),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=tenacity.wait_exponential(),
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self.git, *args, stdin=stdin)

    def _fetch(self, refspecs: list[str]) -> None:
        self.remote(*_FETCH, "--prune", "--", self.url, stdin=_lines(refspecs))

    def _fetch_blobs(self, oids: Collection[str]) -> None:
        try:
            self.remote(*_FETCH, "--filter=blob:none", "--", self.url, stdin=_lines(sorted(oids)))
        except OutsideError as error:
            if "unadvertised object" not in str(error):
                raise
            # This server leaves blobs out, yet serves none by its id. So everything is fetched in full.
            refs = self.git("for-each-ref", "--format=+%(refname)*:refs/full/%(refname)*").split()
            self.remote(*_FETCH, "--refetch", "--no-filter", "--", self.url, stdin=_lines(refs))

    def _run(self, options: list[str], args: Sequence[str], stdin: str = "", more: _GitConfig = ()) -> str:
        try:
            said = runner.run_git(options, args, self._path.parent, self._variables(more), stdin, _TIME_LIMIT)
        except FileNotFoundError:
            raise OutsideError(f"{runner.NOT_FOUND}; install it on the runner") from None
        except TimeoutError:
            raise OutsideError(f"git {args[0]} took more than {_TIME_LIMIT // 60} minutes") from None
        except runner.GitFailed as error:
            cause = str(error).replace(self._secret, "***").replace(self._token, "***")
            raise OutsideError(f"git {args[0]} failed: {' '.join(cause.split())[:4000]}") from None
        return said.decode(errors="replace").strip()

    def _variables(self, more: _GitConfig) -> dict[str, str]:
        """Returns git's environment. It holds the token, as a header that goes to this repository alone."""
        header = f"http.{self.url}.extraHeader"
        settings = [
            (header, ""),  # Drops any header of the machine's own: two would be refused.
            (header, f"Authorization: Basic {self._secret}"),
            (f"http.{self.url}.followRedirects", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "120"),
            ("credential.helper", ""),
            ("core.askPass", ""),
            ("core.hooksPath", str(self._path / "no-hooks")),
            ("gc.auto", "0"),
            ("maintenance.auto", "false"),
            (f"remote.{_REMOTE}.url", self.url),
            *more,
        ]
        variables = {
            name: value
            for name, value in self._environment.items()
            if name.startswith(_KEPT) or not name.startswith(("GIT_", "GITHUB_TOKEN", "SSH_ASKPASS"))
        }
        for n, (key, value) in enumerate(settings):
            variables |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        untraced = dict.fromkeys(("GIT_TRACE2", "GIT_TRACE2_EVENT", "GIT_TRACE2_PERF"), "0")
        fixed = {
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_DEFAULT_REF_FORMAT": "files",  # libgit2 cannot open reftable.
            "LC_ALL": "C",  # One of git's messages is matched by its words.
        }
        return variables | untraced | fixed


def _lines(words: Iterable[str]) -> str:
    return "".join(f"{word}\n" for word in words)
