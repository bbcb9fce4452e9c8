"""A pull request cannot hide a file in a folder that git never writes."""

import pytest

from tests.support.gate import RAISE
from tests.support.malformed import rewritten

NOTES = {"README.md": "Notes\n"}


@pytest.mark.parametrize("is_behind", [False, True])
def test_a_malformed_folder_fails_an_approved_pull_request(gate, hub, approved, is_behind):
    hub.set_head(approved, rewritten(hub.history.path, approved.head))
    if is_behind:
        hub.commit(NOTES)
    assert gate.judge(approved) == "failure"
    assert "has a malformed folder" in gate.report(approved)


def test_a_malformed_folder_in_an_earlier_commit_fails_too(gate, hub):
    """A rebase applies that commit, and a later branch can start from it."""
    pull = hub.open_pull(NOTES)
    plain = hub.history.git[pull.head].tree_id
    hidden = rewritten(hub.history.path, pull.head)
    hub.set_head(pull, hub.history.commit([hidden], {}, "author", tree=plain))
    assert gate.judge(pull) == "failure"


def test_a_malformed_base_is_mended_with_an_admins_approval(gate, hub):
    plain = hub.history.git[hub.commit(RAISE)].tree_id
    hub.set_branch("main", rewritten(hub.history.path, hub.tip()))
    pull = hub.open_pull(head=hub.history.commit([hub.tip()], {}, "author", tree=plain))
    assert gate.judge(pull) == "pending"
    assert gate.approve(pull) == "pending"
    assert gate.approve(pull, by="owner") == "success"
