"""This module talks HTTP to one kernel. The token goes to that host alone, and into no message."""

import re
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

import httpx
import msgspec

from kernos_gitops import __version__
from kernos_gitops.authoring.kernel_limits import request_body
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.trace import timed

T = TypeVar("T")

OTHER_BYTES = "the kernel already holds this version with other bytes; release a new version"


class Rejected(Exception):
    """The kernel understood a policy, and will not take it."""


class _HeldVersion(msgspec.Struct):
    name: str
    version: int


class _PolicyText(msgspec.Struct):
    source: str


class _KernelError(msgspec.Struct):
    code: str = ""
    message: str = ""


class _ErrorBody(msgspec.Struct):
    error: _KernelError


def checked_token(token: str | None) -> str | None:
    """Returns the token without the space around it, or None if it is empty."""
    token = (token or "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InputError.at(None, "the kernel's token holds a space or a character that no token has")
    return token or None


class Kernel:
    def __init__(self, server: str, token: str | None) -> None:
        self._token = checked_token(token)
        headers = {"User-Agent": f"kernos-gitops/{__version__}", "Accept": "application/json"}
        headers |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            parts = urlsplit(server := server.strip())
            # Reading the port refuses one past 65535, which the socket would wrap round to another.
            if (
                parts.scheme not in ("http", "https")
                or not parts.hostname
                or parts.port == 0
                or re.search("[@?#]", server)
            ):
                raise ValueError
            # Plain HTTP would show the token to a proxy that the environment names.
            self._http = httpx.Client(
                base_url=server, headers=headers, timeout=30, trust_env=parts.scheme == "https"
            )
        except (ValueError, httpx.InvalidURL):
            cause = "the kernel's address must be http://HOST[:PORT] or https://..., without a user name"
            raise InputError.at(None, cause) from None

    def close(self) -> None:
        self._http.close()

    def highest_versions(self) -> dict[str, int]:
        """Returns, for each policy that the kernel holds, the version that runs use."""
        highest: dict[str, int] = {}
        for held in self._get("", list[_HeldVersion], "a list of policies"):
            highest[held.name] = max(highest.get(held.name, 0), held.version)
        return highest

    def source(self, name: str, version: int) -> str:
        """Returns the text of a version that the kernel holds."""
        return self._get(f"/{quote(name, safe='')}/{version}", _PolicyText, "a policy").source

    def put(self, name: str, version: int, source: str) -> bool:
        """Sends a version. Returns False if the kernel already held these very bytes."""
        response = self._send("POST", request_body(name, version, source))
        if response.status_code in (200, 201):
            return response.status_code == 201
        if response.status_code == 409:
            raise Rejected(OTHER_BYTES)
        if response.status_code == 422:
            raise Rejected(f"the kernel refuses it: {self._cause(response)}")
        raise self._failure(response)

    def _get(self, path: str, shape: type[T], expected: str) -> T:
        response = self._send("GET", path=path)
        if response.status_code != 200:
            raise self._failure(response, unquote(path))
        try:
            return msgspec.json.decode(response.content, type=shape)
        except (msgspec.DecodeError, UnicodeError):
            cause = f"GET /v1/policies{unquote(path)} did not answer with {expected}; is it a kernel?"
            raise OutsideError(cause) from None

    def _send(self, method: str, body: bytes | None = None, path: str = "") -> httpx.Response:
        headers = {"Content-Type": "application/json"} if body else {}
        try:
            with timed(f"{method} /v1/policies{path}"):
                return self._http.request(method, f"/v1/policies{path}", content=body, headers=headers)
        except httpx.HTTPError as error:
            cause = f"the kernel did not answer: {error or type(error).__name__}"
            raise OutsideError(self._redacted(cause)) from None

    def _failure(self, response: httpx.Response, path: str = "") -> OutsideError:
        method, status = response.request.method, response.status_code
        hint = "; check --token or KERNOS_TOKEN" if status in (401, 403) else ""
        hint = "; redirects are not followed, so give the final address" if response.is_redirect else hint
        return OutsideError(f"{method} /v1/policies{path} answered {status}: {self._cause(response)}{hint}")

    def _cause(self, response: httpx.Response) -> str:
        try:
            error = msgspec.json.decode(response.content, type=_ErrorBody).error
        except (msgspec.DecodeError, UnicodeError):
            return self._redacted(response.reason_phrase)
        return self._redacted(f"{error.code}: {error.message}")

    def _redacted(self, text: str) -> str:
        return " ".join((text.replace(self._token, "***") if self._token else text).split())[:400]
