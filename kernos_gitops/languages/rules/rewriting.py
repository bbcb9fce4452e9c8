"""This module makes a condition from another, by replacing some of its parts."""

from collections.abc import Callable
from dataclasses import replace

from kernos_gitops.languages.rules import syntax
from kernos_gitops.languages.rules.syntax import Expr


def rewritten(expr: Expr, instead: Callable[[Expr], Expr | None]) -> Expr:
    """Returns the expression with each outermost part replaced for which ``instead`` gives something."""
    if (new := instead(expr)) is not None:
        return new
    parts = tuple(rewritten(part, instead) for part in syntax.children(expr))
    match expr:
        case syntax.Compare():
            return replace(expr, left=parts[0], right=parts[1])
        case syntax.Logic():
            return replace(expr, operands=parts)
        case syntax.Negate() | syntax.Not():
            return replace(expr, operand=parts[0])
        case syntax.Call():
            return replace(expr, arguments=parts)
        case syntax.ListOf():
            return replace(expr, items=parts)
        case syntax.Sum():
            signs = (sign for sign, _ in expr.rest)
            return replace(expr, first=parts[0], rest=tuple(zip(signs, parts[1:], strict=True)))
        case syntax.Constant() | syntax.Path():
            return expr


def with_paths(expr: Expr, rewrite: Callable[[syntax.Path], Expr]) -> Expr:
    """Returns the expression with each path replaced by what ``rewrite`` makes of it."""
    return rewritten(expr, lambda node: rewrite(node) if isinstance(node, syntax.Path) else None)
