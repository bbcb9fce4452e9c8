"""Routing, paging and scopes of the REST API. Both directions are checked against GitHub's description."""

import re
from urllib.parse import unquote, urlencode

from tests.support.fake_github import openapi
from tests.support.fake_github.routes import REPO, ROUTES
from tests.support.fake_github.shapes import REPOSITORY_ID
from tests.support.fake_github.traffic import Refused, Reply

BY_ID = f"/repositories/{REPOSITORY_ID}"


def answer(hub, request):
    by_name = f"/repos/{hub.full_name}"
    path = re.sub(f"^({BY_ID}|{by_name})(?=/|$)", REPO, request.path, flags=re.IGNORECASE)
    template, arguments = _route(request.method, path)
    operation = openapi.operation(request.method, template)
    openapi.check_request(operation, request)
    status, body = ROUTES[request.method, template](hub, request, *arguments)
    headers = {"x-ratelimit-limit": "1000", "x-ratelimit-remaining": "999"}
    if isinstance(body, list):
        body, links = _page(body, request.query, hub.server.api_url + path.replace(REPO, BY_ID))
        headers |= {"link": links} if links else {}
    return Reply(status, openapi.completed_reply(operation, status, body), headers)


def _route(method, path):
    if path.startswith("/repos/") and not path.startswith(REPO):
        raise Refused(404, "Not Found")
    for known, template in ROUTES:
        pattern = re.sub(r"\{(?!owner|repo)(\w+)\}", _parameter, template)
        if known == method and (match := re.fullmatch(pattern, path)):
            return template, [unquote(argument) for argument in match.groups()]
    raise AssertionError("the fake has no such route")


def _parameter(match):
    name = match[1]
    return (
        r"(\d+)" if name.endswith(("_number", "_id")) else "(.+)" if name in ("ref", "branch") else "([^/]+)"
    )


def _page(rows, query, url):
    size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    last = -(-len(rows) // size)
    pages = ({"prev": page - 1} if page > 1 else {}) | (
        {"next": page + 1, "last": last} if page < last else {}
    )
    links = [f'<{url}?{urlencode(query | {"page": number})}>; rel="{rel}"' for rel, number in pages.items()]
    return rows[(page - 1) * size : page * size], ", ".join(links)
