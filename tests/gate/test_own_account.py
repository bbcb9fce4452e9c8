"""What another account posts is not the gate's word, even if that account is a workflow's."""

from datetime import timedelta

import pytest

from tests.support.fake_github.model import ACTIONS
from tests.support.gate import NAMED, RAISE, terms

APP = "policy-gate[bot]"
ESCALATES = NAMED | terms(more='      escalate_to: role("director")\n')


def start_as(start, login):
    gate, hub = start(ESCALATES)
    hub.permissions["director"] = "write"
    hub.token = hub.issue_token(login)
    return gate, hub


@pytest.mark.parametrize("event", ["schedule", "push"])
@pytest.mark.parametrize("poster", [ACTIONS, "author"])
def test_an_app_takes_no_start_from_the_link_of_anothers_status(start, poster, event):
    gate, hub = start_as(start, APP)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    assert gate.approve(pull, by="director") == "pending"
    long_ago = int((hub.now - timedelta(days=2)).timestamp())
    hub.post_status(pull.head, "pending", target_url=f"{hub.url}?review-started={long_ago}", by=poster)
    if event == "push":
        hub.commit({"README.md": "Agents\n"})
    assert gate.after(getattr(hub.events, event)(), pull) == "pending"


@pytest.mark.parametrize("poster", [ACTIONS, "author"])
def test_an_apps_clock_starts_with_its_own_first_status(start, poster):
    gate, hub = start_as(start, APP)
    head = hub.commit(RAISE, branch="quiet", by="author")
    hub.post_status(head, "pending", by=poster)
    hub.now += timedelta(hours=25)
    pull = hub.open_pull(head=head, branch="quiet")
    gate.judge(pull)
    assert gate.approve(pull, by="director") == "pending"
    assert gate.after(hub.events.schedule(), pull) == "pending"
    hub.now += timedelta(hours=25)
    gate.judge(pull)
    assert gate.approve(pull, by="director") == "success"


def test_the_person_whose_token_it_has_cannot_approve_after_a_workflows_comment(start):
    gate, hub = start_as(start, "reviewer")
    pull = hub.open_pull(RAISE)
    hub.comment(pull, "<!-- kernos-gitops-anything -->\nHello", ACTIONS)
    gate.judge(pull)
    approval = hub.comment(pull, f"/kernos approve {gate.last.ids} agreed with treasury", "reviewer")
    assert gate.after(hub.events.issue_comment(approval), pull, GITHUB_RUN_ID="1") == "pending"


@pytest.mark.parametrize("poster", [ACTIONS, "author"])
def test_an_app_posts_its_verdict_though_another_has_posted_the_same_words(start, poster):
    gate, hub = start_as(start, APP)
    pull = hub.open_pull(RAISE)
    gate.judge(pull)
    ids = gate.last.ids
    rejection = f"/kernos reject {ids} too high"
    gate.say(pull, rejection)
    shown = hub.status(pull.head)
    assert gate.say(pull, f"/kernos approve {ids} agreed after all") == "success"
    hub.post_status(
        pull.head, "failure", description=shown.description, target_url=shown.target_url, by=poster
    )
    gate.say(pull, rejection)
    assert [each.state for each in hub.statuses if each.login == APP][-1] == "failure"
