import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernos_gitops.report.word_diff import abridged, compared

VENDORS = [f"v{n}" for n in range(500)]


def changed(pieces):
    return [piece.text for piece in pieces if piece.changed]


@pytest.mark.parametrize(
    ("before", "after", "removed", "added"),
    [
        ("deny when a > 500", "deny when a > 1000", ["500"], ["1000"]),
        ("deny when a > 5", "deny when a >= 5", [">"], [">="]),
        ("deny when a", 'deny when a and b != "gold"', [], ['and b != "gold"']),
        ('a in ["x"]', 'a in ["x", "y"]', [], ['"y"']),
        ('a in ["x", "y", "z"]', 'a in ["z", "w", "x"]', ['"y"'], ['"w"']),
        (
            'a in ["x", "y"] or b in ["p", "q"]',
            'a in ["y", "q"] or b in ["p", "x"]',
            ['"x"', '"q"'],
            ['"q"', '"x"'],
        ),
        ("at most EUR 1,500.00", "at most EUR 1,600.00", ["1,500.00"], ["1,600.00"]),
        ("a in [100,200,300]", "a in [100,200,400]", ["300"], ["400"]),
        ('is "a", "b" or "c"', 'is "b", "c" or "d"', ['"a"'], ['"d"']),
        ("a in [1,2,3]", "a in [1,2,4]", ["3"], ["4"]),
    ],
)
def test_only_the_words_that_differ_are_marked(before, after, removed, added):
    assert list(map(changed, compared(before, after))) == [removed, added]


def test_a_long_list_keeps_every_value_that_changes_and_counts_the_rest():
    later = [*VENDORS[:100], *VENDORS[101:400], "vNEW", *VENDORS[400:]]
    was, now = map(abridged, compared(*(f"a in {json.dumps(each)}" for each in (VENDORS, later))))
    assert was == 'a in ["v0", "v1", "v2", … 97 more, "v100", "v101", "v102", "v103", … 396 more]'
    assert now == 'a in ["v0", "v1", "v2", … 396 more, "vNEW", "v400", "v401", "v402", … 97 more]'


TEXTS = st.lists(st.sampled_from(['"a"', '"b, c"', "1", ", ", " ", "[", "]", '"', "\\", "x.y", "支"])).map(
    "".join
)


@given(TEXTS, TEXTS)
def test_the_pieces_are_the_whole_text(before, after):
    assert ["".join(piece.text for piece in side) for side in compared(before, after)] == [before, after]
