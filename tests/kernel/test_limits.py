"""What is too large for a kernel: ``check`` warns of it, and ``apply`` does not send it."""

import json

import pytest

from tests.support.kernel import BODY_LIMIT
from tests.support.releases import denial

POLICY = "policies/wide.policy"


def with_body_of(size, version):
    """A policy whose request has this many bytes. The file is smaller, because JSON escapes quotes."""
    start = 'deny when action.kind == "é"\n# ' + '"' * 1000
    body = json.dumps({"name": "wide", "version": version, "source": start}, ensure_ascii=False)
    spaces_between_members = 5
    return start + "x" * (size - len(body.encode()) + spaces_between_members)


def chain(operator, count):
    return f" {operator} ".join(f"action.amount == {number}" for number in range(count))


def refusals(repo):
    found = json.loads(repo.cli("check", "--no-prove", "--format", "json").stdout)["findings"]
    return [each for each in found if each["code"] == "kernel-refuses"]


def test_a_body_of_exactly_the_limit_is_sent(repo, kernel):
    repo.commit({POLICY: with_body_of(BODY_LIMIT, 1)})
    assert refusals(repo) == []
    repo.cli("release", "--baseline")
    assert (repo.cli("apply", env=kernel.env).returncode, kernel.body_sizes) == (0, [BODY_LIMIT])


def test_one_byte_more_is_warned_of_and_keeps_all_from_being_sent(repo, kernel):
    repo.commit(denial("first", "x") | {POLICY: with_body_of(BODY_LIMIT + 1, 1)})
    [found] = refusals(repo)
    assert (found["file"], found["severity"], "2,097,153 bytes" in found["message"]) == (
        POLICY,
        "warning",
        True,
    )
    repo.cli("release", "--baseline")
    done = repo.cli("apply", "--allow-looser", env=kernel.env)
    assert (done.returncode, found["hint"] in done.stderr, kernel.requests) == (1, True, [])


def test_an_edit_is_measured_with_the_number_that_it_will_get(repo):
    repo.commit({POLICY: with_body_of(BODY_LIMIT, 9)})
    repo.cli("release", "--baseline", "wide=9")
    assert refusals(repo) == []
    repo.write({POLICY: with_body_of(BODY_LIMIT, 9).replace("xx", "xy", 1)})
    assert len(refusals(repo)) == 1


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        (chain("or", 1000), 0),
        (chain("or", 1001), 1),
        (chain("and", 1001), 1),
        ("action.amount" + " + 1" * 1000 + " > 5", 1),
        (f"({chain('or', 600)}) and {chain('and', 600)}", 1),
        (f"{chain('and', 600)} and ({chain('or', 600)})", 0),
        (f"action.amount in {list(range(5000))}", 0),
    ],
    ids=["at the limit", "or", "and", "sum", "a chain starts a chain", "a chain ends a chain", "list"],
)
def test_check_warns_of_a_long_chain(repo, condition, count):
    repo.write({POLICY: f"\ndeny when {condition}\n"})
    assert [each["line"] for each in refusals(repo)] == [2] * count


@pytest.mark.parametrize(("comment", "code"), [("", 1), ("# kernos: ignore kernel-refuses", 0)])
def test_a_long_chain_is_sent_only_if_a_comment_says_that_it_is_meant(repo, kernel, comment, code):
    repo.commit({POLICY: f"{comment}\ndeny when {chain('or', 1001)}\n"})
    repo.cli("release", "--baseline")
    done = repo.cli("apply", env=kernel.env)
    assert (done.returncode, len(refusals(repo)), len(kernel.policies)) == (code, code, 1 - code)
    assert (f"{POLICY}:2:11" in done.stderr) == bool(code)
