"""This module speaks HTTP to the forge: to one host, with time limits, and with retries by GitHub's rules."""

import json
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TypeVar

import httpx
import msgspec
import tenacity

from kernos_gitops import __version__
from kernos_gitops.core.trace import timed
from kernos_gitops.core.values import Json
from kernos_gitops.forges.environment import Environment, same_origin
from kernos_gitops.forges.errors import ForgeError, Outage, RateLimitError

T = TypeVar("T")

API_VERSION = "2022-11-28"
USER_AGENT = f"kernos-gitops/{__version__}"
TIMEOUT = httpx.Timeout(30, connect=10)
ATTEMPTS = 4
LONGEST_WAIT = 300
_SECONDARY_WAIT = 60
_READ_ONLY = (
    ". Check the workflow's `permissions`. On a fork's pull_request and review events the token is always "
    "read-only: comment /kernos recheck"
)


class Client:
    """Sends requests with the token, which it keeps out of every message."""

    def __init__(self, env: Environment, now: Callable[[], datetime], sleep: Callable[[float], None]) -> None:
        self._env, self.now, self._sleep = env, now, sleep
        self._http = httpx.Client(
            headers={
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {env.token}",
                "User-Agent": USER_AGENT,
                "X-GitHub-Api-Version": API_VERSION,
            },
            timeout=TIMEOUT,
            follow_redirects=False,
        )

    def another(self, env: Environment) -> "Client":
        """Returns a client with the same clock for another token. The caller closes it."""
        return Client(env, self.now, self._sleep)

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, url: str, body: Json = None) -> httpx.Response:
        """Sends a request that is safe to repeat. ``url`` may be a path under the API's address."""
        return self.retrying()(self._attempt, method, url, body)

    def create(self, url: str, body: Json, shape: type[T], find: Callable[[], T | None]) -> T:
        """Sends a POST that must take effect once. After an outage, ``find`` looks for it before a retry."""
        maybe_sent = False

        def attempt() -> T:
            nonlocal maybe_sent
            if maybe_sent and (found := _without_retry(find)) is not None:
                return found
            try:
                return read(self._attempt("POST", url, body), shape)
            except Outage:
                maybe_sent = True
                raise

        return self.retrying()(attempt)

    def graphql(self, query: str, variables: Mapping[str, Json], shape: type[T]) -> T:
        """Runs a query. A node that is not found is null; any other error fails, even with status 200."""

        def attempt() -> T:
            assert self._env.graphql_url is not None
            response = self._attempt("POST", self._env.graphql_url, {"query": query, "variables": variables})
            reply = read(response, _GraphReply)
            errors = [error for error in reply.errors if error.type != "NOT_FOUND"]
            if errors or reply.data is None:
                message = self.clean("GraphQL: " + "; ".join(error.message for error in errors))
                if any((error.type or "").startswith("RATE_LIMIT") for error in errors):
                    raise RateLimitError(message, self._stated_wait(response))
                raise ForgeError(message) if any(error.type for error in errors) else Outage(message)
            try:
                return msgspec.convert(reply.data, shape)
            except msgspec.ValidationError as error:
                raise ForgeError(f"GraphQL: the reply has an unexpected shape: {error}") from None

        return self.retrying()(attempt)

    def retrying(self) -> tenacity.Retrying:
        """Returns what calls a function, and calls it again after an outage or a short rate limit."""
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_wait,
            sleep=self._sleep,
            reraise=True,
        )

    def _attempt(self, method: str, url: str, body: Json) -> httpx.Response:
        url = self._env.api_url + url if url.startswith("/") else url
        if not same_origin(url, self._env.api_url):
            raise ForgeError("the forge pointed to another host than GITHUB_API_URL, which gets no token")
        try:
            # Gitea corrupts non-Latin text in a long body, unless it is escaped to ASCII.
            content = None if body is None else json.dumps(body, ensure_ascii=True)
            headers = {"Content-Type": "application/json"} if content else None
            request = self._http.build_request(method, url, content=content, headers=headers)
        except httpx.InvalidURL as error:
            raise ForgeError(self.clean(f"not a usable address: {error}")) from None
        name = f"{method} {request.url.path}"
        with timed(self.clean(name)):
            try:
                response = self._http.send(request)
            except httpx.HTTPError as error:
                raise Outage(self.clean(f"{name} got no answer: {error or type(error).__name__}")) from None
            if not response.is_success:
                raise self._failure(name, response)
        return response

    def _failure(self, name: str, response: httpx.Response) -> ForgeError:
        status, said = response.status_code, message_of(response)
        message = self.clean(f"{name} answered {status}: {said}")
        if status in (403, 429):
            wait = self._stated_wait(response)
            if wait is not None:
                return RateLimitError(f"{message} (rate limit; try again in {wait:.0f} s)", wait)
            if status == 429 or "secondary rate limit" in said.lower():
                return RateLimitError(message, None)
            if not name.startswith("GET"):
                message += _READ_ONLY
        return Outage(message, status) if status >= 500 else ForgeError(message, status)

    def _stated_wait(self, response: httpx.Response) -> float | None:
        headers = response.headers
        if (after := headers.get("retry-after", "")).isdecimal():
            return float(after)
        reset = headers.get("x-ratelimit-reset", "")
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(0, float(reset) - self.now().timestamp()) + 1
        return None

    def clean(self, message: str) -> str:
        """Returns the message as one short line, without the token."""
        return " ".join(message.replace(self._env.token, "***").split())[:400]


def read(response: httpx.Response, shape: type[T]) -> T:
    """Returns the JSON body of a reply as ``shape``, or raises ``ForgeError``."""
    try:
        return msgspec.json.decode(response.content, type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        request = response.request
        raise ForgeError(f"{request.method} {request.url.path}: unexpected reply: {error}") from None


class _GraphError(msgspec.Struct):
    message: str = ""
    type: str | None = None


class _GraphReply(msgspec.Struct):
    data: dict[str, Json] | None = None
    errors: list[_GraphError] = []


def message_of(response: httpx.Response) -> str:
    try:
        return read(response, _GraphError).message or response.reason_phrase
    except ForgeError:
        return response.reason_phrase


def _without_retry(find: Callable[[], T]) -> T:
    """Calls ``find``, and makes its failure final, since it has had retries of its own."""
    try:
        return find()
    except RateLimitError as error:
        raise RateLimitError(str(error), math.inf) from None
    except ForgeError as error:
        raise ForgeError(str(error), error.status) from None


def _worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Outage) or (
        isinstance(error, RateLimitError) and (error.wait or 0) <= LONGEST_WAIT
    )


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    doubling = 2.0 ** (state.attempt_number - 1)
    if isinstance(error, RateLimitError):
        return _SECONDARY_WAIT * doubling if error.wait is None else error.wait
    return doubling
