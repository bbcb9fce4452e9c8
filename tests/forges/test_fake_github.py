"""The fake is only worth testing against if it is strict, and behaves as GitHub does."""

import base64

import httpx
import pytest

from tests.support.fake_github import DROP, FakeGitHub, failure, openapi
from tests.support.fake_github.routes import REPO, ROUTES

R = "/repos/acme/agents"


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub(tmp_path, {"README.md": "Agents\n"}) as hub:
        yield hub


@pytest.fixture
def http(hub):
    headers = {"authorization": f"Bearer {hub.token}"}
    with httpx.Client(base_url=hub.server.api_url, headers=headers, trust_env=False) as client:
        yield client


def test_every_route_answers_within_the_schema(hub, http):
    pull = hub.open_pull({"a": "1"})
    comment, sha = hub.comment(pull, "Hello"), pull.head
    hub.review(pull, "Fine")
    hub.comment_on_line(pull, "Why?")
    hub.merge(hub.open_pull({"b": "1"}), "squash")
    values = {"owner": "acme", "repo": "agents", "username": "reader", "sha": sha, "ref": sha}
    values |= {"pull_number": 1, "issue_number": 1, "comment_id": comment.id}
    values |= {"commit_sha": hub.tip(), "basehead": f"{hub.tip()}...{sha}"}
    values |= {"org": "acme", "team_slug": "treasury"}
    hub.team_members["acme/treasury"] = ["reviewer"]
    bodies = {
        "issues": {"title": "Late"},
        "reactions": {"content": "+1"},
        "{sha}": {"state": "pending"},
    }
    person = {"authorization": f"Bearer {hub.issue_token('owner', reads_teams=True)}"}
    for method, template in sorted(
        ROUTES, key=lambda route: ["POST", "PATCH", "GET", "DELETE"].index(route[0])
    ):
        body = (
            bodies.get(template.rpartition("/")[2], {"body": "Text"}) if method in ("POST", "PATCH") else None
        )
        path = template.format(**values)
        reply = http.request(method, path, json=body, headers=person)
        assert reply.is_success, (path, hub.traffic.violations)
        assert reply.content != b"[]", path


@pytest.mark.parametrize(
    ("method", "path", "body", "complaint"),
    [
        ("GET", f"{R}/pulls?limit=5", None, "no parameter 'limit'"),
        ("GET", f"{R}/pulls?state=merged", None, "'merged' is not one of"),
        ("POST", f"{R}/statuses/main", {"state": "green"}, "'green' is not one of"),
        ("POST", f"{R}/statuses/main", {"state": "error", "url": "x"}, "no keys {'url'}"),
        ("POST", f"{R}/labels", {"name": "x"}, "no such route"),
        ("POST", "/graphql", {"query": "{ viewer { logon } }"}, "Cannot query field 'logon'"),
        ("POST", "/graphql", {"query": "query($i: [ID!]!) { nodes(ids: $i) { id } }"}, "$i"),
    ],
)
def test_a_request_outside_the_schema_is_a_violation(hub, http, method, path, body, complaint):
    assert http.request(method, path, json=body).status_code == 400
    assert complaint in hub.traffic.violations.pop()


@pytest.mark.parametrize(
    "wrong", [{"number": "1"}, {"state": "merged"}, {"title": None}, {"user": {"id": "x"}}, {"mergd": True}]
)
def test_a_reply_outside_the_schema_is_refused(wrong):
    operation = openapi.operation("GET", REPO + "/pulls/{pull_number}")
    assert openapi.completed_reply(operation, 200, {"number": 1})["number"] == 1
    with pytest.raises(AssertionError, match="GitHub"):
        openapi.completed_reply(operation, 200, wrong)


def test_pages_are_linked_by_the_id_of_the_repository(hub, http):
    pull = hub.open_pull({"a": "1"})
    for number in range(31):
        hub.comment(pull, str(number))
    following = http.get(f"{R}/issues/1/comments").links["next"]["url"]
    assert "/repositories/" in following
    last = http.get(following)
    assert [comment["body"] for comment in last.json()] == ["30"]
    assert "next" not in last.links


def test_graphql_tells_edits_from_hiding_and_reports_a_deleted_node(hub, http):
    pull = hub.open_pull({"a": "1"})
    edited, hidden, deleted = comments = [hub.comment(pull, "Text") for _ in range(3)]
    hub.edit(edited, "Other")
    hub.hide(hidden)
    hub.delete(deleted)
    query = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt } } }"
    reply = http.post(
        "/graphql", json={"query": query, "variables": {"ids": [c.node_id for c in comments]}}
    ).json()
    assert reply["data"]["nodes"][0]["lastEditedAt"]
    assert reply["data"]["nodes"][1:] == [{"lastEditedAt": None}, None]
    assert [error["type"] for error in reply["errors"]] == ["NOT_FOUND"]


def test_a_fault_comes_before_or_after_the_effect(hub, http):
    pull = hub.open_pull({"a": "1"})
    hub.traffic.inject("POST", failure(502))
    hub.traffic.inject("POST", DROP, after=True)
    assert http.post(f"{R}/issues/1/comments", json={"body": "First"}).status_code == 502
    with pytest.raises(httpx.TransportError):
        http.post(f"{R}/issues/1/comments", json={"body": "Second"})
    assert [comment.body for comment in pull.comments] == ["Second"]


def test_git_goes_by_the_token(hub, repo):
    def git(token, *args):
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        header = f"http.extraHeader=Authorization: Basic {basic}"
        return repo.git("-c", header, *args, env={"GIT_TERMINAL_PROMPT": "0"})

    pull, read_only = hub.open_pull({"a": "1"}), hub.issue_token(writes=())
    with pytest.raises(AssertionError, match="Username"):
        git("wrong", "fetch", hub.url)
    git(read_only, "pull", hub.url, "refs/pull/1/head")
    sha = repo.commit({"b": "1"})
    with pytest.raises(AssertionError, match="403"):
        git(read_only, "push", hub.url, f"HEAD:{pull.branch}")
    git(hub.token, "push", hub.url, f"HEAD:{pull.branch}")
    assert pull.head == sha


@pytest.mark.parametrize(("method", "steps"), [("merge", 1), ("squash", 1), ("rebase", 2)])
def test_each_merge_method_leads_back_to_its_pull_request(hub, http, method, steps):
    pull = hub.open_pull({"a": "1"})
    hub.push(pull, {"b": "2"})
    before = hub.commit({"c": "3"})
    merged = hub.merge(pull, method)
    assert hub.history.resolve(f"main~{steps}") == before
    assert [hub.history.read("main", name) for name in "abc"] == ["1", "2", "3"]
    assert [p["merge_commit_sha"] for p in http.get(f"{R}/commits/{merged}/pulls").json()] == [merged]
    assert http.get(f"{R}/commits/{before}/pulls").json() == []
