"""YAML and JSON are read as they were typed, or refused with a place."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernos_gitops.core.documents import Node, read_json, read_yaml
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.integers import from_digits, to_digits
from kernos_gitops.core.limits import NESTING

both = pytest.mark.parametrize("read", [read_yaml, read_json])


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(value) for key, value in node.value.items()}
    return [plain(item) for item in node.value] if isinstance(node.value, list) else node.value


def refusal(read, source):
    with pytest.raises(InputError) as raised:
        read(source, "f")
    (problem,) = raised.value.problems
    return problem


@pytest.mark.parametrize(
    "text",
    [
        "2026-11-01",
        "2026-11-01T10:00:00Z",
        "NO",
        "on",
        "yes",
        "y",
        "4:30",
        "08:30",
        "1.2.3",
        "e3",
        "=",
        "007a",
    ],
)
def test_what_yaml_1_1_would_convert_stays_a_string(text):
    assert plain(read_yaml(f"a: {text}\nb: {{c: {text}}}", "f")) == {"a": text, "b": {"c": text}}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0", 0),
        ("-12", -12),
        ("true", True),
        ("False", False),
        ("~", None),
        ("", None),
        ("'007'", "007"),
        ('"true"', "true"),
    ],
)
def test_scalars(text, value):
    found = plain(read_yaml(f"a: {text}", "f"))["a"]
    assert (type(found), found) == (type(value), value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "leading zero") for text in ("0755", "09", "00", "-01")),
        *(
            (text, "is a float")
            for text in ("1.10", "15000.0", "1.", ".5", "1e3", "1E-3", ".inf", "-.INF", ".NaN")
        ),
        *((text, "not a plain decimal") for text in ("1_000", "0x10", "0o7", "0b1", "+351", "-0")),
        *((text, "tag") for text in ("!!str 7", "!!python/name:os.getcwd ''", "!x [1]", "! 7")),
        ("{b: 1, 'b': 2}", "is repeated"),
        ("{[1]: 2}", "a key must be plain text"),
        ("*nothing", "names no anchor"),
        ("&loop [*loop]", "names no anchor"),
        ("{<<: 1}", "takes a mapping"),
        ('"a\x85b"', "U+0085"),
        ("a\x00", "U+0000"),
        ("b: c", "not valid YAML"),
    ],
)
def test_yaml_refusals_name_the_line(text, cause):
    problem = refusal(read_yaml, f"# a comment\r\na: {text}\r\n")
    assert cause in problem.cause
    assert problem.line == 2


def test_keys_stay_as_typed():
    assert list(read_yaml("007: a\ntrue: b\n1.10: c\n'<<': d", "f").value) == ["007", "true", "1.10", "<<"]


def test_a_tab_is_named():
    assert refusal(read_yaml, "a:\n\tb: 1").cause == "not valid YAML: the line is indented with a tab"


@pytest.mark.parametrize("source", ["a:\xa01\nb: 2", "\xa0\xa0x\nb: 2", "-\u202fx\nb: 2"])
def test_a_no_break_space_is_named_though_the_error_comes_later(source):
    assert refusal(read_yaml, source).hint == "line 1 holds a no-break space; use plain spaces"


@both
def test_a_markdown_fence_is_named(read):
    assert "backticks" in refusal(read, "```\n[]\n```\n").hint


def test_an_anchor_on_a_key_replaces_an_earlier_one():
    assert plain(read_yaml("a: &x 1\n&x b: 2\nc: *x", "f"))["c"] == "b"


def test_one_document_a_file():
    assert plain(read_yaml("---\na: 1\n---\n", "f")) == {"a": 1}
    assert refusal(read_yaml, "a: 1\n---\na: 2\n").line == 2


def test_anchors_and_merge_keys():
    source = "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}\nd: *b"
    found = plain(read_yaml(source, "f"))
    assert (found["c"], found["d"]) == ({"x": 1, "y": 3, "z": 2}, {"x": 2, "z": 2})


def test_an_alias_bomb_is_refused():
    levels = [f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]" for n in range(1, 40)]
    assert "aliases expand" in refusal(read_yaml, "\n".join(["a0: &a0 []", *levels])).cause


def test_aliases_count_towards_nesting():
    def chain(length):
        return "\n".join(["- &a0 x", *(f"- &a{n + 1} [*a{n}]" for n in range(length))])

    assert len(read_yaml(chain(NESTING - 1), "f").value) == NESTING
    assert "nested deeper" in refusal(read_yaml, chain(NESTING)).cause


@both
def test_nesting(read):
    assert read("[" * NESTING + "]" * NESTING, "f").value
    for depth in (NESTING + 1, 500_000):
        assert "nested deeper than the limit of 64" in refusal(read, "[" * depth + "]" * depth).cause


@both
@pytest.mark.parametrize("source", ["", " \n", "\ufeff"])
def test_an_empty_document_is_null(read, source):
    assert read(source, "f") == Node(None, 1, 1)


@both
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_positions_count_characters(read, end):
    root = read(f'\ufeff{{{end} "é😀":  [1,{end}  "x"]}}', "f")
    assert root == Node({"é😀": Node([Node(1, 2, 10), Node("x", 3, 3)], 2, 9, 2, 2)}, 1, 1)


@both
def test_problems_can_be_collected(read):
    problems = []
    assert plain(read('{"a": 1.5, "a": 2}', "f", problems)) == {"a": "1.5"}
    assert [problem.column for problem in problems] == [7, 12]


@both
def test_a_flood_of_errors_is_cut_short(read):
    with pytest.raises(InputError, match="after 100 errors"):
        read(json.dumps([0.5] * 1000), "f")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.0", "is a float"),
        ("1e3", "is a float"),
        ("01", "leading zero"),
        ("NaN", "expected a value, found `NaN`"),
        ("'a'", "expected a value"),
        ("[1,]", "a comma before `]`"),
        ("[1 2]", "expected `,` or `]`"),
        ('{"a" 1}', "expected `:`"),
        ("{a: 1}", "a key in double quotes"),
        ('{"a": 1, "\\u0061": 2}', "is repeated"),
        ('"a\n"', "does not end on its line"),
        ('"\\x"', "invalid \\escape"),
        ('"\\ud800"', "surrogate"),
        ("[", "found the end of the file"),
        ("1 // one", "expected the end of the file"),
    ],
)
def test_json_refusals_name_the_line(text, cause):
    problem = refusal(read_json, f"\n{text}")
    assert cause in problem.cause
    assert problem.line == 2


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=10,
    ),
    st.sampled_from([None, 2, "\t"]),
)
def test_json_is_read_as_the_standard_library_reads_it(value, indent):
    assert json.dumps(plain(read_json(json.dumps(value, indent=indent), "f"))) == json.dumps(value)


@both
@given(st.text("ab01 \t\n:,-[]{}\"'#&*!|>?%<.\\"))
def test_any_text_is_read_or_refused(read, source):
    try:
        place = read(source, "f")
    except InputError as error:
        place = error.problems[0]
    assert 1 <= place.line <= source.count("\n") + 2


@pytest.mark.parametrize(
    "digits", ["0", "-7", "9" * 601, "-1" + "0" * 4400 + "123", "1234567890" * 900], ids=len
)
def test_integers_of_any_size(digits):
    assert from_digits(digits) == int(Decimal(digits))
    assert to_digits(from_digits(digits)) == digits
