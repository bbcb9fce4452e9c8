"""Those who made a change cannot approve it, and nobody else is kept from approving."""

import json
from itertools import pairwise

import pytest

from tests.support.fake_github import shapes
from tests.support.gate import CORPUS, DIRECTORY, POLICY, RAISE, REWORDED, SETTINGS, TOY, USERS, limit
from tests.support.repos import FINANCE, jsonl, payment

AGENT = "coding-agent[bot]"
SUPPORT = "policies/support.policy"


@pytest.mark.parametrize(
    "trailer",
    [
        "Co-authored-by: Rae Viewer <reviewer@example.com>",
        "Co-Authored-By: Rae Viewer <7+ReViewer@users.noreply.github.com>",
        "co-authored-by:Rae <REVIEWER@example.com>\r\nSigned-off-by: Agent <agent@example.org>",
        "Co-authored-by: @reviewer",
    ],
)
@pytest.mark.parametrize("sweep", [False, True])
def test_whoever_asked_an_agent_for_the_change_cannot_approve_it(gate, hub, approval, trailer, sweep):
    head = hub.history.commit([hub.tip()], RAISE, AGENT, message=f"Raise the limit\n\n{trailer}\n")
    pull = hub.open_pull(head=head, by=AGENT)
    event = hub.events.issue_comment(hub.comment(pull, approval))
    assert gate.after(hub.events.schedule() if sweep else event, pull) == "pending"
    assert "co-author" in gate.notices(pull)[0]
    assert gate.say(pull, approval, by="colleague") == "success"


def test_a_commit_to_other_files_bars_nobody(gate, hub, pull, approval):
    hub.push(pull, {"README.md": "Limits\n", "examples/old.policy": "deny when true\n"}, by="reviewer")
    hub.push(pull, {"notes.txt": "Notes\n"}, message="Notes\n\nCo-authored-by: R <reviewer@example.com>")
    assert gate.say(pull, approval) == "success"


def test_a_promotion_bars_only_those_who_changed_governed_files(gate, hub, approval):
    hub.commit({"app.py": "pass\n"}, branch="develop", by="reviewer")
    feature = hub.open_pull(RAISE, by="colleague", base="develop")
    hub.commit({"app.py": "print()\n"}, branch="develop", by="colleague")
    hub.merge(feature, by="reviewer")
    promotion = hub.open_pull(head=hub.tip("develop"), branch="develop")
    assert gate.say(promotion, approval, by="colleague") == "pending"
    assert gate.say(promotion, approval, by="reviewer") == "success"


@pytest.mark.parametrize("mover", ["branch", "base"])
def test_whoever_wrote_a_policy_before_it_was_moved_in_is_barred(start, mover):
    draft = "drafts/support.policy"
    gate, hub = start(FINANCE | {draft: FINANCE[POLICY]})
    pull = hub.open_pull({CORPUS: FINANCE[CORPUS] + "\n"})
    hub.push(pull, {draft: RAISE[POLICY]}, by="reviewer")
    if mover == "branch":
        hub.push(pull, {draft: None, SUPPORT: RAISE[POLICY]})
    else:
        hub.commit({draft: None, SUPPORT: FINANCE[POLICY]})
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "pending"
    assert gate.approve(pull, by="colleague") == "success"


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ([".github/kernos.yaml", SETTINGS], "self_review: true\n"),
        (["policies/support.polcy", SUPPORT], "allow when true\n"),
        (["draft.txt", "policies/support.txt", SUPPORT], "allow when true\n"),
    ],
)
def test_whoever_wrote_a_file_under_a_wrong_name_is_barred_once_it_is_renamed(gate, hub, names, text):
    pull = hub.open_pull({"README.md": "Agents\n"})
    hub.push(pull, {names[0]: text}, by="reviewer")
    for old, new in pairwise(names):
        hub.push(pull, {old: None, new: text})
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "pending"
    assert gate.approve(pull, by="colleague") == "success"


def test_notes_that_were_deleted_again_bar_nobody(gate, hub, pull, approval):
    hub.push(pull, {"notes.txt": "Notes\n"}, by="reviewer")
    hub.push(pull, {"notes.txt": None, POLICY: RAISE[POLICY] + "\n"})
    assert gate.say(pull, approval) == "success"


def test_an_approval_outlives_its_writers_rebases(gate, hub, approved):
    for number in range(2):
        hub.commit({"README.md": str(number)})
        hub.rebase(approved, by="reviewer")
        assert gate.judge(approved) == "success"
    assert gate.after(hub.events.schedule(), approved) == "success"
    group = hub.enqueue(approved)
    assert gate.after(hub.events.merge_group(group), group) == "success"


