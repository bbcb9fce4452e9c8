"""``serve``, as a process on loopback."""

import gzip
import json

import httpx
import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.git.repository import Repository
from kernos_gitops.kernel.address import listening_address
from kernos_gitops.kernel.answers import Answers
from kernos_gitops.kernel.app import BODY_BYTES
from tests.support.kernel import TOKEN, serving
from tests.support.releases import BUNDLE, clone_of
from tests.support.repos import ROOT, limit_policy, payment

V7, V8 = ({"name": "finance", "version": n} for n in (7, 8))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return clone_of(BUNDLE, tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def http(clone):
    headers = {"authorization": f"Bearer {TOKEN}"}
    with (
        serving(clone.path, {"KERNOS_TOKEN": TOKEN}) as url,
        httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client,
    ):
        yield client


def refusal(reply):
    error = reply.json()["error"]
    assert error["message"]
    return reply.status_code, error["code"], error["details"]


def test_the_lists_hold_rule_policies_alone(http):
    listed = http.get("/v1/policies").json()
    assert [(each["name"], each["version"]) for each in listed] == [
        *(("finance", n) for n in range(7, 12)),
        *(("ops", n) for n in (1, 2)),
    ]
    assert list(listed[0]) == ["policy_id", "name", "version", "created_at"]
    assert http.get("/v1/policies/ops").json() == listed[-2:]
    assert http.get("/v1/policies/finance/7").json() == listed[0] | {"source": limit_policy(5000)}
    assert http.get("/v1/policies/finance/10").json()["source"].startswith("# Reviewed")
    assert http.get("/v1/policies/ops/2").json()["source"] == ""


@pytest.mark.parametrize("path", ["booking", "booking/1", "finance/6", "finance/x", "test", "%00"])
def test_what_is_not_released_is_not_found(http, path):
    assert refusal(http.get(f"/v1/policies/{path}")) == (404, "policy_not_found", {})


def test_versions_and_sources_are_compared(http):
    def flips(a, b):
        body = {"policy_a": a, "policy_b": b, "corpus": [payment(1), payment(6000)]}
        return http.post("/v1/policies/test", json=body).json()

    flip = {"index": 1, "a": "approval_required", "b": "allow", "rule_a": "finance@7#0", "rule_b": "default"}
    assert flips(V7, V8) == {"cases": 2, "flips": [flip]}
    for header, name in ("", "draft"), ('policy "next"\n', "next"):
        assert flips(V8, {"source": header + limit_policy(10)})["flips"][0]["rule_b"] == f"{name}@draft#0"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"policy_b": {"name": "finance"}}, (422, "invalid_request", {"field": "policy_b"})),
        ({"policy_a": V7 | {"version": True}}, (422, "invalid_request", {"field": "policy_a"})),
        ({"policy_a": {"source": " " * (3 << 20)}}, (422, "invalid_request", {"field": "policy_a"})),
        ({"corpus": [{}, 5]}, (422, "invalid_request", {"field": "corpus"})),
        ({"corpus": {}}, (400, "invalid_json", {})),
        ({"policy_b": {"name": "booking", "version": 1}}, (404, "policy_not_found", {})),
    ],
)
def test_a_bad_request(http, change, expected):
    assert refusal(http.post("/v1/policies/test", json={"policy_a": V7, "policy_b": V8} | change)) == expected


def test_a_bad_policy_has_its_place(http):
    body = {"policy_a": V7, "policy_b": {"source": "\ndeny if true"}}
    status, code, details = refusal(http.post("/v1/policies/test", json=body))
    assert (status, code, details["line"], details["column"]) == (422, "policy_invalid", 2, 6)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b'{"policy_a": "\xff"}', b'{"policy_a":' + b"[" * 100_000],
    ids=["empty", "cut", "array", "not UTF-8", "deep"],
)
def test_a_body_that_is_not_the_json(http, body):
    assert refusal(http.post("/v1/policies/test", content=body))[:2] == (400, "invalid_json")


def test_the_limit_on_a_body_holds_without_a_stated_length(http):
    body = json.dumps({"policy_a": V7, "policy_b": V8}).encode().ljust(BODY_BYTES)
    assert http.post("/v1/policies/test", content=body).json() == {"cases": 0, "flips": []}
    assert refusal(http.post("/v1/policies/test", content=iter([body, b" "])))[:2] == (
        413,
        "payload_too_large",
    )


def test_nothing_can_be_written(http):
    for method in "POST", "DELETE", "TRACE":
        assert refusal(http.request(method, "/v1/policies"))[:2] == (405, "method_not_allowed")
    for path in "/v1/runs", "/v1/policiesx", "/v1/policies/a%0Ab":
        assert refusal(http.get(path))[:2] == (404, "not_found")


@pytest.mark.parametrize("given", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xe9"])
def test_every_route_takes_the_token(http, given):
    for method, path in ("GET", "/v1/policies"), ("POST", "/v1/policies/test"), ("GET", "/other"):
        assert refusal(http.request(method, path, headers={"authorization": given}))[:2] == (
            401,
            "unauthorized",
        )


def test_without_a_token_it_answers_as_localhost_and_sees_new_tags(repo):
    repo.commit({"policies/a.policy": 'policy "team/ops"\ndeny when true\n'})
    with serving(repo.path) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        assert http.get("/v1/policies").json() == []
        repo.cli("release", "--baseline")
        assert http.get("/v1/policies/team%2Fops/1").json()["name"] == "team/ops"
        assert http.get("/v1/policies", headers={"host": "example.com"}).status_code == 401


@pytest.mark.parametrize("text", ["0.0.0.0:80", "[::]:80", "example.com:80", "127.0.0.1.example.com:80"])
def test_any_address_but_loopback_needs_a_token(text):
    with pytest.raises(InputError, match="takes a token"):
        listening_address(text, has_token=False)
    assert listening_address(text, has_token=True)[1] == 80


@pytest.mark.parametrize("text", [":80", "80", "localhost", "localhost:65536"])
def test_an_address_has_a_host_and_a_port(text):
    with pytest.raises(InputError, match="HOST:PORT"):
        listening_address(text, has_token=True)


def test_the_answers_are_the_kernels(clone):
    answers = Answers(Repository(clone.path))
    with gzip.open(ROOT / "tests" / "conformance" / "flips.jsonl.gz") as lines:
        for line in map(json.loads, lines):
            body = {
                "policy_a": {"source": line["a"]},
                "policy_b": {"source": line["b"]},
                "corpus": line["corpus"],
            }
            assert answers.test(json.dumps(body).encode())["flips"] == line["flips"]
