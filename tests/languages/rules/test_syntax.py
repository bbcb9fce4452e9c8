"""The parser names a policy, ignores its layout, and explains what it refuses."""

import random

import pytest

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.rules import reference, syntax
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.languages.rules.parser import name_of, parse


def problem(source):
    with pytest.raises(InputError) as caught:
        parse(source, "p.policy")
    [found] = caught.value.problems
    return found


def test_an_error_shows_its_place_the_line_and_a_hint():
    assert str(problem('allow when true\n\ndeny when action.kind = "pay"\n')) == (
        "p.policy:3:23: expected an operator or a rule, found `=`\n"
        '  deny when action.kind = "pay"\n'
        "                        ^\n"
        "  hint: compare with `==`"
    )


@pytest.mark.parametrize(
    ("source", "underlined", "hint"),
    [
        ("deny when a && b", "&&", "write `and`"),
        ("deny when a > 5,000", ",", "no exponent, separator"),
        ("deny when a > 1e3", "1e3", "no exponent"),
        ("deny when a > $5", "$", "currency sign"),
        ("deny when a == 'x'", "'", "straight double quotes"),
        ("deny when a == \u201cx\u201d", "\u201c", "straight double quotes"),
        ('deny when a == "x', '"x', "end it with"),
        ('deny when a == "x\\q"', "\\q", "the escapes are"),
        ("deny when 1 < a < 2", "<", "do not chain"),
        ("deny when a in [1, ]", "]", "trailing comma"),
        ("deny when a not in [1]", "not", "not (x in list)"),
        ("deny whne a", "whne", "did you mean `when`"),
        ("Deny when a", "Deny", "did you mean `deny`"),
        ('deny when action.touches_paths("a")', "action.touches_paths", "`action.touches_path`"),
        ("deny when action.user == 1", "user", "no rule can read"),
        ("deny when action.role == 1", "role", "no rule can read"),
        ('deny when a -> approver: role("x")', "->", "only a `require approval`"),
        ('require approval when a -> approver: role("x"), sla: 4', "4", "joined to s, m, h or d"),
        ('require approval when a -> approver: role("x"), sla: 4h, sla: 2h', "sla", "keep one"),
        ('deny when a\npolicy "late"', "policy", "before the first rule"),
        ("deny when a > 1" + "0" * 309, "1" + "0" * 309, "64-bit"),
        ("# note\rdeny when a", "# note\r", "LF or CRLF"),
    ],
)
def test_a_usual_mistake_is_underlined_and_explained(source, underlined, hint):
    found = problem(source)
    assert found.excerpt[found.column - 1 :][: found.width] == underlined
    assert hint in found.hint


@pytest.mark.parametrize(
    "source",
    [
        "require  approval\r\n\twhen (a >= 5000.0) and (b)  # deny when true\r\n",
        "require approval when a\u00a0>=\u2003 05000 and b -> approver: run.requested_by.manager",
        "require approval when((a>=5000 and b))->approver:run.requested_by.manager,"
        "escalate_to:reporting_line,sla:1d",
    ],
)
def test_layout_comments_and_stated_defaults_leave_the_canonical_form_alone(source):
    assert parse(source, "p.policy").canonical == (
        "require approval when a >= 5000 and b "
        "-> approver: run.requested_by.manager, sla: 86400s, escalate_to: reporting_line"
    )


@pytest.mark.parametrize(
    ("source", "file", "name"),
    [
        ('# policy "no"\npolicy "yes"', "policies/a.policy", "yes"),
        ("deny when true", "policies/team/a.b.POLICY", "a.b"),
        ('policy "yes" deny when (', "a.policy", "yes"),
    ],
)
def test_the_name_is_the_header_or_else_the_stem(source, file, name):
    assert name_of(source, file) == name


def test_a_list_of_plain_strings_is_read_as_it_is_item_by_item():
    """A comment after the bracket makes the parser take the slow way, and here moves nothing."""

    def reading(source):
        try:
            [rule] = parse(source, "p.policy").rules
        except InputError as error:
            return [(each.line, each.column, each.cause, each.hint) for each in error.problems]
        return rule.canonical, [(type(node), node.span) for node in syntax.walk(rule.condition)]

    rng, sound = random.Random(1), 0
    strings = ['"a"', '""', '"deny, ]"', '"# é\t"'] * 4 + ['"\\""', '"\\q"', '"', "1", ""]
    for _ in range(1000):
        commas = [",", ", ", " ,\r\n\t"] * 4 + [" ", ",,", ",\u2003", ",\x1c"]
        inside = rng.choice(commas).join(rng.choices(strings, k=rng.randint(1, 4)))
        before = rng.choice(["a in", "a in", "a ==", "not", "a", "a.", "run.remit.grants("])
        after = rng.choice(["]", "]", " ] and b", "])", "", '] "a"'])
        quick, slow = (reading(f"deny when {before} [{gap}\n{inside}{after}") for gap in " #")
        assert quick == slow, (before, inside, after)
        sound += type(quick) is tuple
    assert 50 < sound < 950


def test_the_documented_role_field_is_read():
    policy = parse('deny when run.requested_by.role == "clerk"', "p.policy")
    assert reference.decide([policy], {"run": {"requested_by": {"role": "clerk"}}}).decision.effect == "deny"


@pytest.mark.parametrize(
    ("opening", "closing"), [("(", ")"), ("[", "]"), ("not ", ""), ("-", ""), ("(a or b and 0 < 1 + ", ")")]
)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(opening, closing):
    def nested(depth):
        return f"deny when {opening * depth}a{closing * depth}"

    policies = [parse(nested(limits.NESTING), "p.policy")]
    [found], _ = RULES.decider(policies)([b'{"a": 1}'])
    assert RULES.case_decider(policies)(b'{"a": 1}') == found
    assert found.decision.effect == "deny"
    assert "limit of 64" in problem(nested(limits.NESTING + 1)).cause