def test_a_rebase_frees_nobody_for_an_item_that_it_brought(start):
    gate, hub = start(FINANCE | {SUPPORT: FINANCE[POLICY]})
    pull = hub.open_pull(RAISE)
    for _ in range(2):  # After the second, an earlier head has the item, but the reviewer made that head.
        hub.set_head(
            pull, hub.history.commit([hub.tip()], RAISE | {SUPPORT: RAISE[POLICY]}, "author", "reviewer")
        )
        gate.judge(pull)
        assert gate.approve(pull) == "pending"
        states = {(item["set"], item["review"]["state"]) for item in gate.last.report["items"]}
        assert states == {("finance", "approved"), ("support", "open")}


def test_a_rebase_frees_no_author(gate, hub, approved):
    hub.push(approved, REWORDED, by="reviewer")
    hub.commit({"README.md": "Agents\n"})
    hub.rebase(approved)
    assert gate.judge(approved) == "pending"


def test_a_wider_limit_pushed_under_the_authors_name_is_not_the_reviewers_to_approve(gate, hub, pull):
    hub.set_head(pull, hub.history.commit([hub.tip()], limit(50000), "author", "reviewer"))
    gate.judge(pull)
    assert gate.approve(pull) == "pending"


@pytest.mark.parametrize("how", ["amended", "pushed"])
def test_the_authors_rewrite_does_not_free_the_reviewer_who_wrote_the_change(gate, hub, pull, how):
    if how == "amended":
        hub.set_head(pull, hub.history.commit([hub.tip()], limit(50000), "author", "reviewer"))
    else:
        hub.push(pull, limit(50000), by="reviewer")
    gate.judge(pull)
    assert gate.approve(pull) == "pending"
    for _ in range(2):
        hub.set_head(pull, hub.history.commit([hub.tip()], limit(50000), "author"))
        assert gate.judge(pull) == "pending"
    hub.push(pull, limit(7000))
    gate.judge(pull)
    assert gate.approve(pull) == "success"


def test_a_co_author_is_known_by_a_private_address_from_before_their_rename(gate, hub, approval, monkeypatch):
    old, login_of = "7+oldname@users.noreply.github.com", shapes.login_of
    monkeypatch.setattr(shapes, "login_of", lambda who: "reviewer" if who.email == old else login_of(who))
    head = hub.history.commit([hub.tip()], RAISE, AGENT, message=f"Raise\n\nCo-authored-by: Rae <{old}>\n")
    assert gate.say(hub.open_pull(head=head, by=AGENT), approval) == "pending"


def test_a_head_that_no_longer_merges_still_bars_its_writer(gate, hub, pull):
    hub.push(pull, limit(50000), by="reviewer")
    gate.judge(pull)
    assert gate.approve(pull) == "pending"
    hub.commit({POLICY: FINANCE[POLICY].replace(" and ", "\n  and ")})
    hub.set_head(pull, hub.history.commit([hub.tip()], limit(50000), "author"))
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull, by="colleague") == "success"


def test_a_replaced_writer_cannot_approve_by_mail_either(gate, hub, pull):
    hub.push(pull, limit(50000), by="reviewer")
    hub.set_head(pull, hub.history.commit([hub.tip()], limit(50000), "author"))
    gate.judge(pull)
    wrapped = gate.last.ids.replace(" ", "\n")
    hub.comment(pull, f"/kernos approve {wrapped} agreed with treasury", via_email=True)
    assert gate.judge(pull) == "pending"
    assert "authored or committed" in gate.notices(pull)[0]


def test_a_later_conflict_does_not_bar_someone_who_only_rebased(gate, hub, pull):
    hub.commit({"README.md": "Agents\n"})
    hub.rebase(pull, by="reviewer")
    hub.commit(limit(6000))
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author"))
    gate.judge(pull)
    assert gate.approve(pull) == "success"


def test_an_amendment_that_had_no_item_yet_bars_its_committer_after_a_conflict(start):
    shadow, rule = "deny when action.amount > 1\n" + "#\n" * 5, "deny when action.amount > %d\n"
    gate, hub = start(FINANCE | {SUPPORT: shadow + rule % 10})
    pull = hub.open_pull(RAISE)
    hub.set_head(
        pull, hub.history.commit([hub.tip()], RAISE | {SUPPORT: shadow + rule % 9000}, "author", "reviewer")
    )
    hub.commit(limit(6000) | {SUPPORT: "#\n" * 5 + rule % 10})
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE | {SUPPORT: "#\n" * 5 + rule % 9000}, "author"))
    gate.judge(pull)
    assert gate.approve(pull) == "pending"


def test_a_rebase_that_dropped_a_rule_of_the_base_bars_its_committer_after_a_conflict(gate, hub, pull):
    added = "\ndeny when action.amount > 20000\n"
    for amount, committer in (6000, "reviewer"), (7000, "author"):
        hub.commit({POLICY: limit(amount)[POLICY] + added})
        hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author", committer))
    gate.judge(pull)
    assert gate.approve(pull) == "pending"


