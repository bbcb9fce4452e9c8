"""Commands as people type them, and text that only looks like one."""

import re

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernos_gitops.review.commands import Command, FailedCommand, parse
from kernos_gitops.review.grammar import LONGEST_REASON

A, B = "eerynsfntsz7dm6tlqngobntqu", "k3m5p7r2t4v6x2z4b6d2f4h6ja"
LINE = f"/kernos approve {A} agreed with treasury"
APPROVAL = Command("approve", (A,), "agreed with treasury")


@pytest.mark.parametrize(
    "body",
    [
        LINE,
        f"\ufeff{LINE}\r\n",
        f"   {LINE}   ",
        f"/Kernos Approve {A.upper()} agreed with treasury",
        f"/ kernos approve {A} agreed with treasury",
        LINE.replace(" ", "\u00a0"),
        LINE.replace(" ", "\t"),
        LINE.replace(A, f"\u201c{A}\u201d"),
        LINE.replace(A, f"`{A}`:"),
        LINE.replace(A, f"\u200e{A[:9]}\u200b{A[9:]}"),
        LINE.replace(A, f"{A} {A}"),
        f"Looks right, see `limit`.\n{LINE}",
        f"/kernos approve {A} \nagreed with\r\ntreasury\n\nThanks",
        f"> the report\n\n{LINE}",
        f"```\ncode\n```\n{LINE}",
        f"<!-- note -->\n{LINE}",
        f"- I ran:\n  ```\n  diff\n  ```\n\n{LINE}",
        f"Only a <limit that isn't high.\n\n{LINE}",
        f"`<!--` opens a comment\n\n{LINE}",
        f"{LINE}\nSent from my phone",
        f"{LINE}\n-- \nReviewer",
        f"{LINE}\nOn 2 Mar 2026, at 09:00, bot wrote:\n> /kernos approve {B} the old one",
        f"On 2 Mar 2026, at 09:00, bot wrote:\n\n> the report\n\n{LINE}",
        f"{LINE}\n\n-----Original Message-----\n/kernos recheck",
    ],
)
def test_a_command_survives_phones_and_mail(body):
    assert parse(body) == [APPROVAL]


def test_several_ids_and_several_commands():
    body = f"/kernos approve {A},{B} fine\n/kernos reject {B}\n{A} too high\n/kernos recheck please"
    expected = [Command("approve", (A, B), "fine"), Command("reject", (B, A), "too high"), Command("recheck")]
    assert parse(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        f"> {LINE}",
        f"- > {LINE}",
        f"<!--\n\n{LINE}\n-->",
        f"<blockquote><blockquote></blockquote>\n\n{LINE}\n</blockquote>",
        "/usr/bin/kernos approve",
        "/deploy approve now",
    ],
)
def test_quoted_hidden_and_foreign_text_is_no_command(body):
    assert parse(body) == []


@pytest.mark.parametrize(
    "body",
    [
        f"~~~\n```\n{LINE}",
        f"````\n```\n{LINE}\n````",
        f"- ```\n  {LINE}\n  ```",
        f"<pre>\n\n{LINE}\n</pre>",
        f"<!--\n-->{'](' * 3000})\n\n{LINE}",
    ],
    ids=range(5),
)
def test_an_approval_in_code_or_below_too_much_markup_is_answered(body):
    assert [type(found) for found in parse(body)] == [FailedCommand]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        (f"/kernos aprove {A} fine", "Did you mean approve?"),
        (f"/kernso approve {A} fine", "Did you mean /kernos"),
        ("/kernos", "approve, reject, dismiss and recheck"),
        ("/kernos approve", "names no id"),
        ("/kernos approve all looks good", "no approve all"),
        (f"/kernos approve {A[:12]} fine", "never shortened"),
        (f"/kernos approve {A} {B[:-1]}", "never shortened"),
        (f"/kernos approve {A}", "no reason"),
        (f"/kernos approve {A} ok", "too short"),
        (f"/kernos approve {A} ...", "no reason"),
        (f'/kernos approve {A} "" \u200b\u200b\u200b', "no reason"),
        (f"/kernos approve {A} REASON", "no reason"),
        (f"/kernos approve {A}\n\nSent from my phone", "no reason"),
        (f"> the report\n{LINE}", "part of the quote"),
        (f"    ```\n<code>\n    ```\n{LINE}", "code block above"),
        (f"- ```\n~~~\n  ```\n{LINE}", "code block above"),
        (f"<!X\n{LINE}\n>", "HTML tag"),
        (f'<div title="\n>\n\n{LINE}\n">', "HTML tag"),
        (f"Someone wrote `\n{LINE}\n`", "backtick"),
    ],
)
def test_a_mistake_says_what_to_do(body, advice):
    (mistake,) = parse(body)
    assert isinstance(mistake, FailedCommand)
    assert advice in mistake.explanation


def test_a_long_reason_is_cut():
    (command,) = parse(f"{LINE} {'and more ' * 5000}")
    assert len(command.reason) == LONGEST_REASON


PIECES = [
    *("", "", "text", "> quote", ">", "- item", "1. item", "# title", "---", "    code", "| a | b |"),
    *("```", "````", "~~~", "```text", " ```", "  ```", "    ```", "- ```", "> ```", "``` `", "\t```"),
    *(
        "`",
        "a `b",
        "`a` ``",
        "\\`",
        "<!--",
        "-->",
        "<!-- a -->",
        "`<!--`",
        "<pre>",
        "</pre>",
        "<div>",
        "</div>",
    ),
    *("<code>", "</code>", "<blockquote>", "</blockquote>", '<a title="', '">', '[a](b "', '")', "<?", "?>"),
    *('[a]: b "', '"', "![", "](b)", "<!X", "\u00a0", "\u00a0```"),
    *("<div", "</div", "> <!--", "> <code>", "\\<code>", "`<code>`", "<![CDATA[", "]]>", "  text", "  ~~~"),
]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=6),
    st.integers(0, 4),
    st.lists(st.sampled_from(PIECES), max_size=2),
)
def test_a_command_that_counts_is_shown_by_github_as_its_writers_words(before, indent, after):
    body = "\n".join([*before, " " * indent + LINE, *after])
    if any(isinstance(found, Command) for found in parse(body)):
        html = cmarkgfm.github_flavored_markdown_to_html(body, cmarkgfm.Options.CMARK_OPT_UNSAFE)
        ahead, found, _ = re.sub(r"<!--.*?(-->|\Z)|<[^>]*/kernos[^>]*>", "", html, flags=re.S).partition(
            "/kernos"
        )
        assert found, html
        for tag in ("code", "pre", "blockquote"):
            assert not re.search(rf"<{tag}[ >](?!.*</{tag}>)", ahead, re.S), html


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, LINE, "/kernos", A, "\n", "\r"]) | st.text(max_size=5)))
def test_any_text_gives_whole_commands_or_mistakes(parts):
    for found in parse(" ".join(parts)):
        assert (
            isinstance(found, FailedCommand)
            or found.verb == "recheck"
            or (found.ids and len(found.reason) >= 3)
        )


def test_three_characters_are_a_reason_even_if_one_is_punctuation():
    assert parse(f"/kernos approve {A} ok!") == [Command("approve", (A,), "ok!")]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*PIECES, "Von: a <a@b.c>", "From: a <a@b.c>"]), max_size=6), st.integers(0, 4)
)
def test_a_rejection_outside_html_comments_and_quotes_is_never_met_with_silence(before, indent):
    body = "\n".join([*before, " " * indent + f"/kernos reject {A} too high"])
    assert parse(body) or "<!--" in body or "<blockquote>" in body
