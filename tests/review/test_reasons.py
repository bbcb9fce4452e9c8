"""A reason is words that a reader can see, and it holds no id. A rejection counts whatever its reason."""

import pytest

from kernos_gitops.review.commands import Command, FailedCommand, parse

A, B = "m4xw2hq7zk5dn3vbt6rjc2yfpa", "k3m5p7r2t4v6x2z4b6d2f4h6ja"

UNSEEN = [
    *("<!-- agreed -->", "<!-- agreed\nwith treasury -->", "<b></b>", '<a href="agreed"></a>', "<br><br>"),
    *('<a title="a > b agreed">', '<a title="agreed', "<?agreed?>", "<!AGREED>", "<![CDATA[a > agreed]]>"),
    *("<style>agreed</style>", "[](https://example.com)", '[ ](a(b)c "agreed")', "[][agreed]"),
    *("![agreed](x.png)", "&nbsp;&nbsp;&nbsp;", "&#32;&#x200b;&emsp;", "&#x3164;&#x3164;&#x3164;"),
    *("\u3164\u3164\u3164", "\u115f\u1160\uffa0", "\u2800\u2800\u2800", "\u0301\u0301\u0301"),
    *("---", "???", "\u2014\u2014\u2014", "~~~~", "\u3002\u3002\u3002", ":+1:", "?"),
    *("$\\phantom{agreed}$", "**REASON**", "`<reason>`"),
]
SHORT = ["ok", "同意", "1", "ok<!-- ay -->", "<b>ok</b>", "a\ufe0f\u034f"]


@pytest.mark.parametrize("reason", UNSEEN)
def test_an_approval_needs_words_that_show(reason):
    (mistake,) = parse(f"/kernos approve {A} {reason}")
    assert "no reason" in mistake.explanation


@pytest.mark.parametrize("verb", ["approve", "dismiss"])
@pytest.mark.parametrize("reason", SHORT)
def test_a_reason_that_is_too_short_is_told_so_with_the_minimum(verb, reason):
    (mistake,) = parse(f"/kernos {verb} {A} {reason}")
    assert "too short: it takes 3 characters" in mistake.explanation
    assert "no reason" not in mistake.explanation


@pytest.mark.parametrize(
    "reason",
    [
        *("ok!", "**ok**", "<b>agreed</b>", "[the ticket](https://example.com)", "<https://example.com/1>"),
        *("`<limit>`", "a < b", "R&amp;D", "agreed <!-- really -->", "承認済み", "ठीक", "#123", "fine :+1:"),
        *(
            "see " + "ab23" * 10,
            "laut Zahlungsverkehrsrichtlinie",
            "as per internationalization",
            "$500 or $600",
        ),
    ],
)
def test_visible_words_are_a_reason_and_are_kept_as_typed(reason):
    assert parse(f"/kernos approve {A} {reason}") == [Command("approve", (A,), reason)]


@pytest.mark.parametrize(
    "reason",
    [
        *(f"except {B}, too high", f"and {B} fine", f"fine (not `{B.upper()}`)", f"all but:{B}"),
        *(f"{B}を除く", f"except {B[:-1]}", f"except {B[:9]}\u200b{B[9:]}", f"except {B[:9]}**{B[9:]}**"),
        *(f"except <{B}>", f"fine\nexcept {B}", f"fine\n    except {B}", f"except:\n\n- {B}"),
        *(f"except\n```\n{B}\n```", f"{'fine ' * 300}except {B}", f"fine /kernos reject {B} too high"),
    ],
)
def test_an_id_in_the_reason_approves_nothing(reason):
    (mistake,) = parse(f"/kernos approve {A} {reason}")
    assert "only the ids that you approve" in mistake.explanation


@pytest.mark.parametrize("reason", [*UNSEEN, *SHORT, "", "no", f"as I said of {A}"])
def test_a_rejection_counts_whatever_its_reason(reason):
    (command,) = parse(f"/kernos reject {A} {reason}")
    assert (command.verb, command.ids) == ("reject", (A,))
    assert len(command.reason) >= 3


@pytest.mark.parametrize("rest", [f"and {B} too high", f"{B[:-1]} too high"])
def test_a_rejection_counts_for_its_ids_and_says_which_it_left_out(rest):
    command, mistake = parse(f"/kernos reject {A} {rest}")
    assert (command.verb, command.ids) == ("reject", (A,))
    assert isinstance(mistake, FailedCommand)
    assert B[:-1] in mistake.explanation
