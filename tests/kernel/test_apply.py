"""``apply`` against a stand-in for the kernel."""

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.traffic import failure
from tests.support.gate import POLICY, RAISE
from tests.support.kernel import TOKEN, error, stand_in
from tests.support.releases import BUNDLE, Releases, booking, clone_of, denial, retag
from tests.support.repos import FINANCE, limit_policy


@pytest.fixture
def clone(tmp_path):
    return clone_of(BUNDLE, tmp_path / "clone")


def test_the_latest_rule_policies_are_sent_once(clone, kernel):
    done = clone.cli("apply", env=kernel.env)
    assert done.returncode == 0, done.stderr
    assert list(kernel.policies.items()) == [(("finance", 11), limit_policy(9000)), (("ops", 2), "")]
    assert "booking@2: passed over" in done.stdout
    again = clone.cli("apply", "--server", kernel.url + "/", "--token", TOKEN)
    assert (again.returncode, again.stdout.count("already holds it")) == (0, 2)


def test_a_version_is_named_by_its_tag_and_sent_without_its_byte_order_mark(clone, kernel):
    assert clone.cli("apply", "policy/finance/v10", env=kernel.env).returncode == 0
    assert kernel.policies["finance", 10].startswith("# Reviewed")


@pytest.mark.parametrize(
    ("held", "cause"),
    [({("ops", 3): ""}, "holds version 3"), ({("ops", 2): "allow when true"}, "other bytes")],
)
def test_a_kernel_that_is_ahead_or_differs_gets_nothing(clone, kernel, held, cause):
    kernel.policies |= held
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, cause in done.stderr, kernel.policies) == (1, True, held)


@pytest.mark.parametrize("names", [["finance@12"], [POLICY], ["finance@draft"], ["finance@8", "finance@9"]])
def test_what_is_not_one_released_version_is_not_sent(clone, kernel, names):
    assert (clone.cli("apply", *names, env=kernel.env).returncode, kernel.requests) == (2, [])


def test_a_tag_that_fails_keeps_all_from_being_sent(clone, kernel):
    clone.commit({POLICY: "allow when true\n"})
    clone.git("tag", "-am", "Release", "policy/finance/v12")
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, "no evidence" in done.stderr, kernel.requests) == (1, True, [])


def test_a_version_that_the_kernel_skips_is_checked_too(clone, kernel):
    retag(clone.path, "policy/finance/v9", lambda evidence: evidence["steps"].pop())
    done = clone.cli("apply", "finance@10", env=kernel.env)
    assert (done.returncode, "rests on policy/finance/v9" in done.stderr, kernel.policies) == (1, True, {})
    kernel.policies["finance", 10] = "other bytes than the tag's"
    assert "rests on policy/finance/v9" in clone.cli("apply", "finance@11", env=kernel.env).stderr
    kernel.policies["finance", 10] = clone.git("show", f"policy/finance/v10:{POLICY}").lstrip("\ufeff") + "\n"
    assert clone.cli("apply", "finance@11", env=kernel.env).returncode == 0


def test_a_tag_on_a_commit_before_the_running_version_brings_no_old_rules_back(clone, kernel):
    assert clone.cli("apply", env=kernel.env).returncode == 0
    old = clone.git("rev-parse", "policy/finance/v10^{commit}")
    clone.git("tag", "policy/finance/v12", old)
    head = clone.commit({POLICY: "\ufeff# Reviewed each quarter\n" + limit_policy(13000)})
    forged = {"version": 13, "previous": 12, "commit": head, "steps": []}
    retag(
        clone.path, "policy/finance/v10", to=forged | {"since": {"tag": "policy/finance/v12", "commit": old}}
    )
    done = clone.cli("apply", "finance", env=kernel.env)
    assert (done.returncode, "rests on policy/finance/v12" in done.stderr) == (1, True), done.stdout


def test_what_the_kernel_could_not_parse_is_not_sent(repo, kernel):
    repo.commit(denial("ops", "x") | {POLICY: '\ndeny when run.requested_by.role == "intern"\n'})
    repo.cli("release", "--baseline")
    done = repo.cli("apply", env=kernel.env)
    assert (done.returncode, f"{POLICY}:2:11" in done.stderr, kernel.requests) == (1, True, [])


