"""``apply`` keeps a rule that has moved to a policy whose version has no tag in the clone."""

from tests.support.fake_github import FakeGitHub
from tests.support.kernel import running
from tests.support.releases import Releases

A, B, SETTINGS = "policies/a.policy", "policies/b.policy", ".github/kernos.yml"


def deny(*kinds):
    return "".join(f'deny when action.kind == "{kind}"\n' for kind in kinds)


def never_allow(kind):
    return f'guarantees:\n  - name: No {kind}\n    when: action.kind == "{kind}"\n    never: allow\n'


def test_apply_keeps_a_moved_rule_whose_new_home_is_held_back(tmp_path, kernel):
    """Both pull requests are green and merged in the ordinary way."""
    files = {A: deny("drop", "toy"), B: deny("wipe", "x", "y", "z")}
    with FakeGitHub(tmp_path / "hub", files) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        assert releases.clone().cli("apply", env=kernel.env).returncode == 0
        move = releases.reviewed({A: deny("toy"), B: deny("x", "y", "z", "drop")})
        promise = hub.open_pull({"policies/b.guarantees.yml": never_allow("wipe")})
        assert (releases.judge(move), releases.judge(promise)) == ("success", "success")
        hub.merge(promise)
        hub.merge(move)
        made = releases.refused()
        done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
        assert '"drop"' in "".join(running(kernel.policies).values()), (made, done)
        assert (done.returncode, "no tag for the merged change to b." in done.stderr) == (1, True)
        done = releases.clone().cli("apply", "--allow-looser", env=kernel.env | hub.runner_env)
        assert (done.returncode, "without the next version of b" in done.stderr) == (0, True)


def test_apply_keeps_a_sets_guarantee_if_a_tag_of_the_release_is_missing(tmp_path, kernel):
    files = {A: deny("drop", "toy"), B: deny("wipe"), SETTINGS: "sets:\n  ops: {policies: [policies]}\n"}
    with FakeGitHub(tmp_path / "hub", files | {"policies/ops.guarantees.yml": never_allow("drop")}) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        clone = releases.clone()
        assert clone.cli("apply", env=kernel.env).returncode == 0
        releases.land({A: deny("toy"), B: deny("wipe", "drop")})
        assert releases.release() == ["a/v2", "b/v2"]
        assert releases.clone().cli("apply", "a@2", env=kernel.env).returncode == 1
        clone.git("fetch", "-q", str(hub.history.path), "--no-tags", "tag", "policy/a/v2")
        done = clone.cli("apply", "policy/a/v2", env=kernel.env | hub.runner_env)
        assert '"drop"' in "".join(running(kernel.policies).values()), done


def test_a_receiver_that_was_broken_afterwards_counts_as_it_last_could_be_read(tmp_path, kernel):
    with FakeGitHub(tmp_path / "hub", {A: deny("drop", "toy"), B: deny("wipe")}) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        assert releases.clone().cli("apply", env=kernel.env).returncode == 0
        releases.land({A: deny("toy"), B: deny("wipe", "drop")})
        hub.commit({B: "deny when\n"})
        assert releases.refused() == ["a/v2"]
        done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
        assert (done.returncode, running(kernel.policies)["a"]) == (1, deny("drop", "toy"))


def test_a_held_back_change_that_takes_no_rule_stops_nothing(tmp_path, kernel):
    with FakeGitHub(tmp_path / "hub", {A: deny("drop", "toy"), B: deny("wipe")}) as hub:
        releases = Releases(hub, tmp_path)
        releases.adopt()
        assert releases.clone().cli("apply", env=kernel.env).returncode == 0
        hub.commit({B: deny("wipe", "purge")})
        releases.land({A: deny("toy")})
        assert releases.refused() == ["a/v2"]
        done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
        assert (done.returncode, running(kernel.policies)) == (0, {"a": deny("toy"), "b": deny("wipe")})
