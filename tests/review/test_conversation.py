"""A mail's history holds other people's words, in any language and from any mail program."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernos_gitops.review.commands import Command, FailedCommand, parse
from kernos_gitops.review.conversation import REPEATED, commands_in
from kernos_gitops.review.inputs import Comment
from tests.review.made_up import hours

A, B = "m4xw2hq7zk5dn3vbt6rjc2yfpa", "k3m5p7r2t4v6x2z4b6d2f4h6ja"
LINE = f"/kernos approve {A} agreed with treasury"
APPROVAL = Command("approve", (A,), "agreed with treasury")
REQUEST = f"Could you post this?\n\n{LINE}"
READY = f"post this line with a reason after it.\n\n```text\n/kernos approve {A} \n```"
REPORT = Comment("comment/0", "gate", f"<!-- kernos-gitops -->\n{READY}", hours(0), bot=True)
HEADERS = [
    "Von: Ann <ann@example.com>\nGesendet: Montag",
    "On Mon, 2 Mar 2026 at 09:00, Ann\n<ann@example.com> wrote:",
    "2026年3月2日(月) 9:00 Ann <ann@example.com>:",
    "-----Original Message-----",
    "On 2 Mar 2026, Ann wrote:",
    "From: Ann <ann@example.com>",
]


def heard(body, *earlier, by="author", **more):
    """What the reviewer's comment gives, after the report and these comments."""
    others = [Comment(f"comment/{n}", by, text, hours(n)) for n, text in enumerate(earlier, 1)]
    mine = Comment("mine", "reviewer", body, hours(99), **more)
    return [found for comment, found in commands_in([mine, REPORT, *others]) if comment is mine]


def is_refused(found):
    return [type(one) for one in found] == [FailedCommand]


@pytest.mark.parametrize("own", ["No, hold this.\n\n", ""])
@pytest.mark.parametrize("header", [*HEADERS, ""])
def test_an_appended_request_approves_nothing(own, header):
    reply = f"{own}{header}\n\n{REQUEST}"
    assert heard(reply, REQUEST) == [FailedCommand(REPEATED)]
    assert is_refused(heard(reply, by_mail=True))


@pytest.mark.parametrize(
    "earlier",
    [
        *(
            f"```\n{LINE}\n```",
            f"> {LINE}",
            f"Could you post `{LINE}` today?",
            f"<!-- {LINE} -->",
            f"- **{LINE}**",
        ),
        f"/kernos approve `{A}` *agreed* with [treasury](https://example.com)",
        f"> /kernos approve\n> {A}\n> agreed\n> with treasury",
        f"/kernos&nbsp;ap<b></b>prove<br>{A.upper()} agr\u200beed with :bank: treasury",
        f"/kernos approve {A} agreed",
    ],
)
def test_a_repeat_is_seen_in_any_markup(earlier):
    assert heard(f"No.\n\n{LINE}", earlier) == [FailedCommand(REPEATED)]


@pytest.mark.parametrize(
    "line",
    [
        f"/kernos approve\n{A}\nagreed with\ntreasury\nReply to this mail",
        f"/kernos approve {A} agreed\n\nwith treasury",
        f"/kernos approve {A} agreed with trea\nsury",
        f"/kernos  approve\u00a0{A} *agreed* with<https://example.com> treasury -- Reply to this mail",
    ],
)
def test_a_repeat_is_seen_however_the_mail_changed_it(line):
    assert heard(f"No.\n\n{line}", REQUEST) == [FailedCommand(REPEATED)]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(26, 100), st.sampled_from(HEADERS), st.sampled_from(["\n", "\r\n", " \n", "\n\n"]))
def test_no_wrapping_makes_an_approval_of_the_history(width, header, line_end):
    request = f"Could you post /kernos approve {A} {B} as we agreed with treasury on Monday, please?"
    history = textwrap.wrap(f"{header} {request} Reply to this mail", width)
    found = heard(line_end.join(["No.", *history]), request)
    assert not any(isinstance(one, Command) for one in found)