def test_an_approver_whose_permission_the_forge_will_not_tell_must_be_vouched_for(tmp_path, kernel):
    with FakeGitHub(tmp_path / "hub", FINANCE) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        releases.land(RAISE)
        releases.release()
        clone, env = releases.clone(), kernel.env | hub.runner_env
        hub.traffic.inject("/permission", failure(403, "Resource not accessible"), times=100)
        done = clone.cli("apply", env=env)
        assert (done.returncode, "does not tell" in done.stderr, kernel.policies) == (1, True, {})
        assert "applied" in clone.cli("apply", "--former-approver", "reviewer", env=env).stdout


def test_with_the_forge_an_approval_must_be_there_and_its_writer_still_a_writer(tmp_path, kernel):
    with FakeGitHub(tmp_path / "hub", FINANCE) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        pull = releases.land(RAISE)
        releases.release()
        clone, env = releases.clone(), kernel.env | hub.runner_env
        assert clone.cli("apply", env=env).returncode == 0
        del hub.permissions["reviewer"]
        assert "already holds it" in clone.cli("apply", env=env).stdout
        kernel.policies.clear()
        assert "no write permission today" in clone.cli("apply", "--former-approver", "owner", env=env).stderr
        assert "applied" in clone.cli("apply", "--former-approver", "Reviewer", env=env).stdout
        kernel.policies.clear()
        pull.comments.clear()
        assert "the forge has no approval" in clone.cli("apply", env=env).stderr
        assert kernel.policies == {}
        assert not any(TOKEN in str(request.headers) for request in hub.traffic.requests)


def test_rules_that_gave_way_to_constraints_of_the_same_name_are_emptied(tmp_path, kernel):
    with FakeGitHub(tmp_path / "hub", denial("booking", "hotel.book")) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        releases.land({"policies/booking.policy": None} | booking(15000))
        assert releases.release() == ["booking/v2"]
        assert releases.clone().cli("apply", env=kernel.env).returncode == 0
    assert kernel.policies == {("booking", 2): ""}


def test_a_port_past_the_last_does_not_wrap_round(clone, kernel):
    done = clone.cli("apply", "--server", f"http://127.0.0.1:{kernel.server_port + 65536}", env=kernel.env)
    assert (done.returncode, kernel.requests) == (2, [])


@pytest.mark.parametrize(
    ("override", "code", "cause"),
    [
        ({"POST": (422, error("policy_invalid", "line 1"), {})}, 1, "policy_invalid: line 1"),
        ({"POST": (500, "oops", {})}, 3, "answered 500"),
        ({"GET": (200, {"hello": 1}, {})}, 3, "is it a kernel"),
    ],
)
def test_other_answers(clone, kernel, override, code, cause):
    kernel.override |= override
    done = clone.cli("apply", "finance@7", env=kernel.env)
    assert (done.returncode, cause in done.stderr) == (code, True)


def test_the_token_reaches_no_message_and_no_other_host(clone, kernel):
    done = clone.cli("apply", "finance@7", env=kernel.env | {"KERNOS_TOKEN": "wrong-secret"})
    assert (done.returncode, "KERNOS_TOKEN" in done.stderr, "wrong-secret" in done.stderr) == (3, True, False)
    with stand_in() as other:
        kernel.override["GET"] = 307, {}, {"location": f"{other.url}/v1/policies"}
        proxied = {"http_proxy": other.url, "HTTP_PROXY": other.url, "no_proxy": "", "NO_PROXY": ""}
        done = clone.cli("apply", "finance@7", env=kernel.env | proxied)
        assert (done.returncode, "redirects" in done.stderr, other.requests) == (3, True, [])


def test_verbose_times_each_request_without_the_token(clone, kernel):
    done = clone.cli("--verbose", "apply", "finance@7", env=kernel.env)
    assert all(f"{method} /v1/policies took" in done.stderr for method in ("GET", "POST"))
    assert TOKEN not in done.stderr


def test_there_is_no_default_server_and_none_with_a_password(clone, kernel):
    assert "--server" in clone.cli("apply").stderr
    done = clone.cli("apply", "--server", kernel.url.replace("//", "//me:hidden@"))
    assert (done.returncode, "hidden" in done.stderr, kernel.requests) == (2, False, [])
