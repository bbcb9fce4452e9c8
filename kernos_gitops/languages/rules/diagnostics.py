"""This module says what is wrong at a place in a policy's source, and what to write instead."""

import re
from collections.abc import Collection

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import listed, nearest, printable
from kernos_gitops.languages.rules.literals import STRING_PATTERN
from kernos_gitops.languages.rules.syntax import Span

RESERVED = {
    *("policy", "allow", "deny", "require", "approval", "when", "approver", "sla", "escalate_to"),
    *("and", "or", "not", "in", "true", "false", "null", "role", "user", "reporting_line"),
}

_TOKEN = re.compile(rf"{STRING_PATTERN}|[0-9][\w.]*|\w+|->|&&|\|\||[=!<>]=|.?", re.DOTALL)
_STRING_START = re.compile(r'"(?:[^"\\\n]|\\["\\nt])*+')
_QUOTES = 'strings take straight double quotes: "text"'
_NUMBERS = "write a number as 5000 or 0.5: no exponent, separator, unit or currency sign"
_HINTS = {
    "=": "compare with `==`",
    "&&": "write `and`",
    "||": "write `or`",
    "!": "write `not`",
    "*": "the only arithmetic is `+` and `-`",
    "/": "comments start with `#`, and the only arithmetic is `+` and `-`",
    ";": "rules need no separator",
    "$": _NUMBERS,
    "\x00": "save the file as UTF-8",
    "->": "only a `require approval` rule goes on with `->`, once",
    "policy": "the header comes once, before the first rule",
    "not": "write `not (x in list)`",
    "→": "write `->`",
    "≥": "write `>=`",
    "≤": "write `<=`",
    "≠": "write `!=`",
    **dict.fromkeys("\u2013\u2014\u2212", "write a plain `-`"),
    **dict.fromkeys("'`\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb", _QUOTES),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), "comparisons do not chain: join two with `and`"),
}
_EXPECTED = {
    "_WHEN": "`when`",
    "_APPROVAL": "`approval`",
    "_APPROVER": "`approver:`",
    "_COLON": "`:`",
    "_POLICY": '`policy "name"`',
    "SLA": "`sla:`",
    "ESCALATE_TO": "`escalate_to:`",
    "DURATION": "a duration",
    "USER": '`role("name")`, `user("id")`',
    "REPORTING_LINE": "`reporting_line`",
    "NAME": "a field",
    "STRING": "a string",
    "OPEN": "`(`",
    "CLOSE": "`)`",
    "CLOSE_LIST": "`]`",
}
_RULE_FORM = "a rule is `deny when ...`, `allow when ...` or `require approval when ...`"
_TERMS_FORM = 'write `-> approver: role("name"), sla: 4h, escalate_to: reporting_line`'
_TEAM_BEFORE_BRACKET = re.compile(r"(?<![\w.])team\s*\Z")
_WHERE_TEAMS_BELONG = (
    "a team belongs in the settings' `review.approver`, which says who approves a change to a policy; "
    'a rule asks role("name") or user("id")'
)


class RuleSyntaxError(Exception):
    """This is a syntax error, whose span counts from the start of the piece of source that was read."""

    def __init__(self, span: Span, cause: str, hint: str) -> None:
        super().__init__(span, cause, hint)
        self.span, self.cause, self.hint = span, cause, hint


def problem_at(source: str, file: str, span: Span, cause: str, hint: str | None = None) -> Problem:
    start = source.rfind("\n", 0, span[0]) + 1
    excerpt = source[start:].partition("\n")[0]
    line = source.count("\n", 0, start) + 1
    return Problem(cause, file, line, span[0] - start + 1, hint, excerpt, span[1] - span[0])


def reserved_segment(span: Span, word: str) -> RuleSyntaxError:
    cause = f"`{word}` is reserved and cannot be part of a path"
    return RuleSyntaxError(span, cause, "no rule can read a field of this name")


def team_in_a_rule(span: Span) -> RuleSyntaxError:
    cause = "a rule cannot name a team, since the kernel knows only roles and users"
    return RuleSyntaxError(span, cause, _WHERE_TEAMS_BELONG)


def unexpected(source: str, offset: int, expected: Collection[str]) -> RuleSyntaxError:
    """Returns the error for a token at ``offset`` that is none of the ``expected`` terminals."""
    token = _TOKEN.match(source, offset)
    assert token is not None
    found, span = token[0], token.span()
    if found.startswith('"') and (broken := _broken_string(source, offset)):
        return broken
    if found in RESERVED and source[:offset].rstrip().endswith(".") and "NAME" in expected:
        return reserved_segment(span, found)
    if found == "(" and (team := _TEAM_BEFORE_BRACKET.search(source, max(0, offset - 100), offset)):
        return team_in_a_rule((team.start(), team.start() + len("team")))
    shown = f"`{printable(found[:40])}`" if found else "the end of the file"
    cause = f"expected {_wanted(expected)}, found {shown}"
    return RuleSyntaxError(span, cause, _hint(source, span, expected))


def _broken_string(source: str, offset: int) -> RuleSyntaxError | None:
    sound = _STRING_START.match(source, offset)
    assert sound is not None
    end = sound.end()
    if source.startswith("\\", end):
        hint = 'the escapes are \\" \\\\ \\n and \\t'
        return RuleSyntaxError((end, end + 2), "unknown escape in a string", hint)
    if not source.startswith('"', end):
        hint = 'end it with a straight " on the same line'
        return RuleSyntaxError((offset, end), "this string is not closed", hint)
    return None


def _wanted(expected: Collection[str]) -> str:
    if "NUMBER" in expected:
        return "a value"
    words = ["an operator"] if "_AND" in expected else []
    words += [text for name, text in _EXPECTED.items() if name in expected and not (words and name == "OPEN")]
    return listed(words + ["a rule"] * ("$END" in expected), "or")


def _hint(source: str, span: Span, expected: Collection[str]) -> str:
    found = source[span[0] : span[1]]
    if "DURATION" in expected:
        return "a duration is one number joined to s, m, h or d, as in 90m"
    if found[:1].isdigit() or (found in (",", ".") and source[span[1] : span[1] + 1].isdigit()):
        return _NUMBERS
    if "NUMBER" in expected and found == "]":
        return "a list takes no trailing comma"
    if "NUMBER" in expected and (not found or found in RESERVED or found[0] in "=<>),"):
        return 'a value is a field, a number, a "string", true, false, null or a [list]'
    if found == "[" and "USER" in expected:
        return "a rule asks one role or user; a list, or a team, belongs in the settings' `review.approver`"
    if found in _HINTS:
        return _HINTS[found]
    if found not in RESERVED and (meant := nearest(found.lower(), RESERVED)):
        return f"did you mean `{meant}`?"
    if {"_APPROVER", "_COLON", "SLA", "USER"} & set(expected) or found in ("approver", "sla", "escalate_to"):
        return _TERMS_FORM
    if "STRING" in expected:
        return _QUOTES
    return "close the bracket" if {"CLOSE", "CLOSE_LIST"} & set(expected) else _RULE_FORM