def test_whoever_edited_the_directory_stays_barred_when_the_base_moves_it(start):
    def people(**more):
        return json.dumps({"users": USERS | more}, indent=1) + "\n"

    gate, hub = start(FINANCE | {DIRECTORY: people()})
    pull = hub.open_pull({CORPUS: FINANCE[CORPUS] + jsonl([payment(3)])})
    hub.push(pull, {DIRECTORY: people(**{"u-9": {"role": "admin", "github": "author"}})}, by="reviewer")
    moved = {"rules/finance.policy": FINANCE[POLICY], "rules/directory.json": people()}
    hub.commit({POLICY: None, DIRECTORY: None, SETTINGS: "policies: rules\n"} | moved)
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")
    assert gate.approve(pull, "colleague") == "success"


def test_whoever_removed_rows_stays_barred_when_the_base_renames_the_corpus(start):
    gate, hub = start(FINANCE | {SETTINGS: "prove: false\n"})
    pull = hub.open_pull({POLICY: "# A comment.\n" + FINANCE[POLICY]})
    hub.push(pull, {CORPUS: "".join(FINANCE[CORPUS].splitlines(True)[:2])}, by="reviewer")
    hub.commit({CORPUS: None, "corpora/finance/2026.jsonl": FINANCE[CORPUS]})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")
    assert gate.approve(pull, "colleague") == "success"


def test_deleting_another_programs_json_bars_nobody(start):
    gate, hub = start(FINANCE | {"web/package.json": "{}\n"})
    pull = hub.open_pull(RAISE)
    hub.push(pull, {"web/package.json": None}, by="reviewer")
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "success")


@pytest.mark.parametrize(
    ("old", "new", "text", "edit"),
    [
        ("policies/wire.rules", "policies/wire.policy", FINANCE[POLICY], RAISE[POLICY]),
        (".github/kernos.yaml", SETTINGS, "self_review: false\n", "self_review: true\n"),
    ],
)
def test_whoever_edited_a_misnamed_file_stays_barred_when_the_base_renames_it(start, old, new, text, edit):
    notes = "".join(f"# Note {n} is kept, so that git sees a rename.\n" for n in range(8))
    gate, hub = start(FINANCE | {old: notes + text})
    pull = hub.open_pull({CORPUS: FINANCE[CORPUS] + jsonl([payment(3)])})
    hub.push(pull, {old: notes + edit}, by="reviewer")
    hub.commit({old: None, new: notes + text})
    assert (gate.judge(pull), gate.approve(pull)) == ("pending", "pending")
    assert gate.approve(pull, "colleague") == "success"


def test_a_replaced_head_with_too_many_people_to_look_up_is_not_passed_over(gate, hub, approval):
    pull = hub.open_pull({"README.md": "Agents\n"})
    trailers = "".join(f"Co-authored-by: N{n} <n{n}@example.org>\n" for n in range(250))
    hub.push(pull, RAISE, by="reviewer", message=f"Raise\n\n{trailers}")
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author"))
    assert gate.say(pull, approval) == "failure"


@pytest.mark.parametrize("where", ["the same pull request", "another one"])
def test_a_trailer_that_the_forge_does_not_read_leaves_a_squashed_writer_barred(gate, hub, approval, where):
    # This is how `git merge --squash` writes the messages that it gathers.
    indented = "Squashed:\n\n    Raise\n\n    Co-authored-by: Rae Viewer <reviewer@example.com>\n"
    if where == "another one":
        hub.open_pull(head=hub.history.commit([hub.tip()], limit(7000), "author", message=indented))
    pull = hub.open_pull({"README.md": "Limits\n"})
    hub.push(pull, RAISE, by="reviewer")
    message = "Raise" if where == "another one" else indented
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author", message=message))
    hub.comment(pull, approval)
    assert gate.after(hub.events.schedule(), pull) == "pending"
    assert gate.say(pull, approval, by="colleague") == "success"


@pytest.mark.parametrize("indents", [("    ", ""), ("", "    ")])
def test_a_trailer_that_the_forge_does_not_read_hides_no_other(gate, hub, approval, indents):
    pull = hub.open_pull({"README.md": "Limits\n"})
    for files, indent in zip((limit(7000), RAISE), indents, strict=True):
        hub.push(pull, files, message=f"Raise\n\n{indent}Co-authored-by: Rae Viewer <reviewer@example.com>\n")
    assert gate.say(pull, approval) == "pending"
    assert gate.say(pull, approval, by="colleague") == "success"


def test_whoever_edited_a_draft_stays_barred_when_the_author_edits_the_policy_that_it_became(start):
    draft, rest = "drafts/finance.txt", TOY * 5
    gate, hub = start({"policies/toy.policy": TOY, draft: FINANCE[POLICY] + rest})
    pull = hub.open_pull({"README.md": "Limits\n"})
    hub.push(pull, {draft: RAISE[POLICY] + rest}, by="reviewer")
    hub.commit({draft: None, POLICY: FINANCE[POLICY] + rest})
    hub.update_branch(pull)
    hub.push(pull, {POLICY: RAISE[POLICY] + rest + "# A remark.\n"})
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "pending"
    assert gate.approve(pull, by="colleague") == "success"
