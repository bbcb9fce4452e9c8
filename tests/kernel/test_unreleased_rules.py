"""``apply`` on a kernel that runs rules which this repository never released."""

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.gate import NAMED, SETTINGS
from tests.support.kernel import running
from tests.support.releases import Releases, retag

DROP, WIPE = (f'deny when action.kind == "{kind}"\n' for kind in ("db.drop", "disk.wipe"))
PLATFORM = "policies/platform.policy"


@pytest.fixture
def adopted(tmp_path):
    """Makes a clone whose ``platform`` is adopted under a number and then has reviewed changes."""

    def adopted(number, first, *changes):
        with FakeGitHub(tmp_path / "hub", {PLATFORM: first}) as hub:
            releases = Releases(hub, tmp_path)
            releases.adopt(platform=number)
            for source in changes:
                releases.land({PLATFORM: source})
                assert releases.release()
            return releases.clone()

    return adopted


def test_a_placeholder_does_not_empty_the_kernels_own_policy(tmp_path, kernel):
    files = NAMED | {SETTINGS: 'review: {approver: role("finance_admin")}\n'}
    with FakeGitHub(tmp_path / "hub", files) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        kernel.policies["platform", 1] = DROP
        for text in "# To be moved here.\n", "# To be moved here soon.\n":
            pull = hub.open_pull({PLATFORM: text})
            assert releases.judge(pull) == "success"
            hub.merge(pull)
            releases.release()
        clone, env = releases.clone(), kernel.env | hub.runner_env
        for flags in [], ["--dry-run"]:
            done = clone.cli("apply", *flags, env=env)
            assert (done.returncode, running(kernel.policies)) == (1, {"platform": DROP})
            assert all(words in done.stderr for words in ("no review", '"db.drop"', "--allow-looser"))
        done = clone.cli("apply", "--allow-looser", env=env)
        assert (done.returncode, done.stderr.count("warning:"), "no review" in done.stderr) == (0, 1, True)
        assert running(kernel.policies)["platform"] == text


@pytest.mark.parametrize(
    ("held", "source", "versions"),
    [
        pytest.param(1, DROP + WIPE, [1, WIPE, WIPE + "# Checked\n"], id="a denial is lost"),
        pytest.param(1, WIPE, [2, WIPE + "allow when true\n"], id="an allow is gained"),
        pytest.param(1, DROP + WIPE, [1, WIPE, None], id="the policy is deleted"),
        pytest.param(7, DROP + WIPE, [8, WIPE], id="the baseline is looser"),
        pytest.param(0, DROP + WIPE, [1, WIPE], id="version 0"),
        pytest.param(2, DROP + WIPE, [1, DROP + WIPE, WIPE, WIPE + "# Checked\n"], id="old rules came back"),
        pytest.param(1, "forbid everything", [2, WIPE], id="the kernel's text does not parse"),
    ],
)
def test_rules_that_no_review_saw_are_not_loosened(adopted, kernel, held, source, versions):
    kernel.policies["platform", held] = source
    done = adopted(*versions).cli("apply", env=kernel.env)
    assert (done.returncode, "no review" in done.stderr, kernel.states) == (1, True, [])


def test_a_tag_that_does_not_verify_does_not_make_the_kernels_rules_released(adopted, kernel):
    clone = adopted(1, DROP + WIPE, WIPE)
    kernel.policies["platform", 1] = DROP + WIPE
    retag(clone.path, "policy/platform/v1", lambda evidence: evidence["content"].update(sha256="0" * 64))
    assert (clone.cli("apply", env=kernel.env).returncode, kernel.states) == (1, [])


@pytest.mark.parametrize(
    ("source", "versions"),
    [
        pytest.param(DROP + WIPE, [7, DROP + WIPE, WIPE], id="adopted under the kernel's number"),
        pytest.param(DROP + WIPE, [8, DROP + WIPE, WIPE], id="adopted under a higher number"),
        pytest.param(f"# Ours\n{WIPE}{DROP}", [7, DROP + WIPE, WIPE], id="the same rules in other bytes"),
        pytest.param(DROP, [8, DROP + WIPE], id="the baseline is stricter"),
        pytest.param(DROP, [7, WIPE, DROP + WIPE], id="the kernel's rules were taken over"),
    ],
)
def test_an_adopted_policy_needs_no_flag(adopted, kernel, source, versions):
    kernel.policies["platform", 7] = source
    done = adopted(*versions).cli("apply", env=kernel.env)
    assert (done.returncode, "warning" in done.stderr) == (0, False)
    assert running(kernel.policies) == {"platform": versions[-1]}
