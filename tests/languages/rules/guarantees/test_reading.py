"""Reading a guarantee of rule policies: what it may say, and where a mistake is reported."""

import subprocess
import sys

import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.rules.advice import RULE_ADVISOR
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.languages.rules.guarantees.claims import claim, read
from tests.support.repos import ROOT

LAYOUTS = {
    "plain": 'when: action.kind == "é#😀" and HERE',
    "plain, on several lines": 'when: action.kind == "a"\n\n   and x\n   and HERE  # a note',
    "plain, below its key": "when:   # a note\n  x and\n  HERE",
    "single quotes": "when: 'x == \"it''s\"\n  and HERE'",
    "double quotes": 'when: "x == \\"\\u00e9\\x20\\\\\\\\\\"\\tand\\n\\\n  y\\ and HERE"',
    "folded": 'when: >-  # a note\n  x == "a"\n  and y\n\n  and HERE\n',
    "literal": 'when: |2\n    x == "a #1"  # a note\n  and HERE\n',
    "anchored": "when: &large\n  |\n  x and\n  HERE",
}


def problems(text):
    with pytest.raises(InputError) as raised:
        read(text)
    return raised.value.problems


def underlined(text, problem):
    line = text.removeprefix("\ufeff").splitlines()[problem.line - 1]
    assert problem.excerpt == line
    assert problem.file == "p.guarantees.yml"
    return line[problem.column - 1 :][: problem.width]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["LF", "CRLF"])
def test_a_mistake_and_a_finding_are_underlined_in_the_file(layout, start, line_end):
    def written(test):
        return start + f"never: allow\n{layout}\n".replace("HERE", test).replace("\n", line_end)

    (problem,) = problems(text := written("z && 5"))
    assert (underlined(text, problem), problem.hint) == ("&&", "write `and`")
    findings = list(RULE_GUARANTOR.lint(read(text := written("action.amuont > 5")), CorpusSurvey()))
    assert underlined(text, findings[-1].problem) == "action.amuont"
    assert findings[-1].problem.hint == "did you mean `action.amount`?"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("when: action.amount >\nnever: allow", (1, 22), "found the end of the condition"),
        ('when: x == "order #5"\nnever: allow', (1, 12), "YAML takes ` #` for the start of a comment"),
        ("when: >\n  x # large\n  and y\nnever: allow", (2, 5), "would hide the lines after it"),
        ("when: 'x # large\n  and y'\nnever: allow", (1, 10), "would hide the lines after it"),
        ('when: "x # a\\r and y"\nnever: allow', (1, 10), "lone carriage return"),
        ("when: |\n  x\n  allow when true\nnever: allow", (3, 3), "write only a condition"),
        ('when: x policy "other"\nnever: allow', (1, 9), "write only a condition"),
        ("when: deny when x\nnever: allow", (1, 7), "write only a condition"),
        ("when: 'x -> approver: y'\nnever: allow", (1, 10), "write only a condition"),
        ("when: x y\nnever: allow", (1, 9), "expected an operator, found `y`"),
        ("when: x.user == 1\nnever: allow", (1, 9), "no rule can read a field of this name"),
        (f"when: {'(' * 500}x\nnever: allow", None, "nested deeper"),
        ("name: &bad x y\nwhen: *bad\nnever: allow", (2, 7), "found `y`"),
        ("when: &a \xa0x y\nnever: allow", (1, 13), "found `y`"),
        ("when: |\n  # nothing\nnever: allow", (2, 12), "expected a value"),
        ("when:\nnever: allow", (1, 6), "`when` is empty"),
        ("when: [x, y]\nnever: allow", (1, 7), "not a list"),
        ("when: 5\nnever: allow", (1, 7), "takes a condition"),
        ("never: allow", (1, 1), "has no `when`"),
        ("when: x", (1, 1), "has no `never`, `always` or `approver`"),
        ("when: x\nnever: allow\nalways: deny", (3, 1), "not both"),
        ("when: x\nalways: approval", (2, 9), "did you mean `approval_required`?"),
        ("when: x\nalways: Require approval", (2, 9), "did you mean `approval_required`?"),
        ("when: x\nnever: allowed", (2, 8), "did you mean `allow`?"),
        ("when: x\nnever: [allow, deny]", (2, 8), "expected one decision"),
        ("when: x\nnever:", (2, 7), "expected one decision"),
        ('when: x\nalways: deny\napprover: role("a")', (3, 1), "`always: deny` rules out every approval"),
        ('when: x\nnever: approval_required\napprover: role("a")', (3, 1), "rules out every approval"),
        ('when: x\napprover: team("acme/treasury")', (2, 11), "belongs under `review`"),
        ("when: x\napprover: finance", (2, 11), "`finance` is not a role or a user"),
        ("when: x\napprover: 'role(\"a\"), sla: 4h'", (2, 11), "is not a role or a user"),
        ('when: x\napprover:\n  - role("a")', (3, 3), "takes one role or user"),
    ],
)
def test_a_mistake_gets_its_place_and_its_cause(text, place, words):
    (problem,) = problems(text)
    assert words in str(problem)
    assert place in (None, (problem.line, problem.column))


def test_every_mistake_of_a_guarantee_is_reported_at_once():
    assert [problem.line for problem in problems("approver: x\nnever: ok\nwhen: x y")] == [1, 2, 3]


def test_a_comment_that_hides_nothing_is_allowed():
    assert read("when: >\n  x\n  and y # both\nnever: allow").words == "never allow when x and y"


def test_layout_and_order_are_no_change_and_all_else_is():
    when, reordered = 'k in ["a", "b"] and n > 5', '5.0 < n and\n (k == "b" or k == "a")'
    assert claim(when, never="allow").canonical == claim(reordered, never="allow").canonical
    demands = [{"never": "allow"}, {"always": "allow"}, {"never": "deny"}, {"approver": 'role("a")'}]
    demands += [{"approver": 'user("a")'}, {"never": "allow", "approver": 'role("a")'}]
    claims = [claim(text, **demand) for text in (when, when.replace(">", ">=")) for demand in demands]
    assert len({each.canonical for each in claims}) == len({each.words for each in claims}) == 12


def test_a_claim_is_told_on_one_line():
    told = claim('x == "a\u202e"\n and y', always="approval_required", approver='role( "cfo" )').words
    assert told == 'always approval_required, and approval only by role("cfo") when x == "a\\u202e" and y'


def test_the_corpus_is_surveyed_for_what_a_claim_reads():
    text = 'never: allow\nwhen: action.kind == "refnud" and action.nights > "3"'
    misspelt, survey = read(text), CorpusSurvey()
    row = b'{"action": {"kind": "refund", "nights": 2}}'
    RULE_ADVISOR.surveyor(RULE_GUARANTOR.as_policies([misspelt]), survey)([row])
    found = {each.code: underlined(text, each.problem) for each in RULE_GUARANTOR.lint(misspelt, survey)}
    assert found == {"misspelt-value": '"refnud"', "type-mismatch": 'action.nights > "3"'}


def test_reading_loads_neither_the_solver_nor_the_advice():
    program = """
import sys
from kernos_gitops.core.documents import Source, read_yaml
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
text = "when: x > 1\\nnever: allow"
assert RULE_GUARANTOR.read(read_yaml(text, "f"), Source(text, "f")).canonical
assert not {"z3", "kernos_gitops.languages.rules.advice"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
