"""This module rewrites the fields in a condition, so that the prover can be asked about a variant of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernos_gitops.languages.rules.syntax import Constant, Expr, Path


def with_paths(part: Any, rewrite: Callable[[Path], Expr]) -> Any:
    """Returns a condition, or a part of one, with each path replaced by what ``rewrite`` makes of it."""
    if isinstance(part, Constant):
        return part
    if isinstance(part, Path):
        return rewrite(part)
    if isinstance(part, Expr):
        return replace(
            part, **{name: with_paths(getattr(part, name), rewrite) for name in part.__match_args__}
        )
    return tuple(with_paths(each, rewrite) for each in part) if isinstance(part, tuple) else part
