"""Limits, retries, outages, and where the token goes."""

import base64
import math
import re
import shutil
from datetime import timedelta

import pytest

from tests.support.fake_github import DROP, FakeGitHub, Reply, failure, rate_limit, secondary_limit
from tests.support.gate import MARKER, RAISE
from tests.support.repos import FINANCE

PULL, COMMENT = r"GET .*/pulls(/\d+)?$", r"POST .*/issues/\d+/comments"


def test_a_usual_run_keeps_to_its_budget_and_pins_the_version(gate, hub, pull, approval):
    commenters = set()
    for arrivals in [], ["reviewer", "reviewer", "colleague"], ["reader"]:
        for login in arrivals:
            commenters.add(login)
            hub.comment(pull, approval, by=login)
        hub.traffic.requests.clear()
        gate.judge(pull)
        assert len(hub.traffic.api_requests) <= 15 + len(commenters), list(map(str, hub.traffic.api_requests))
        assert len(hub.traffic.matching("/permission")) <= len(set(commenters))
        assert {r.headers.get("x-github-api-version") for r in hub.traffic.api_requests} == {"2022-11-28"}


@pytest.mark.parametrize("by", [None, "reviewer", "reader"])
def test_a_first_run_keeps_to_the_budget_too(gate, hub, pull, approval, by):
    if by:
        hub.comment(pull, approval, by=by)
    gate.judge(pull)
    assert len(hub.traffic.api_requests) <= 15 + bool(by), list(map(str, hub.traffic.api_requests))


def test_a_run_that_finds_nothing_new_writes_nothing(gate, hub, approved):
    hub.traffic.requests.clear()
    gate.judge(approved)
    assert hub.traffic.matching("^(POST|PATCH|DELETE) /repos") == []


def test_a_forged_status_is_put_right(gate, hub, pull):
    gate.judge(pull)
    hub.post_status(pull.head, "success", context="Kernos/Flips", by="author")
    assert gate.judge(pull) == "pending"


def test_the_last_status_is_found_among_many_others(gate, hub, pull):
    gate.judge(pull)
    for number in range(100):
        hub.post_status(pull.head, "success", context=f"build/{number}")
    hub.traffic.requests.clear()
    gate.judge(pull)
    assert hub.traffic.matching("POST .*/statuses/") == []


def test_an_enterprise_server_is_reached_at_its_own_paths(start, approval):
    gate, hub = start(FINANCE, enterprise=True)
    pull = hub.open_pull(RAISE)
    for _ in range(100):
        hub.comment(pull, "A remark")
    assert gate.say(pull, approval) == "success"
    assert hub.traffic.matching("POST /graphql")


def test_an_app_finds_its_own_report(gate, hub, pull):
    other = hub.comment(pull, f"{MARKER}\nQuoted by another bot.", by="other[bot]")
    token = hub.issue_token("policy-gate[bot]")
    for _ in range(2):
        assert gate.after(hub.events.pull_request_target(pull), pull, GITHUB_TOKEN=token) == "pending"
    assert [comment.login for comment in pull.comments] == ["other[bot]", "policy-gate[bot]"]
    assert other.edited_at is None


def test_a_persons_token_finds_its_own_report_and_cannot_approve(gate, hub, pull, approval):
    hub.token = hub.issue_token("colleague")
    gate.judge(pull)
    assert gate.say(pull, approval, by="colleague") == "pending"
    assert sum(comment.body.startswith(MARKER) for comment in pull.comments) == 1


@pytest.mark.parametrize(
    ("reply", "least"),
    [
        (lambda now: secondary_limit(retry_after=17), 17),
        (lambda now: secondary_limit(retry_after=17, status=429), 17),
        (lambda now: secondary_limit(), 60),
        (lambda now: rate_limit(now + timedelta(seconds=90)), 90),
        (lambda now: failure(502), 0),
        (lambda now: Reply(503, b"<html>Unicorn</html>"), 0),
        (lambda now: DROP, 0),
    ],
    ids=["retry-after", "429", "secondary", "primary", "502", "html", "dropped"],
)
def test_a_passing_failure_is_waited_out(gate, hub, pull, reply, least):
    hub.traffic.inject(PULL, lambda request: reply(hub.now))
    assert gate.judge(pull) == "pending"
    assert least <= sum(gate.last.slept) <= least + 15


