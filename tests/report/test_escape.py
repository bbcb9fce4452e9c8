import pytest
from hypothesis import example, given, settings

from kernos_gitops.core.text import clip, printable
from kernos_gitops.report.escape import block, code, prose
from tests.report.rendered import Rendered, hostile_text


def letters(text):
    return "".join(text.replace(r"\x60", "`").split())


@pytest.mark.parametrize(
    "text",
    [
        "4 payments from 5,500 to 9,800 USD no longer need finance_admin",
        "payment.issue with 5,000 <= amount < 5,100: approval becomes allow",
        "cap raised from EUR 150.00 to EUR 200.00 (by 33%).",
        "the requester's manager is due 2026-11-02 12:00 UTC, says 経理",
    ],
)
def test_harmless_words_stand_as_they_are(text):
    assert prose(text) == text


def test_only_the_live_words_become_code():
    assert prose("ask @org/team about #12 GH-3, please") == "ask `@org/team` about `#12 GH-3`, please"


def test_invisible_characters_are_spelt_out():
    assert code("a\u202eb\n") == r"`a\u202eb\n`"


@pytest.mark.parametrize("escape", [prose, code])
@pytest.mark.parametrize(
    ("before", "structure"), [("", {"p": 1}), ("#### ", {"h4": 1}), ("- ", {"ul": 1, "li": 1})]
)
@settings(max_examples=300)
@given(text=hostile_text)
@example(text=" ".join("`" * n for n in range(1, 100)))
@example(text="2) first")
def test_text_stays_the_same_text(escape, before, structure, text):
    page = Rendered(f"{before}{escape(text)} end")
    page.assert_inert()
    assert page.structure == structure
    assert letters(page.text) == letters(printable(text) + "end")


@given(hostile_text)
def test_nothing_closes_a_block(text):
    page = Rendered(block(text) + "\nend")
    assert page.structure == {"pre": 1, "p": 1}
    assert page.outside_code.split() == ["end"]


def test_clipping_counts_what_is_spelt_out():
    assert clip("abcd", 4) == "abcd"
    assert clip("abcde", 4) == "abc…"
    assert clip("\0\0", 6) == r"\x00\…"
