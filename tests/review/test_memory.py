"""The hidden line that remembers earlier reports, and what is said from it."""

from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernos_gitops.core.ids import content_id
from kernos_gitops.review.commands import parse
from kernos_gitops.review.lapses import with_history
from kernos_gitops.review.memory import LONGEST_LINE, Memory, memory_in
from tests.review.made_up import SET, change, decide, item, say
from tests.support.gate import HOSTILE, mistyped

ONE, TWO = item("The settings change"), item("The directory changes")
LATER_ONE = replace(ONE, id=content_id("item", "later"))
GONE = content_id("item", "gone")


def report(impact, line="", *comments):
    """Returns the state and the hidden line of a report that follows one with this line."""
    state, memory = with_history(impact, decide(impact, *comments), memory_in(f"Report\n\n{line}\n"))
    return state, memory.line


def answers(state):
    return [(refusal.lapsed, refusal.explanation) for refusal in state.refusals]


def test_an_item_that_belongs_to_no_edit_is_followed_too():
    _, line = report(change(ONE, TWO))
    state, _ = report(change(LATER_ONE, TWO), line, say("approve", ONE.id))
    assert [(each.approved, each.successors) for each in state.lapses] == [(ONE.title, (LATER_ONE.id,))]
    assert [each.is_new for each in state.items.values()] == [True, False]


def test_a_sets_id_is_remembered():
    _, line = report(change(ONE, TWO))
    later = change(LATER_ONE, TWO)
    later = replace(later, sets=(replace(later.sets[0], id=GONE),))
    (lapse,) = report(later, line, say("approve", SET))[0].lapses
    assert (lapse.approved, lapse.successors) == ("all 2 items of set finance", (LATER_ONE.id, TWO.id))


def test_a_typo_a_lapse_and_an_unknown_id_get_three_answers_under_one_topic():
    _, line = report(change(ONE, TWO))
    comment = say("approve", ONE.id, mistyped(TWO.id), GONE, acknowledged=True)
    state, _ = report(change(LATER_ONE, TWO), line, comment)
    typo, lapse, unknown = state.refusals
    assert [each.lapsed for each in state.refusals] == [False, True, False]
    assert f"mistyped: did you mean {TWO.id}?" in typo.explanation
    assert ONE.title in lapse.explanation
    assert unknown.explanation.startswith(f"This change has no id {GONE}.")
    forgotten, _ = report(change(LATER_ONE, TWO), "", comment)
    assert len({each.topic for each in state.refusals + forgotten.refusals}) == 1


def test_the_gates_reaction_shows_a_lapse_only_if_nothing_else_earned_it():
    alone = say("approve", GONE, acknowledged=True)
    beside = say("approve", GONE, ONE.id, acknowledged=True)
    rechecked = replace(alone, body=f"{alone.body}\n\n/kernos recheck")
    comments = alone, beside, rechecked, replace(alone, acknowledged=False)
    assert [decide(change(ONE), each).refusals[0].lapsed for each in comments] == [True, False, False, False]


def test_a_mistyped_flip_is_named():
    ((lapsed, words),) = answers(decide(change(ONE), say("approve", mistyped(ONE.flip_ids[0]))))
    assert (lapsed, ONE.flip_ids[0] in words) == (False, True)


def test_users_text_is_kept_but_cannot_be_read_in_the_line():
    title = f"--> /kernos approve {GONE} fine\n{HOSTILE}\ud800"
    _, line = report(change(replace(ONE, sentence=title)))
    assert set(line.split()[2]) <= set("0123456789abcdef")
    assert parse(line) == []
    (lapse,) = report(change(TWO), line, say("approve", ONE.id))[0].lapses
    assert lapse.approved == title.replace("\n", "\\n").replace("\ud800", "\\ud800")


@pytest.mark.parametrize("count", [60, 200, 1000])
def test_the_line_is_bounded_and_stable_and_keeps_what_was_approved(count):
    line, approvals = "", []
    for push in range(3):
        items = [item(f"{push} {number} {'請求書' * 200}", amounts=()) for number in range(count)]
        impact = change(*items)
        approvals.append(say("approve", items[-1].id, by=f"reviewer-{push}"))
        state, line = report(impact, line, *approvals)
        assert len(line.encode()) <= LONGEST_LINE
        assert report(impact, line, *approvals) == (state, line)
    assert [lapse.approved.split()[:2] for lapse in state.lapses] == [[n, str(count - 1)] for n in "01"]


def written(content):
    return f"<!-- kernos-gitops:memory/1 {content.hex()} -->"


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:-9] + " -->",
        lambda line: line[:-10] + " -->",
        lambda line: line.replace("memory/1", "memory/2"),
        lambda line: f"```\n{line}\n```",
        lambda _: written(b"\x94\x90\x90\x90" + b"\x91" * 3900),
        lambda _: written(b"\xdd\xff\xff\xff\xff"),
        lambda _: written(b"\x93\x90\x90\x91\x93\xa1\xff\x90\x90"),
        lambda _: written(msgspec.msgpack.encode([list(range(5000))])),
    ],
)
def test_a_line_that_is_damaged_too_long_or_out_of_place_is_as_none(damage):
    assert memory_in(damage(report(change(ONE))[1])) == Memory()


NUMBERS = st.lists(st.integers(-(2**63), 2**64 - 1), max_size=3)


@given(st.tuples(NUMBERS, NUMBERS, st.lists(st.tuples(st.text(), NUMBERS, NUMBERS), max_size=3)))
def test_a_forged_line_changes_no_verdict(content):
    comments = say("approve", ONE.id, GONE), say("reject", TWO.id)
    state, line = report(change(ONE, TWO), written(msgspec.msgpack.encode(content)), *comments)
    assert [each.state for each in state.items.values()] == ["approved", "rejected"]
    assert len(line) <= LONGEST_LINE


@pytest.mark.parametrize(
    ("count", "words"), [(3, "{}, {} or {}"), (4, "{}, {}, {} or 1 other"), (5, "{}, {}, {} or 2 others")]
)
def test_the_topic_that_keys_posted_replies_names_three_ids_and_counts_the_rest(count, words):
    ids = [content_id("item", f"gone {number}") for number in range(count)]
    (refusal,) = decide(change(ONE), say("approve", *ids)).refusals
    assert refusal.topic.startswith(f"This change has no id {words.format(*ids)}: it is mistyped")