def test_a_graphql_rate_limit_with_status_200_is_never_read_as_unedited(gate, hub, pull, approval):
    hub.edit(hub.comment(pull, "thanks"), approval)
    limited = Reply(
        200, {"data": None, "errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
    )
    hub.traffic.inject("/graphql", limited, times=math.inf)
    assert gate.run(hub.events.pull_request_target(pull)).code == 3
    assert gate.state(pull) == "error"


def test_another_403_is_final_and_an_unknown_permission_is_an_error(gate, hub, approved):
    hook = hub.traffic.inject("/permission", failure(403, "Resource not accessible"), times=math.inf)
    run = gate.run(hub.events.pull_request_target(approved))
    assert (run.code, run.slept, hook.fired, gate.state(approved)) == (3, [], 1, "error")


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("reply", [failure(502), DROP], ids=["502", "dropped"])
def test_a_retried_comment_is_posted_once(gate, hub, pull, reply, after):
    hub.traffic.inject(COMMENT, reply, after=after)
    assert gate.judge(pull) == "pending"
    assert len(pull.comments) == 1
    assert hub.traffic.matching("DELETE") == []


def test_a_failure_at_any_request_shuts_a_gate_that_was_green_and_the_next_run_mends_it(gate, hub, approved):
    hub.edit(approved.comments[0], approved.comments[0].body)
    hub.traffic.requests.clear()
    gate.judge(approved)
    for request in sorted({str(request) for request in hub.traffic.requests}):
        if not request.startswith("POST /repos/acme/agents/statuses/"):
            hub.post_status(approved.head, "success")
            del approved.comments[1:]
            hub.traffic.inject(f"^{request}$", failure(500), times=math.inf)
            gate.run(hub.events.pull_request_target(approved))
            hub.traffic.hooks.clear()
            assert gate.state(approved) != "success", request
    assert gate.judge(approved) == "pending"
    assert gate.report(approved)


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"[1]", b'{"number": 1'])
def test_a_reply_that_makes_no_sense_is_an_outside_failure(gate, hub, pull, body):
    hub.traffic.inject(PULL, Reply(200, body), times=math.inf)
    assert gate.run(hub.events.pull_request_target(pull)).code == 3
    assert gate.state(pull) in (None, "error")


def test_a_status_that_cannot_be_posted_fails_the_run(gate, hub, pull, approval):
    hub.comment(pull, approval)
    hub.traffic.inject("POST .*/statuses/", failure(500), times=math.inf)
    run = gate.run(hub.events.pull_request_target(pull))
    assert (run.code, run.outputs["state"]) == (3, "error")


@pytest.mark.parametrize("lure", ["link", "redirect", "git"])
def test_the_token_goes_to_no_other_host(gate, hub, pull, tmp_path, lure):
    with FakeGitHub(tmp_path / "elsewhere", FINANCE) as other:
        comments = f"{other.server.api_url}/repos/acme/agents/issues/1/comments"
        pattern, reply = {
            "link": ("GET .*/comments", Reply(200, [], {"link": f'<{comments}?page=2>; rel="next"'})),
            "redirect": ("GET .*/comments", Reply(307, {}, {"location": comments})),
            "git": (
                "/info/refs",
                Reply(302, b"", {"location": f"{other.url}.git/info/refs?service=git-upload-pack"}),
            ),
        }[lure]
        hook = hub.traffic.inject(pattern, reply)
        gate.run(hub.events.pull_request_target(pull))
        assert hook.fired
        assert [request for request in other.traffic.requests if "authorization" in request.headers] == []


def test_the_token_is_in_no_log_argument_or_file(gate, hub, pull, tmp_path):
    forms = [hub.token.encode(), base64.b64encode(f"x-access-token:{hub.token}".encode())]
    spy, seen = tmp_path / "bin" / "git", []
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >>"{tmp_path}/arguments"\nexec "{shutil.which("git")}" "$@"\n')
    spy.chmod(0o755)

    def read_files(request=None):
        seen.extend(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    hub.traffic.inject("git-upload-pack", read_files)
    hub.traffic.inject(
        COMMENT, lambda request: failure(422, f"Cannot use {request.headers['authorization']}")
    )
    run = gate.spawn(hub.events.pull_request_target(pull), PATH=f"{spy.parent}:/usr/bin:/bin")
    read_files()
    assert run.code == 3
    assert "fetch" in (tmp_path / "arguments").read_text()
    shown = [line for line in run.log.splitlines() if not line.startswith("::add-mask::")]
    seen += [text.encode() for text in [*shown, *(status.description for status in hub.statuses)]]
    assert not any(form in content for form in forms for content in seen)


def test_the_verbose_log_has_each_attempt_and_stage_but_no_query_or_token(gate, hub, pull, caplog):
    caplog.set_level("DEBUG", "kernos_gitops")
    hub.traffic.inject(PULL, lambda request: failure(502))
    gate.judge(pull)
    lines = [record.getMessage() for record in caplog.records if record.name == "kernos_gitops"]
    requests = [line for line in lines if re.match("(GET|POST|PATCH|DELETE) /", line)]
    assert len(requests) == len(hub.traffic.api_requests)
    assert re.fullmatch(r"GET /repos/\S+/pulls took \d+ ms and failed", requests[0])
    for stage in "reviewing a pull request", f"writing the report of #{pull.number}", "handling the event":
        assert any(line.startswith(stage) for line in lines)
    assert not any("?" in line for line in requests)
    assert not any(hub.token in line for line in lines)
