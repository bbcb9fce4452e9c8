"""What a reviewer plainly refuses is never approved with the rest, and a try at rejecting gets an answer."""

import pytest

from kernos_gitops.review.commands import FailedCommand, parse
from kernos_gitops.review.conversation import REPEATED, commands_in
from kernos_gitops.review.inputs import Comment


@pytest.fixture
def names(local_report, ids):
    first, second = local_report["items"]
    return {"set": ids, "one": first["id"], "two": second["id"], "flip": first["flips"][0]["id"]}


@pytest.mark.parametrize("rejected", ["two", "flip"])
def test_an_approval_of_the_set_lifts_no_rejection_in_its_own_comment(gate, pull, names, rejected):
    body = f"/kernos reject {names[rejected]} too high\n/kernos approve {names['set']} the rest is fine"
    assert gate.say(pull, body) == "failure"
    assert (gate.last.outputs["approved"], gate.last.outputs["rejected"]) == ("1", "1")


@pytest.mark.parametrize(
    "body",
    [
        "/kernos approve {one}. {two} is too high, I do not approve that one",
        "/kernos approve {one}\n{two} is too high, I do not approve that one",
        "/kernos approve {set} except {two:.8}, too high",
        "/kernos approve {set} except this one:\n> {two}",
        "/kernos approve {set} fine\n/kernos rejct {two} too high",
        "/kernos approve {set} fine\n/kernos deny {two} too high",
        "/kernos approve {set} fine\n\nI cannot approve the last, so /kernos reject {two} for now",
        "/kernos approve {set} fine\n\n" + "_" * 30 + "\n\n/kernos reject {two} too high",
        "/kernos approve {set} fine\n/kernos block {two} I cannot approve this one",
        "/kernos approve {set} fine\n/kernos disapprove {two} too high",
        "/kernos approve {set} except {two:.11}z, too high",
        "/kernos approve {set} except {flip:.14}",
    ],
)
def test_an_exception_is_never_approved_with_the_rest(gate, pull, names, body):
    assert gate.say(pull, body.format(**names)) == "pending"
    assert "does not count" in gate.notices(pull)[0]


def test_a_mistyped_rejection_holds_the_change_and_the_approval_beside_it(gate, pull, names):
    typo = names["two"][:-1] + ("b" if names["two"].endswith("a") else "a")
    assert gate.say(pull, f"/kernos approve {names['set']} fine\n/kernos reject {typo} too high") == "failure"
    assert gate.last.outputs["approved"] == "0"
    assert "it is mistyped" in gate.notices(pull)[0]
    assert "The approval is held back" in gate.notices(pull)[0]


@pytest.mark.parametrize(
    "body",
    [
        "@author /kernos reject, needs more work",
        "**/kernos reject** needs more work",
        "`/kernos reject` too high",
        "kernos reject set {set} too high",
        "Reject item {two}, too high",
        "kernos reject too high",
        "/reject too high",
        "kernos deny {set} too high",
        "I am rejecting {set}, too high",
        "/kernos recheck\nreject {set} too high",
        "> [!CAUTION]\n> /kernos reject {set} too high",
    ],
)
def test_a_try_at_rejecting_is_answered(names, body):
    assert any(isinstance(found, FailedCommand) for found in parse(body.format(**names)))


def test_a_typed_rejection_below_a_rule_is_not_taken_for_a_mails_history(gate, hub, approved, ids):
    line = f"/kernos reject {ids} too high"
    hub.comment(approved, f"If you disagree, post\n\n> {line}", by="author")
    gate.say(approved, f"Looked at it.\n\n{'_' * 30}\n\n{line}", by="colleague")
    assert "@colleague" in gate.notices(approved)[-1]


@pytest.mark.parametrize("reply", ["/kernos reject too high", "/kernos recheck", "/kernos reject {two} no"])
@pytest.mark.parametrize("by_mail", [None, False])
def test_an_approve_line_that_follows_another_command_may_still_be_history(hub, names, reply, by_mail):
    request = f"/kernos approve {names['set']} agreed with treasury\n\nCould you post this?"
    comments = [
        Comment("comment/1", "author", request, hub.tick()),
        Comment(
            "comment/2", "reviewer", f"{reply.format(**names)}\n\n{request}", hub.tick(), by_mail=by_mail
        ),
    ]
    assert (comments[1], FailedCommand(REPEATED)) in list(commands_in(comments))


@pytest.mark.parametrize(
    "body", ["kernos-gitops check", "I ran:\n```\nkernos-gitops check\n```\nand it is clean"]
)
def test_talk_about_the_program_gets_no_answer(body):
    assert parse(body) == []