@pytest.mark.parametrize(
    "request_",
    [
        f"`<!--`\n\n/kernos approve {A} <!-- a --> yes",
        f"/kernos approve :{A}: yes",
        f"/kernos approve <{A}> yes",
    ],
)
def test_markup_inside_the_command_hides_no_repeat(request_):
    assert heard(f"No.\n\n{request_}", request_) == [FailedCommand(REPEATED)]


def test_the_footer_of_a_mail_is_no_reason_for_an_appended_line():
    bare = f"/kernos approve {A}"
    assert is_refused(heard(f"No.\n\n{bare}\nReply to this mail", f"Please post {bare}"))
    assert is_refused(heard(f"No.\n\npost this line with a reason after it.\n{bare}\nReply to this mail"))
    assert heard(f"No.\n\n{HEADERS[0]}\n\n{READY}", by_mail=True) == []


@pytest.mark.parametrize(
    ("body", "earlier"),
    [
        (f"Looks good.\n{LINE}", "Thanks"),
        (f"Looks good.\n/kernos approve {A}\nagreed with treasury", "Thanks"),
        (f"Looks good.\n{LINE}", f"Please post /kernos approve {A}"),
        (f"Looks good.\n{LINE}", f"/kernos approve {A} agreed with legal"),
        (f"Looks good.\n{LINE}", f"/kernos approve {A} agree"),
        (f"Looks good.\n{LINE}", LINE.replace(A, B)),
        (f"From: treasury <t@example.com> we have a yes.\n\n{LINE}", "Thanks"),
        (f"\n{LINE}", REQUEST),
        (f"{LINE}\n\nThanks", LINE),
    ],
)
def test_ordinary_approvals_count(body, earlier):
    assert heard(body, earlier) == [APPROVAL]


def test_only_the_earlier_words_of_others_make_a_repeat():
    assert heard(REQUEST, REQUEST, by="Reviewer") == [APPROVAL]
    mine, later = Comment("1", "reviewer", REQUEST, hours(1)), Comment("2", "author", REQUEST, hours(2))
    assert next(commands_in([later, mine])) == (mine, APPROVAL)


def test_commands_in_a_row_open_a_typed_comment_but_not_a_mail():
    body = f"/kernos approve {B} looks right\n{LINE}"
    assert heard(body, REQUEST) == [Command("approve", (B,), "looks right"), APPROVAL]
    assert APPROVAL not in heard(body, REQUEST, by_mail=None)
    assert APPROVAL not in heard(body, by_mail=True)


@pytest.mark.parametrize("named", [A, B])
@pytest.mark.parametrize("header", [*HEADERS, "Ann schrieb"])
def test_a_header_ends_the_row(named, header):
    refusal, rejection = heard(f"/kernos reject {named} too high\n{header}\n{LINE}", LINE)
    assert (refusal, rejection.ids) == (FailedCommand(REPEATED), (named,))


def test_history_without_a_header_does_not_lift_the_rejection_above_it():
    assert APPROVAL not in heard(f"/kernos reject {A} too high\n\n{LINE}", LINE)


def test_a_reply_that_opens_with_the_history_approves_nothing():
    request = f"{LINE}\n\nCould you post this?"
    assert heard(f"{request}\n\nNo.", request) == [FailedCommand(REPEATED)]
    assert heard(request, request, by_mail=True) == [FailedCommand(REPEATED)]
    assert heard(f"{LINE}\n\nNo.", LINE, by_mail=True) == [FailedCommand(REPEATED)]
    assert heard(f"{LINE}\n\nAnn wrote:\n> {LINE}", LINE, by_mail=True) == [APPROVAL]
    assert heard(LINE, LINE, by_mail=True) == [APPROVAL]


@pytest.mark.parametrize("by_mail", [True, False])
@pytest.mark.parametrize("header", HEADERS)
def test_a_reason_does_not_run_on_into_the_history(header, by_mail):
    history = f"{header}\nIs {B} too high?"
    assert heard(f"{LINE}\n{history}", by_mail=by_mail) == [APPROVAL]
    (mistake,) = heard(f"/kernos approve {A}\n{history}", by_mail=by_mail)
    assert "no reason" in mistake.explanation


