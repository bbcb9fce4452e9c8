"""Only a reviewer's own, deliberate words approve, and no command is met with silence."""

import pytest

from kernos_gitops.review.commands import parse
from tests.support.gate import is_acknowledged

HISTORY = "No, hold this.\n\nVon: Ann <ann@example.com>\nGesendet: Montag\n\nCould you post this?\n\n{}"


def answers(gate, pull, comment):
    return "".join(gate.notices(pull)).count(f"#issuecomment-{comment.id})")


@pytest.mark.parametrize("via_email", [True, False])
def test_a_refusal_that_carries_the_authors_request_approves_nothing(gate, hub, pull, approval, via_email):
    hub.comment(pull, f"Could you post this?\n\n```\n{approval}\n```", by="author")
    reply = hub.comment(pull, HISTORY.format(approval), via_email=via_email)
    assert gate.judge(pull) == "pending"
    assert not is_acknowledged(reply)
    assert gate.say(pull, approval) == "success"
    assert answers(gate, pull, reply) == 1


def test_a_mail_approves_nothing_though_the_request_is_gone(gate, hub, pull, approval):
    reply = hub.comment(pull, HISTORY.format(approval), via_email=True)
    assert gate.judge(pull) == "pending"
    assert answers(gate, pull, reply) == 1


def test_the_history_is_no_reason(gate, hub, pull, ids):
    hub.comment(pull, f"/kernos approve {ids}\nAnn schrieb:\nBitte ansehen.", via_email=True)
    assert gate.judge(pull) == "pending"
    assert "no reason" in gate.notices(pull)[0]


def test_the_ready_line_with_a_reason_counts_below_other_words(gate, pull, approval):
    gate.judge(pull)
    assert gate.say(pull, f"Looks good.\n\n{approval}") == "success"
    assert gate.notices(pull) == []


def test_an_exception_in_the_reason_approves_nothing(gate, pull, ids, piecemeal):
    assert gate.say(pull, f"/kernos approve {ids} except {piecemeal[0]}, too high") == "pending"
    assert gate.last.outputs["approved"] == "0"
    assert "only the ids that you approve" in gate.notices(pull)[0]


@pytest.mark.parametrize(
    "form", ["**/kernos reject {} too high**", "/kernos reject {} <!-- no -->", "/kernos reject {}"]
)
def test_a_rejection_closes_a_green_gate_however_it_is_put(gate, approved, ids, form):
    assert gate.say(approved, form.format(ids), by="colleague") == "failure"


def test_each_attempt_is_answered_once_and_no_answer_is_answered(gate, hub, pull, ids, approval):
    bodies = [f"`{approval}`", f"@author {approval}", approval[1:], f"do not {approval} yet"]
    bodies += [
        f"/kernos approve {ids} &nbsp;&nbsp;",
        f"**/kernos rejetc {ids} too high**",
        f"{approval} {ids}",
    ]
    attempts = [hub.comment(pull, body) for body in bodies]
    assert gate.judge(pull) == "pending"
    (notice,) = gate.notices(pull)
    assert [answers(gate, pull, comment) for comment in attempts] == [1] * len(attempts)
    assert parse(notice) == parse(gate.report(pull)) == []
    for text in notice, gate.report(pull):
        hub.comment(pull, text)
        hub.comment(pull, "".join(f"> {line}\n" for line in text.splitlines()) + "\nWhy?")
    assert gate.judge(pull) == "pending"
    assert gate.notices(pull) == [notice]


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_command_on_a_line_of_the_diff_is_answered_once(gate, hub, pull, ids, verb):
    hub.comment_on_line(pull, f"/kernos {verb} {ids} about this line")
    later = hub.comment_on_line(pull, "Is this in dollars?")
    assert [gate.after(hub.events.pull_request_review(later), pull), gate.judge(pull)] == ["pending"] * 2
    [notice] = gate.notices(pull)
    assert notice.count("@reviewer") == 1
    assert "on a line of the diff" in notice
