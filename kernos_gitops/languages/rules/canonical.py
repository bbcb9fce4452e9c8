"""This module gives each rule and case one spelling. Stored ids cover both, so neither may ever change."""

import json

import msgspec

from kernos_gitops.core.approvers import Approver
from kernos_gitops.languages.rules import syntax
from kernos_gitops.languages.rules.literals import write_number, write_string

KEYWORDS: dict[syntax.Effect, str] = {
    "deny": "deny",
    "approval_required": "require approval",
    "allow": "allow",
}

_OR, _AND, _NOT, _COMPARE, _SUM, _SIGN = range(6)


def rule(effect: syntax.Effect, condition: syntax.Expr, terms: syntax.Terms | None) -> str:
    """Returns the rule as valid source, with unstated parts spelt out and the SLA in seconds."""
    text = f"{KEYWORDS[effect]} when {expression(condition)}"
    if terms is None:
        return text
    return (
        f"{text} -> approver: {who(terms.approver)}, sla: {terms.sla_seconds}s, "
        f"escalate_to: {who(terms.escalate_to)}"
    )


def who(target: syntax.Who | str) -> str:
    if isinstance(target, Approver):
        return f"{target.type}({write_string(target.value)})"
    return target if isinstance(target, str) else expression(target)


def expression(expr: syntax.Expr, within: int = _OR) -> str:
    """Returns valid source, with only the brackets needed inside an operator that binds as ``within``."""
    match expr:
        case syntax.Path():
            return ".".join(expr.segments)
        case syntax.Constant(value=str(text)):
            return write_string(text)
        case syntax.Constant(value=float(number)):
            return write_number(number)
        case syntax.Constant():
            return json.dumps(expr.value)
        case syntax.ListOf():
            return f"[{', '.join(map(_item, expr.items))}]"
        case syntax.Call():
            return f"{expr.name}({', '.join(map(expression, expr.arguments))})"
        case syntax.Compare():
            level = _COMPARE
            text = f"{expression(expr.left, _SUM)} {expr.operator} {expression(expr.right, _SUM)}"
        case syntax.Logic():
            level = _OR if expr.operator == "or" else _AND
            text = f" {expr.operator} ".join([expression(operand, level) for operand in expr.operands])
        case syntax.Not():
            level, text = _NOT, f"not {expression(expr.operand, _NOT)}"
        case syntax.Negate():
            level, text = _SIGN, f"-{expression(expr.operand, _SIGN)}"
        case syntax.Sum():
            rest = [f" {sign} {expression(operand, _SIGN)}" for sign, operand in expr.rest]
            level, text = _SUM, expression(expr.first, _SUM) + "".join(rest)
    return f"({text})" if level < within else text


def _item(expr: syntax.Expr) -> str:
    """Spares a string the ``match`` in ``expression``, which is slow for lists of thousands."""
    if type(expr) is syntax.Constant and type(expr.value) is str:
        return write_string(expr.value)
    return expression(expr)


def case(row: bytes) -> bytes:
    """Returns compact JSON with sorted keys, in which every number is the double that the kernel reads."""
    # An integer of up to 15 digits is a double already, and is spelt as ``_number`` would spell it.
    # So most rows can go to msgspec, which cannot hook integers but takes half the time of json.
    if _LONG_INTEGER in row.translate(_OUTLINE):
        return _encode(json.loads(row, parse_int=_number, parse_float=_number))
    return _encode(_decode(row))


def _number(literal: str) -> int | msgspec.Raw:
    number = float(literal)
    return int(number) if number.is_integer() and abs(number) < 1e16 else msgspec.Raw(repr(number))


_OUTLINE = bytes.maketrans(b"123456789" + b"[,- \t\r\n", b"0" * 9 + b":" * 7)
"""This turns each digit into a zero, and all that can come before a number into a colon."""
_LONG_INTEGER = b":" + b"0" * 16
_decode = msgspec.json.Decoder(float_hook=_number).decode
_encode = msgspec.json.Encoder(order="sorted").encode