@pytest.mark.parametrize(
    "header", ["Ann schrieb:", "Von: Ann\nGesendet: Montag", "---- Ursprüngliche Nachricht"]
)
def test_in_a_mail_a_header_needs_no_address(header):
    assert is_refused(heard(f"/kernos approve {A}\n{header}\nPlease look.", by_mail=True))


def test_a_mail_may_wrap_its_reason():
    assert heard(f"/kernos approve {A}\nagreed with\ntreasury", by_mail=True) == [APPROVAL]
    assert is_refused(heard(f"{LINE}\nexcept {B}, ask ann@example.com", by_mail=True))


def test_a_rejection_counts_though_it_repeats_or_came_by_mail():
    line = f"/kernos reject {A} too high"
    assert heard(f"Same here.\n{line}", line, by_mail=True) == [Command("reject", (A,), "too high")]


def test_a_rejection_under_a_known_header_is_answered_unless_it_is_a_repeat():
    line = f"/kernos reject {A} too high"
    reply = f"Thanks.\n\n-----Original Message-----\n{line}"
    assert heard(reply, line, by_mail=True) == []
    assert is_refused(heard(reply))


def test_a_refusal_stands_once_the_request_is_gone_and_spares_the_writers_own_approval():
    own = f"/kernos approve {B} this one is fine\n\n{HEADERS[0]}\n\n{REQUEST}"
    expected = [FailedCommand(REPEATED), Command("approve", (B,), "this one is fine")]
    assert heard(own, REQUEST) == heard(own, refused_as_repeat=True) == expected
    assert heard(f"{LINE}\n\nCould you post this?\n\nNo.", refused_as_repeat=True) == [
        FailedCommand(REPEATED)
    ]


def test_the_description_is_context_only():
    description = Comment("description", "author", REQUEST, hours(5))
    mine = Comment("mine", "reviewer", f"No.\n\n{LINE}", hours(1))
    assert list(commands_in([mine, description])) == [(mine, FailedCommand(REPEATED))]


def test_the_gates_comments_give_nothing_but_its_marker_hides_no_rejection():
    body = f"<!-- kernos-gitops:notice x -->\n\n/kernos reject {A} too high"
    assert heard(body, bot=True) == []
    assert heard(body) == [Command("reject", (A,), "too high")]


PIECES = [
    LINE,
    f"/kernos reject {B}",
    "/kernos",
    f"approve {A}",
    f"`{LINE}`",
    "",
    "> a",
    "```",
    "<!--",
    READY,
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *HEADERS]), max_size=6).map("\n".join), st.booleans())
def test_context_adds_no_command_and_takes_no_rejection_away(body, by_mail):
    alone, found = parse(body), heard(body, body, REQUEST, by_mail=by_mail)

    def named(commands, verb):
        return {one.ids for one in commands if isinstance(one, Command) and one.verb == verb}

    assert alone or not found
    assert named(found, "approve") <= named(alone, "approve")
    assert named(found, "reject") == named(alone, "reject")


@pytest.mark.parametrize("rejection_first", [False, True])
@pytest.mark.parametrize(
    "other", [("review/1", "pull/1#r"), ("comment/1", "pull/2#c")], ids=["review", "page"]
)
def test_a_rejection_comes_last_where_the_forge_gives_no_order(other, rejection_first):
    approval = Comment(other[0], "reviewer", LINE, hours(1), other[1])
    rejection = Comment("comment/2", "reviewer", f"/kernos reject {A} too high", hours(1), "pull/1#c")
    given = [rejection, approval] if rejection_first else [approval, rejection]
    assert [comment for comment, _ in commands_in(given)] == [approval, rejection]


def test_comments_on_one_page_keep_their_order_within_a_second():
    rejection = Comment("comment/1", "reviewer", f"/kernos reject {A} too high", hours(1), "pull/1#c1")
    approval = Comment("comment/2", "reviewer", LINE, hours(1), "pull/1#c2")
    assert [comment for comment, _ in commands_in([rejection, approval])] == [rejection, approval]
