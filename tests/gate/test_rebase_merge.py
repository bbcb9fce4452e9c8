"""A branch is not green if "Rebase and merge" would land other rules than those that were reviewed."""

import pytest

from tests.support.gate import POLICY, RAISE, SETTINGS, TOY, limit
from tests.support.repos import FINANCE

DRAFT = "drafts/finance.policy"


def test_a_branch_that_a_rebase_would_land_differently_is_not_green(gate, hub):
    """Its commits undo each other. But the base has the first, so a rebase would apply only the second."""
    stricter = {POLICY: FINANCE[POLICY] + "\n\ndeny when action.amount > 9000\n"}
    pull = hub.open_pull(stricter)
    hub.push(pull, FINANCE | {"notes.txt": "Notes\n"})
    hub.commit(stricter)
    assert gate.judge(pull) == "failure"
    assert "a rebase of this branch would land another text" in gate.report(pull)
    hub.rebase(pull)
    assert gate.judge(pull) == "pending"


def test_two_edits_of_a_file_that_the_base_edits_elsewhere_are_judged(start):
    rule, spacer = "deny when action.amount > %d\n", "#\n" * 5
    gate, hub = start(FINANCE | {POLICY: rule % 1 + spacer})
    pull = hub.open_pull({POLICY: rule % 2 + spacer})
    hub.push(pull, {POLICY: rule % 3 + spacer})
    hub.commit({POLICY: rule % 1 + spacer + "# A remark.\n"})
    assert gate.judge(pull) == "pending"


def test_a_reused_branch_cannot_bring_back_by_a_rebase_what_the_base_reverted(gate, hub, pull):
    hub.commit(RAISE)
    hub.update_branch(pull)
    hub.push(pull, {"README.md": "Agents\n"})
    hub.commit(FINANCE)
    assert gate.judge(pull) == "failure"


def test_a_commit_that_a_rebase_would_skip_cannot_lose_a_moved_rule(start):
    rule, other = 'deny when action.kind == "db.drop"\n', 'deny when action.kind == "db.wipe"\n'
    first, second = "policies/first.policy", "policies/second.policy"
    gate, hub = start({first: other + rule, second: other})
    pull = hub.open_pull({second: other + rule})
    hub.push(pull, {first: other})
    hub.commit({second: other + rule})
    assert gate.judge(pull) == "pending"
    hub.commit({second: other})
    assert gate.judge(pull) == "failure"


def test_a_reused_branch_cannot_bring_back_settings_that_the_base_deleted(gate, hub):
    settings = {SETTINGS: "self_review: true\n"}
    pull = hub.open_pull(settings)
    hub.push(pull, {"notes.txt": "Notes\n"})
    hub.commit(settings | {"notes.txt": "Notes\n"})
    hub.update_branch(pull)
    hub.push(pull, {"README.md": "Agents\n"})
    hub.commit({SETTINGS: None})
    assert gate.judge(pull) == "failure"


def test_parallel_lines_of_work_cannot_lose_a_moved_rule_in_a_rebase(start):
    rule, other = 'deny when action.kind == "db.drop"\n', 'deny when action.kind == "db.wipe"\n'
    first, second = "policies/first.policy", "policies/second.policy"
    gate, hub = start({first: other + rule, second: other})
    history, states = hub.history, {}
    kept, copied = (history.commit([hub.tip()], {second: other + rule}, by) for by in ("author", "owner"))
    undone = history.commit([copied], {second: other}, "owner")
    for parents in [kept, undone], [undone, kept]:
        merge = history.commit(parents, {}, "author", tree=history.merged_tree(kept, undone))
        pull = hub.open_pull(head=history.commit([merge], {first: other}, "author"))
        states[rule in history.read(history.replay(pull.head, hub.tip(), "author"), second)] = gate.judge(
            pull
        )
    assert states[False] == "failure"


def test_a_merged_history_cannot_bring_a_policy_in_by_a_rebase(gate, hub):
    root = hub.history.commit([], {"policies/old.policy": "deny when true\n"}, "author")
    pull = hub.open_pull(head=hub.history.commit([hub.tip(), root], {}, "author"))
    assert gate.judge(pull) == "failure"


def lines(letters):
    return "".join(f"# {each}\n" for each in letters)


