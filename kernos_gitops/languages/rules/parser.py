"""This module parses source text into a ``RulePolicy``, one rule at a time."""

import re
from functools import lru_cache
from itertools import pairwise

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import stem_of
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.rules import canonical
from kernos_gitops.languages.rules.diagnostics import RuleSyntaxError, problem_at, unexpected
from kernos_gitops.languages.rules.grammar import UnexpectedTerminal, read
from kernos_gitops.languages.rules.literals import COMMENT_PATTERN, STRING_PATTERN, read_string
from kernos_gitops.languages.rules.syntax import Effect, Expr, Rule, RulePolicy, Terms

SUFFIXES = (".policy",)

_GAP = rf"(?:\s|{COMMENT_PATTERN})*+"
_HEADER = re.compile(rf"{_GAP}policy{_GAP}({STRING_PATTERN})")
# An unclosed string runs to the end of its line here, which keeps these scans linear.
_INERT = rf"{STRING_PATTERN}?|{COMMENT_PATTERN}"
_RULE_START = re.compile(rf"(?:(?:{_INERT})[, ]*+)++|\b(deny|allow|require)\b")
_NESTERS = re.compile(rf"{COMMENT_PATTERN}|({STRING_PATTERN}?|\w+|\S)")
_LINE_IN_COMMENT = re.compile(rf"{STRING_PATTERN}?|#[^\n\r]*+(\r(?=[^\S\n]*+\S))?")


def name_of(source: str, file: str) -> str:
    """Returns the name in the policy's header, or else the stem of its file."""
    header = _HEADER.match(source)
    if header:
        return read_string(header[1])
    stem = stem_of(file, SUFFIXES)
    return file.rpartition("/")[2].rsplit(".", 1)[0] if stem is None else stem


def parse(source: str, file: str, version: str = DRAFT) -> RulePolicy:
    """Returns the policy, or raises ``InputError`` for the first syntax error."""
    starts = [found.start() for found in _RULE_START.finditer(source) if found[1]]
    rules: list[Rule] = []
    start, line, counted = 0, 1, 0
    try:
        _refuse_hidden_lines(source)
        read(source[: starts[0]] if starts else source, "preamble")
        for start, end in pairwise([*starts, len(source)]):
            effect, condition, terms, text = _read_rule(source[start:end])
            line, counted = line + source.count("\n", counted, start), start
            rules.append(Rule(effect, condition, terms, (start, end), line, text))
    except UnexpectedTerminal as error:
        mistake, start = unexpected(source, start + error.offset, error.expected), 0
    except RuleSyntaxError as error:
        mistake = error
    else:
        return RulePolicy(name_of(source, file), file, version, tuple(rules), source)
    span = start + mistake.span[0], start + mistake.span[1]
    raise InputError(problem_at(source, file, span, mistake.cause, mistake.hint))


def parse_rule(source: str) -> Rule:
    """Returns the one rule that the source is, or raises ``UnexpectedTerminal`` or ``RuleSyntaxError``."""
    _refuse_hidden_lines(source)
    effect, condition, terms, text = _read_rule(source)
    return Rule(effect, condition, terms, (0, len(source)), 1, text)


@lru_cache(maxsize=20_000)
def _read_rule(piece: str) -> tuple[Effect, Expr, Terms | None, str]:
    """Parses one rule. Both sides of a change share most rules, so uncached they take 1.8 times as long."""
    _refuse_deep_nesting(piece)
    effect, condition, terms = read(piece, "rule")
    return effect, condition, terms, canonical.rule(effect, condition, terms)


def _refuse_deep_nesting(piece: str) -> None:
    if sum(map(piece.count, ("(", "[", "-", "not"))) <= limits.NESTING:
        return  # scanning every rule would make parsing take 1.25 times as long
    brackets, prefixes = [0], 0  # the depth inside each open bracket; operators that wait for their operand
    for token in _NESTERS.finditer(piece):
        if token[1] in ("(", "["):
            brackets.append(brackets[-1] + prefixes + 1)
        elif token[1] in (")", "]") and len(brackets) > 1:
            brackets.pop()
        if token[1]:
            prefixes = prefixes + 1 if token[1] in ("not", "-") else 0
        if brackets[-1] + prefixes > limits.NESTING:
            cause = f"the condition is nested deeper than the limit of {limits.NESTING}"
            raise RuleSyntaxError(token.span(), cause, "a chain of `and` or `or` needs no brackets")


def _refuse_hidden_lines(source: str) -> None:
    """Refuses text after a lone carriage return in a comment: it looks like a new line, but is ignored."""
    if source.count("\r") == source.count("\r\n"):
        return
    for found in _LINE_IN_COMMENT.finditer(source):
        if found[1]:
            cause = "a lone carriage return does not end this comment, so what follows it would be ignored"
            raise RuleSyntaxError(found.span(), cause, "save the file with LF or CRLF line ends")
