"""This module makes ``serve`` an ASGI application: its routes, its token, and the limit on a body."""

import hashlib
import hmac
import threading
from collections.abc import Callable
from functools import partial
from typing import NoReturn, TypeAlias

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.core.values import Json
from kernos_gitops.kernel.address import is_loopback
from kernos_gitops.kernel.answers import Answers, ApiError

BODY_BYTES = 32 * limits.MIB

_RouteWork: TypeAlias = Callable[[Request, bytes], Json]
"""It answers a request, given the request's body."""


def application(answers: Answers, token: str | None) -> Starlette:
    lock = threading.Lock()

    def alone(work: _RouteWork, request: Request, body: bytes) -> Json:
        with lock:
            return work(request, body)

    async def answer(work: _RouteWork, request: Request, *, reads_body: bool = False) -> Response:
        try:
            _admit(request, token)
            body = await _body(request) if reads_body else b""
            return _reply(200, await run_in_threadpool(alone, work, request, body))
        except ApiError as error:
            return _reply(error.status, error.body)
        except (InputError, OutsideError) as error:
            return _reply(500, ApiError(500, "internal", f"the tags cannot be read: {error}").body)

    async def unrouted(request: Request, error: Exception) -> Response:
        def refuse(*_: object) -> NoReturn:
            if isinstance(error, HTTPException) and error.status_code == 405:
                raise ApiError(405, "method_not_allowed", "this server only reads; a release makes a version")
            raise ApiError(404, "not_found", "no such route")

        return await answer(refuse, request)

    test = partial(answer, lambda _, body: answers.test(body), reads_body=True)
    policy = partial(answer, lambda request, _: answers.policy(request.path_params["path"]))
    return Starlette(
        routes=[
            Route("/v1/policies/test", test, methods=["POST"]),
            Route("/v1/policies", partial(answer, lambda *_: answers.policies())),
            Route("/v1/policies/{path:path}", policy),
        ],
        exception_handlers={HTTPException: unrouted},
    )


def _admit(request: Request, token: str | None) -> None:
    if token is None:
        # A web page can point its own host name at this machine, and would then read the policies.
        host = request.headers.get("host", "localhost")
        if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
            raise ApiError(401, "unauthorized", "without a token, this server answers only as localhost")
        return
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    # Digests have one length, so the comparison's time does not tell the token's.
    digests = (hashlib.sha256(each.encode()).digest() for each in (given.strip(), token))
    if not hmac.compare_digest(*digests) or scheme.lower() != "bearer":
        raise ApiError(401, "unauthorized", "a valid bearer token is required")


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > BODY_BYTES:
                message = f"a request's body has at most {limits.size_in_words(BODY_BYTES)}; split the corpus"
                raise ApiError(413, "payload_too_large", message, {"limit": BODY_BYTES})
    except ClientDisconnect:
        raise ApiError(400, "invalid_json", "the body was cut off") from None
    return bytes(body)


def _reply(status: int, body: Json) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(msgspec.json.encode(body), status, headers, "application/json")
