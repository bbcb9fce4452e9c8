"""This module builds the syntax tree of a rule, with the checks that a grammar cannot make."""

import math
import re
from dataclasses import replace
from typing import Any, Literal

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.languages.rules import literals, syntax
from kernos_gitops.languages.rules.diagnostics import RuleSyntaxError, reserved_segment, team_in_a_rule
from kernos_gitops.languages.rules.fields import REQUESTER_ROLE

_EFFECTS: dict[str, syntax.Effect] = {"deny": "deny", "allow": "allow", "require": "approval_required"}
_WORDS = {"TRUE": True, "FALSE": False, "NULL": None}
_PLAIN_STRING = re.compile(r'"([^"]*)"')


class Token(msgspec.Struct, gc=False):
    type: str
    value: Any
    span: syntax.Span


def _span(first: Token | syntax.Expr, last: Token | syntax.Expr) -> syntax.Span:
    return first.span[0], last.span[1]


def _logic(operator: Literal["and", "or"], parts: list[syntax.Expr]) -> syntax.Logic:
    operands: list[syntax.Expr] = []
    for part in parts:
        operands += part.operands if isinstance(part, syntax.Logic) and part.operator == operator else [part]
    return syntax.Logic(operator, tuple(operands), _span(parts[0], parts[-1]))


def _located(who: syntax.Path | tuple[Approver, syntax.Span]) -> tuple[syntax.Who, syntax.Span]:
    return (who, who.span) if isinstance(who, syntax.Path) else who


class TreeBuilder:
    """Has a method for each rule of grammar.lark, which makes a node from the rule's parts."""

    def preamble(self, parts: list[Token]) -> None:
        return None

    def rule(self, parts: list[Any]) -> tuple[syntax.Effect, syntax.Expr, syntax.Terms | None]:
        effect = _EFFECTS[parts[0].value]
        terms = parts[2] if len(parts) > 2 else syntax.Terms() if effect == "approval_required" else None
        return effect, parts[1], terms

    def terms(self, parts: list[Any]) -> syntax.Terms:
        approver, span = _located(parts[0])
        terms, seen = syntax.Terms(approver, approver_span=span), set()
        for word, value in parts[1:]:
            if word.value in seen:
                raise RuleSyntaxError(word.span, f"`{word.value}` is given twice", "keep one of them")
            seen.add(word.value)
            if word.type == "SLA":
                terms = replace(terms, sla_seconds=literals.read_duration(value.value))
            elif not isinstance(value, Token):  # which is `reporting_line`, the default
                target, span = _located(value)
                terms = replace(terms, escalate_to=target, escalation_span=span)
        return terms

    def option(self, parts: list[Any]) -> list[Any]:
        return parts

    def named(self, parts: list[Token]) -> tuple[Approver, syntax.Span]:
        return Approver(parts[0].value, literals.read_string(parts[2].value)), _span(parts[0], parts[-1])

    def condition(self, parts: list[syntax.Expr]) -> syntax.Logic:
        return _logic("or", parts)

    def conjunction(self, parts: list[syntax.Expr]) -> syntax.Logic:
        return _logic("and", parts)

    def negation(self, parts: list[Any]) -> syntax.Not:
        return syntax.Not(parts[1], _span(*parts))

    def comparison(self, parts: list[Any]) -> syntax.Compare:
        return syntax.Compare(parts[1].value, parts[0], parts[2], _span(parts[0], parts[2]))

    def sum(self, parts: list[Any]) -> syntax.Sum:
        rest = zip((sign.value for sign in parts[1::2]), parts[2::2], strict=True)
        return syntax.Sum(parts[0], tuple(rest), _span(parts[0], parts[-1]))

    def signed(self, parts: list[Any]) -> syntax.Negate:
        return syntax.Negate(parts[1], _span(*parts))

    def constant(self, parts: list[Token]) -> syntax.Constant:
        [token] = parts
        span = token.span
        if token.type == "STRING":
            return syntax.Constant(literals.read_string(token.value), span)
        if token.type != "NUMBER":
            return syntax.Constant(_WORDS[token.type], span)
        if math.isinf(number := float(token.value)):
            raise RuleSyntaxError(span, "this number is too large", "numbers are 64-bit floats")
        return syntax.Constant(number, span)

    def list_of(self, parts: list[Any]) -> syntax.ListOf:
        return syntax.ListOf(tuple(parts[1:-1]), _span(parts[0], parts[-1]))

    def string_list(self, parts: list[Token]) -> syntax.ListOf:
        [token] = parts
        found, at = _PLAIN_STRING.finditer(token.value), token.span[0]
        items = [syntax.Constant(each[1], (at + each.start(), at + each.end())) for each in found]
        return syntax.ListOf(tuple(items), token.span)

    def group(self, parts: list[Any]) -> Any:
        return replace(parts[1], span=_span(parts[0], parts[2]))

    def call(self, parts: list[Any]) -> syntax.Call:
        name = ".".join(parts[0].segments)
        if name == "team":
            raise team_in_a_rule(parts[0].span)
        if name not in syntax.CALLS:
            meant = nearest(name, syntax.CALLS)
            hint = f"did you mean `{meant}`?" if meant else f"the calls are {listed(list(syntax.CALLS))}"
            raise RuleSyntaxError(parts[0].span, f"`{name}` cannot be called", hint)
        return syntax.Call(name, tuple(parts[2:-1]), _span(parts[0], parts[-1]))

    def path(self, parts: list[Token]) -> syntax.Path:
        segments = tuple([token.value for token in parts])
        if len(segments) > limits.NESTING:
            cause = f"the path has more than the limit of {limits.NESTING} segments"
            raise RuleSyntaxError(_span(parts[0], parts[-1]), cause, "record the value higher up in the case")
        if "role" in segments and segments != REQUESTER_ROLE:
            raise reserved_segment(parts[segments.index("role")].span, "role")
        return syntax.Path(segments, _span(parts[0], parts[-1]))
