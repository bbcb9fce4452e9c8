"""This module reads a guarantee's condition. It is parsed as one rule, so it can hold nothing more."""

import re
from dataclasses import dataclass

from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.rules.diagnostics import RuleSyntaxError, unexpected
from kernos_gitops.languages.rules.grammar import UnexpectedTerminal
from kernos_gitops.languages.rules.guarantees.scalars import WrittenText
from kernos_gitops.languages.rules.literals import COMMENT_PATTERN, STRING_PATTERN
from kernos_gitops.languages.rules.outcomes import Decider
from kernos_gitops.languages.rules.parser import parse_rule
from kernos_gitops.languages.rules.syntax import Rule, RulePolicy, Span

ONLY_A_CONDITION = 'write only a condition, such as action.kind == "refund" and action.amount > 1000'

_LEAD = "deny when "
_COMMENTS = re.compile(rf"{STRING_PATTERN}?|({COMMENT_PATTERN})")
_PART_OF_A_RULE = re.compile(r"(?:deny|allow|require|policy|when|approver|sla|escalate_to)\b|->")
_ON_ITS_OWN_LINE = "write `when: |`, and the condition on the lines below"


@dataclass(frozen=True)
class WhenClause:
    """This is a condition, as the only rule of a policy, which is how the rest of the language takes it."""

    policy: RulePolicy
    written: WrittenText

    @property
    def rule(self) -> Rule:
        return self.policy.rules[0]

    @property
    def decider(self) -> Decider:
        return Decider(self.policy, 0, self.rule)

    def in_its_file(self, problem: Problem) -> Problem:
        """Moves a problem from its place in ``policy`` to its place in the guarantees file."""
        before = self.policy.source.split("\n")[: (problem.line or 1) - 1]
        start = sum(len(line) + 1 for line in before) + (problem.column or 1) - 1
        return self.written.problem(_in_text((start, start + problem.width)), problem.cause, problem.hint)


def read_when(written: WrittenText) -> WhenClause:
    """Returns the condition, or raises ``InputError`` with the place of the first mistake."""
    source = _LEAD + written.text
    try:
        _refuse_joined_comments(written)
        rule = parse_rule(source)
    except UnexpectedTerminal as error:
        mistake = _unexpected(source, error, written)
    except RuleSyntaxError as error:
        mistake = error
    else:
        return WhenClause(RulePolicy("guarantee", written.file, DRAFT, (rule,), source), written)
    raise InputError(written.problem(_in_text(mistake.span), mistake.cause, mistake.hint))


def _in_text(span: Span) -> Span:
    return max(0, span[0] - len(_LEAD)), max(0, span[1] - len(_LEAD))


def _refuse_joined_comments(written: WrittenText) -> None:
    """Refuses a comment that would hide the next line, because YAML has joined the two."""
    for found in _COMMENTS.finditer(written.text):
        if found[1] and written.joins_lines(found.span()):
            cause = "YAML joins these lines into one, so this comment would hide the lines after it"
            span = len(_LEAD) + found.start(), len(_LEAD) + found.end()
            raise RuleSyntaxError(span, cause, _ON_ITS_OWN_LINE)


def _unexpected(source: str, error: UnexpectedTerminal, written: WrittenText) -> RuleSyntaxError:
    """Returns the error that a policy would get, without what it says of files and of whole rules."""
    found = unexpected(source, error.offset, error.expected - {"$END"})
    cause, hint = found.cause.replace("the end of the file", "the end of the condition"), found.hint
    if source.startswith('"', error.offset) and found.span[1] == len(source) and written.ends_at_a_comment:
        hint = f"YAML takes ` #` for the start of a comment, even here; {_ON_ITS_OWN_LINE}"
    elif "`require approval" in hint or (
        "part of a path" not in cause and _PART_OF_A_RULE.match(source, error.offset)
    ):
        hint = ONLY_A_CONDITION
    return RuleSyntaxError(found.span, cause, hint)