def resolve_conflict(hub, pull, files):
    """Merges the base in with a commit that writes these files. ``update_branch`` needs a clean merge."""
    hub.set_head(pull, hub.history.commit([pull.head, hub.tip()], files, "author"))


@pytest.mark.parametrize(
    "texts",
    [
        pytest.param(("a", "ab", "ac"), id="an attribute can settle the conflict"),
        pytest.param(("bddaaa", "bdadaad", "bddcaa"), id="only libgit2 finds a conflict"),
    ],
)
@pytest.mark.parametrize(("kept", "state"), [(FINANCE, "failure"), (RAISE, "pending")])
def test_a_conflict_in_another_file_does_not_end_the_check(start, texts, kept, state):
    old, ours, theirs = ({"notes.txt": lines(each)} for each in texts)
    gate, hub = start(FINANCE | old)
    pull = hub.open_pull(RAISE | ours)
    hub.commit(theirs)
    resolve_conflict(hub, pull, kept | theirs)
    assert gate.judge(pull) == state


def test_a_conflict_in_a_policy_that_git_does_not_find_does_not_end_the_check(start):
    def policy(files, letters):
        return {POLICY: files[POLICY] + "\n" * 5 + lines(letters)}

    gate, hub = start(FINANCE | policy(FINANCE, "bddaaa"))
    pull = hub.open_pull(policy(RAISE, "bdadaad"))
    hub.commit(policy(FINANCE, "bddcaa"))
    resolve_conflict(hub, pull, policy(FINANCE, "bddcaa"))
    assert gate.judge(pull) == "failure"


def test_a_merge_that_resolves_a_conflict_in_a_policy_is_judged(gate, hub, pull):
    hub.commit(limit(6000))
    resolve_conflict(hub, pull, limit(8000))
    assert gate.judge(pull) == "pending"


@pytest.mark.parametrize(("first", "state"), [("allow when true\n", "failure"), (b"\0\5\26\7.", "success")])
def test_a_merge_cannot_hide_a_policy_by_turning_it_into_a_leftover(gate, hub, first, state):
    path = "policies/._extra.policy"
    pull = hub.open_pull({path: first})
    hub.commit({"README.md": "Agents\n"})
    hub.update_branch(pull, files={path: b"\0\5\26\7"})
    assert gate.judge(pull) == state


def test_a_rebase_cannot_carry_the_edit_of_a_draft_into_the_policy_that_it_became(start):
    """The base has had the first commit, so a rebase skips it, and follows the draft's move."""
    gate, hub = start({"policies/toy.policy": TOY})
    pull = hub.open_pull({DRAFT: FINANCE[POLICY]})
    hub.push(pull, {DRAFT: RAISE[POLICY]})
    hub.commit({DRAFT: FINANCE[POLICY]})
    assert gate.judge(pull) == "success"
    hub.commit({DRAFT: None} | FINANCE)
    assert gate.after(hub.events.schedule(), pull) == "failure"
    assert "a rebase of this branch would land another text" in gate.report(pull)


@pytest.mark.parametrize("is_on_the_base", [True, False])
def test_a_rebase_cannot_carry_the_edit_of_a_copy_that_a_merge_commit_made(start, is_on_the_base):
    gate, hub = start({"policies/toy.policy": TOY})
    older, old, commit = hub.tip(), hub.commit({"LICENSE": "MIT\n"}), hub.history.commit
    head = commit(
        [commit([old, older], {DRAFT: FINANCE[POLICY]}, "author")], {DRAFT: RAISE[POLICY]}, "author"
    )
    if is_on_the_base:
        hub.commit(FINANCE)
    else:
        parents = [commit([old], FINANCE, "author"), head]
        head = commit(parents, {}, "author", tree=hub.history.merged_tree(*parents))
    assert gate.judge(hub.open_pull(head=head)) == "failure"


def test_new_files_on_a_branch_that_lacks_a_policy_of_the_base_stay_green(gate, hub):
    pull = hub.open_pull({"notes.txt": "Notes\n"})
    hub.push(pull, {"notes.txt": "More notes\n"})
    hub.commit({"policies/toy.policy": TOY})
    assert gate.judge(pull) == "success"
