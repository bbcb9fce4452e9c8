"""``apply`` on real releases that move rules, rename policies and delete them."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.kernel import error, running
from tests.support.releases import Releases
from tests.support.repos import clean_env

DROP, WIPE, KEEP = (f'deny when action.kind == "{kind}"\n' for kind in ("db.drop", "disk.wipe", "log.purge"))


def files(policies):
    return {f"policies/{name}.policy": source for name, source in policies.items()}


@pytest.fixture
def released(tmp_path, kernel):
    """Makes a clone in which each change is reviewed and released. The kernel runs the first state."""

    def released(before, *changes):
        with FakeGitHub(tmp_path / "hub", files(before)) as hub:
            releases = Releases(hub, tmp_path)
            releases.adopt()
            for change in changes:
                releases.land(files(change))
                assert releases.release()
            kernel.policies |= {(name, 1): source for name, source in before.items()}
            return releases.clone()

    return released


def always_holds(kernel, rule):
    return all(rule in "".join(state.values()) for state in kernel.states) and bool(kernel.states)


def posts(kernel):
    return [request for request in kernel.requests if request[0] == "POST"]


@pytest.mark.parametrize("before", [{"a": DROP + KEEP, "b": WIPE}, {"a": DROP + KEEP}], ids=["held", "new"])
def test_a_moved_rule_arrives_before_it_leaves(released, kernel, before):
    clone = released(before, {"a": KEEP, "b": DROP + WIPE})
    dry = clone.cli("apply", "--dry-run", env=kernel.env)
    assert (dry.returncode, posts(kernel)) == (0, [])
    assert re.findall(r"^(\w)@\d: would be applied", dry.stdout, re.MULTILINE) == ["b", "a"]
    assert "after b@" in dry.stdout
    assert clone.cli("apply", env=kernel.env).returncode == 0
    assert always_holds(kernel, DROP)


def test_a_failure_half_way_leaves_the_rule_in_force_and_a_second_run_finishes(released, kernel):
    clone = released({"a": DROP + KEEP, "b": WIPE}, {"a": KEEP, "b": DROP + WIPE})
    kernel.fails_after = 1
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, always_holds(kernel, DROP)) == (3, True)
    assert "a@2" in done.stderr
    assert "again" in done.stderr
    kernel.fails_after = None
    assert clone.cli("apply", env=kernel.env).returncode == 0
    assert running(kernel.policies) == {"a": KEEP, "b": DROP + WIPE}


def test_naming_only_the_policy_that_a_rule_left_is_refused(released, kernel):
    clone = released({"a": DROP + KEEP, "b": WIPE}, {"a": KEEP, "b": DROP + WIPE})
    done = clone.cli("apply", "a", env=kernel.env)
    assert (done.returncode, "Name b@2 too" in done.stderr, posts(kernel)) == (1, True, [])
    assert [clone.cli("apply", name, env=kernel.env).returncode for name in "ba"] == [0, 0]


@pytest.mark.parametrize("earlier", [[], [{"b": WIPE + KEEP}]], ids=["held", "not yet held"])
def test_naming_a_version_from_before_the_rule_arrived_is_refused(released, kernel, earlier):
    clone = released({"a": DROP + KEEP, "b": WIPE}, *earlier, {"a": KEEP, "b": DROP + WIPE})
    named, needed = f"b@{len(earlier) + 1}", f"b@{len(earlier) + 2}"
    done = clone.cli("apply", "a@2", named, env=kernel.env)
    assert (done.returncode, '"db.drop"' in done.stderr, posts(kernel)) == (1, True, [])
    assert f"Name {needed} too, in place of {named}," in done.stderr


def test_an_older_version_that_has_the_moved_rule_is_enough(released, kernel):
    changes = {"b": DROP + WIPE}, {"a": KEEP, "b": DROP + WIPE + KEEP}
    clone = released({"a": DROP + KEEP, "b": WIPE}, *changes)
    done = clone.cli("apply", "a@2", "b@2", env=kernel.env)
    assert (done.returncode, "warning" in done.stderr, always_holds(kernel, DROP)) == (0, False, True)


def test_a_rule_that_moved_to_a_policy_which_the_kernel_lacks_is_not_dropped(released, kernel):
    clone = released({"a": DROP + KEEP}, {"a": KEEP, "b": DROP})
    done = clone.cli("apply", "a", env=kernel.env)
    assert (done.returncode, "Name b@1 too" in done.stderr, posts(kernel)) == (1, True, [])
    done = clone.cli("apply", "a", "--allow-looser", env=kernel.env)
    assert (done.returncode, done.stderr.count("warning:"), '"db.drop"' in done.stderr) == (0, 1, True)


def test_a_moved_rule_whose_loss_loosens_nothing_gets_a_warning(released, kernel):
    allow = 'allow when action.kind == "db.read"\n'
    clone = released({"a": allow + KEEP}, {"a": KEEP, "b": allow, "c": WIPE})
    done = clone.cli("apply", "a", env=kernel.env)
    assert (done.returncode, done.stderr.count("warning:"), "b@1" in done.stderr) == (0, 1, True)


def test_a_version_does_not_wait_for_one_that_was_released_after_it(released, kernel):
    clone = released({"a": DROP + KEEP, "b": WIPE}, {"a": KEEP}, {"b": DROP + WIPE})
    assert clone.cli("apply", "a@2", env=kernel.env).returncode == 0


def test_rules_that_trade_places_have_no_order(released, kernel):
    clone = released({"a": DROP, "b": WIPE}, {"a": WIPE, "b": DROP})
    for flags in [], ["--dry-run"]:
        done = clone.cli("apply", *flags, env=kernel.env)
        assert (done.returncode, "--allow-looser" in done.stderr, posts(kernel)) == (1, True, [])
        cases = map(json.loads, re.findall(r"\{.*\}", done.stderr))
        assert sorted(case["action"]["kind"] for case in cases) == ["db.drop", "disk.wipe"]


def test_with_the_flag_the_warning_comes_before_the_first_request(released, kernel):
    clone = released({"a": DROP, "b": WIPE}, {"a": WIPE, "b": DROP})
    said = subprocess.run(
        [sys.executable, "-m", "kernos_gitops", "-C", clone.path, "apply", "--allow-looser"],
        env=clean_env(kernel.env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout
    assert said.index("warning:") < said.index("db.drop") < said.index("a@2: applied")
    assert "disk.wipe" not in said
    assert running(kernel.policies) == {"a": WIPE, "b": DROP}


def test_the_old_state_is_what_the_kernel_runs_and_not_what_the_tags_say(released, kernel):
    clone = released({"a": KEEP, "b": WIPE}, {"a": KEEP + "# Checked\n", "b": DROP + WIPE})
    kernel.policies["a", 1] = DROP + KEEP
    assert clone.cli("apply", env=kernel.env).returncode == 1  # No review saw the rule leave `a`.
    assert clone.cli("apply", "--allow-looser", env=kernel.env).returncode == 0
    assert always_holds(kernel, DROP)


def test_running_rules_that_cannot_be_read_are_not_taken_for_none(released, kernel):
    clone = released({"a": DROP, "b": WIPE}, {"a": KEEP, "b": DROP})
    kernel.policies["a", 1] = "forbid everything"
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, "cannot be read" in done.stderr, posts(kernel)) == (1, True, [])
    kernel.override["GET", "/v1/policies/a/1"] = 500, error("internal"), {}
    done = clone.cli("apply", "--allow-looser", env=kernel.env)
    assert (done.returncode, "/v1/policies/a/1 answered 500" in done.stderr, posts(kernel)) == (3, True, [])


def test_a_dry_run_finds_a_version_that_the_kernel_holds_with_other_bytes(released, kernel):
    clone = released({"a": DROP})
    assert "already holds it" in clone.cli("apply", "--dry-run", env=kernel.env).stdout
    kernel.policies["a", 1] = KEEP
    done = clone.cli("apply", "--dry-run", env=kernel.env)
    assert (done.returncode, "other bytes" in done.stderr, posts(kernel)) == (1, True, [])


@pytest.mark.parametrize(
    "changes",
    [
        [{"old": None, "new": DROP}],
        [{"old": 'policy "new"\ndeny when action.kind in ["db.drop", "db.empty"]\n'}],
        [{"old": None, "other": WIPE + DROP}],
        [{"new": DROP}, {"old": None}],
    ],
    ids=["renamed", "renamed and edited", "merged", "copied and then deleted"],
)
def test_the_old_name_of_a_policy_is_emptied_only_with_the_flag(released, kernel, changes):
    clone = released({"old": DROP, "other": WIPE}, *changes)
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, '"db.drop"' in done.stderr, posts(kernel)) == (1, True, [])
    cure = re.search(r"`kernos-gitops (apply .*?)`", done.stderr)[1]
    assert clone.cli(*cure.split(), env=kernel.env).returncode == 0
    assert running(kernel.policies)["old"] == DROP
    assert clone.cli("apply", "old", env=kernel.env).returncode == 1
    done = clone.cli("apply", "--allow-looser", env=kernel.env)
    assert (done.returncode, "warning: old@2" in done.stderr, kernel.policies["old", 2]) == (0, True, "")
    assert clone.cli("apply", env=kernel.env).returncode == 0


@pytest.mark.parametrize("at_once", [True, False])
def test_a_stub_under_the_old_name_is_sent_only_with_the_flag(released, kernel, at_once):
    stub = {"old": "# Moved to new.policy\n"}
    changes = [stub | {"new": DROP}] if at_once else [{"old": None, "new": DROP}, stub]
    clone = released({"old": DROP}, *changes)
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, "seems to live on as new" in done.stderr, posts(kernel)) == (1, True, [])
    assert clone.cli("apply", "--allow-looser", env=kernel.env).returncode == 0
    assert running(kernel.policies)["old"] == stub["old"]


@pytest.mark.parametrize(
    "changes",
    [
        [{"old": None}, {"new": DROP}],
        [{"new": "# To be written\n"}, {"old": None, "new": DROP.replace("db.", "database.")}],
    ],
    ids=["the new name comes a release later", "a placeholder is filled"],
)
def test_a_rename_in_steps_stops_like_any_other(released, kernel, changes):
    done = released({"old": DROP, "other": KEEP}, *changes).cli("apply", env=kernel.env)
    assert (done.returncode, "seems to live on as new" in done.stderr, posts(kernel)) == (1, True, [])


def test_a_policy_that_never_had_rules_is_sent_without_a_word(released, kernel):
    done = released({"old": DROP}, {"blank": "# To be written\n"}).cli("apply", env=kernel.env)
    assert (done.returncode, "warning" in done.stderr, ("blank", 1) in kernel.policies) == (0, False, True)


def test_a_kernel_that_never_had_the_old_name_gets_no_empty_policy_under_it(released, kernel):
    clone = released({"old": DROP}, {"old": None, "new": DROP})
    kernel.policies.clear()
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, kernel.policies) == (0, {("new", 1): DROP})
    assert "old@2: passed over" in done.stdout


def test_renaming_a_policy_that_only_allows_needs_no_flag(released, kernel):
    clone = released({"old": "allow when true\n"}, {"old": None, "new": "allow when true\n"})
    assert (clone.cli("apply", env=kernel.env).returncode, kernel.policies["old", 2]) == (0, "")


def test_a_deleted_policy_is_emptied_after_a_warning(released, kernel):
    clone = released({"old": DROP + KEEP, "other": KEEP}, {"old": None})
    done = clone.cli("apply", env=kernel.env)
    assert (done.returncode, "warning: old@2" in done.stderr, kernel.policies["old", 2]) == (0, True, "")
