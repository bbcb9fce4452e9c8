"""``apply`` keeps a rule that has moved to a policy whose version has no tag in the clone."""

from contextlib import ExitStack

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.kernel import running
from tests.support.releases import Releases

A, B, SETTINGS = "policies/a.policy", "policies/b.policy", ".github/kernos.yml"


@pytest.fixture
def start(tmp_path, kernel):
    """Adopts the files, and has the kernel run them."""
    with ExitStack() as stack:

        def start(files):
            hub = stack.enter_context(FakeGitHub(tmp_path / "hub", files))
            releases = Releases(hub, tmp_path)
            releases.adopt()
            assert releases.clone().cli("apply", env=kernel.env).returncode == 0
            return releases, hub

        yield start


def deny(*kinds):
    return "".join(f'deny when action.kind == "{kind}"\n' for kind in kinds)


def never_allow(kind):
    return f'guarantees:\n  - name: No {kind}\n    when: action.kind == "{kind}"\n    never: allow\n'


def test_apply_keeps_a_moved_rule_whose_new_home_is_held_back(start, kernel):
    """Both pull requests are green and merged in the ordinary way."""
    files = {A: deny("drop", "toy"), B: deny("wipe", "x", "y", "z")}
    releases, hub = start(files)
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


def test_apply_keeps_a_sets_guarantee_if_a_tag_of_the_release_is_missing(start, kernel):
    files = {A: deny("drop", "toy"), B: deny("wipe"), SETTINGS: "sets:\n  ops: {policies: [policies]}\n"}
    releases, hub = start(files | {"policies/ops.guarantees.yml": never_allow("drop")})
    clone = releases.clone()
    releases.land({A: deny("toy"), B: deny("wipe", "drop")})
    assert releases.release() == ["a/v2", "b/v2"]
    assert releases.clone().cli("apply", "a@2", env=kernel.env).returncode == 1
    clone.git("fetch", "-q", str(hub.history.path), "--no-tags", "tag", "policy/a/v2")
    done = clone.cli("apply", "policy/a/v2", env=kernel.env | hub.runner_env)
    assert '"drop"' in "".join(running(kernel.policies).values()), done


def test_a_receiver_that_was_broken_afterwards_does_not_hide_the_move(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    releases.land({A: deny("toy"), B: deny("wipe", "drop")})
    hub.commit({B: "deny when\n"})
    assert releases.refused() == ["a/v2"]
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert (done.returncode, running(kernel.policies)["a"]) == (1, deny("drop", "toy"))


def test_a_held_back_change_that_takes_no_rule_stops_nothing(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    hub.commit({B: deny("wipe", "purge")})
    releases.land({A: deny("toy")})
    assert releases.refused() == ["a/v2"]
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert (done.returncode, running(kernel.policies)) == (0, {"a": deny("toy"), "b": deny("wipe")})


def test_a_retry_still_stops_once_the_receiver_has_a_later_tag(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    hub.commit({B: deny("wipe", "purge")})
    releases.land({A: deny("toy"), B: deny("wipe", "purge", "drop")})
    assert releases.refused() == ["a/v2"]
    env = kernel.env | hub.runner_env
    assert releases.clone().cli("apply", "policy/a/v2", env=env).returncode == 1  # Rightly stopped.
    hub.commit({"README.md": "Any later commit.\n"})
    assert releases.approve_late(releases.issues[-1]) == ["b/v2"]
    done = releases.clone().cli("apply", "policy/a/v2", env=env)  # "Re-run failed jobs".
    assert "Name b@2 too" in done.stderr
    assert '"drop"' in "".join(running(kernel.policies).values()), done


@pytest.mark.parametrize("second", [deny("wipe", "purge"), None], ids=["edited", "deleted"])
def test_a_rejected_change_to_the_receiver_does_not_hide_the_move(start, kernel, second):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    hub.commit({B: deny("wipe", "purge")})  # b is held back from here on.
    releases.land({A: deny("toy"), B: deny("wipe", "purge", "drop")})
    pull = hub.open_pull({B: second})
    assert releases.say(pull, f"/kernos reject {releases.ids(pull)} drop must stay denied") == "failure"
    hub.merge(pull, by="owner")
    assert releases.refused() == ["a/v2"]
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert '"drop"' in "".join(running(kernel.policies).values()), done


def test_a_deletion_without_a_tag_belongs_to_the_new_state(start, kernel):
    when = 'action.kind == "pay" and action.writes_to_system_of_record == true'
    when += ' and run.remit.autonomy == "supervised"'
    files = {A: f"require approval when {when}\n" + deny("toy"), B: f"allow when {when}\n"}
    files[SETTINGS] = "sets:\n  ops: {policies: [policies]}\n"
    releases, hub = start(files)
    clone = releases.clone()
    releases.land({A: deny("toy"), B: None})
    assert releases.release() == ["a/v2", "b/v2"]
    assert releases.clone().cli("apply", "a@2", env=kernel.env).returncode == 1  # With both tags.
    clone.git("fetch", "-q", str(hub.history.path), "--no-tags", "tag", "policy/a/v2")
    done = clone.cli("apply", "policy/a/v2", env=kernel.env | hub.runner_env)
    assert done.returncode == 1, (done, running(kernel.policies))


def test_a_rejected_revert_of_the_receiving_half_does_not_hide_the_move(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    releases.land({A: deny("toy"), B: deny("wipe", "drop")})  # Its release does not run, or fails.
    pull = hub.open_pull({B: deny("wipe")})
    assert releases.say(pull, f"/kernos reject {releases.ids(pull)} drop must stay denied") == "failure"
    hub.merge(pull, by="owner")
    run = releases.run(hub.events.push(), KERNOS_ONLY="release")
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert '"drop"' in "".join(running(kernel.policies).values()), (run.code, run.outputs["versions"], done)


def test_a_later_version_of_the_receiver_that_never_had_the_rule_does_not_hide_the_move(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    releases.land({A: deny("toy"), B: deny("wipe", "drop")})
    hub.commit({B: "# Tidied.\n" + deny("wipe")})
    assert releases.release() == ["a/v2", "b/v2"]
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert (done.returncode, running(kernel.policies)["a"]) == (1, deny("drop", "toy"))


def test_a_moved_rule_that_a_reviewed_step_removes_stops_nothing(start, kernel):
    releases, hub = start({A: deny("drop", "toy"), B: deny("wipe")})
    releases.land({A: deny("toy"), B: deny("wipe", "drop")})
    releases.land({B: deny("wipe", "purge")})
    assert releases.release() == ["a/v2", "b/v2"]
    done = releases.clone().cli("apply", env=kernel.env | hub.runner_env)
    assert (done.returncode, running(kernel.policies)) == (0, {"a": deny("toy"), "b": deny("wipe", "purge")})
