"""This module finds what is too large for a kernel. ``check`` warns of it, and ``apply`` does not send it."""

from collections.abc import Iterator

import msgspec

from kernos_gitops.authoring.ignore_comments import ignored_codes
from kernos_gitops.core import limits
from kernos_gitops.core.errors import Problem
from kernos_gitops.languages.rules.places import problem_in
from kernos_gitops.languages.rules.syntax import Expr, Logic, RulePolicy, Sum, children

BODY_BYTES = 2 * limits.MIB
"""This is the largest request body that Kernos 0.1.0 reads."""
CHAIN_LENGTH = 1_000
"""A chain of this many operators is trusted to fit a kernel's stack. The kernel states no limit."""

_SHORTEST_LINK = len("+1")


def request_body(name: str, version: int, source: str) -> bytes:
    """Returns the exact bytes that ``apply`` posts for a version."""
    return msgspec.json.encode({"name": name, "version": version, "source": source})


def excesses(policy: RulePolicy, version: int) -> Iterator[Problem]:
    """Yields a problem for each way in which a policy, sent as this version, is too large."""
    size = len(request_body(policy.name, version, policy.source))
    if size > BODY_BYTES:
        cause = (
            f"the request that sends this policy has {size:,} bytes, "
            f"and Kernos 0.1.0 refuses more than {BODY_BYTES:,}"
        )
        hint = "shorten it or split it in two; each quote, backslash, tab and line end counts twice"
        yield Problem(cause, policy.file, hint=hint)
    ignored = ignored_codes(policy.source)
    yield from (each for each in _long_chains(policy) if "kernel-refuses" not in ignored[each.line or 0])


def _long_chains(policy: RulePolicy) -> Iterator[Problem]:
    for rule in policy.rules:
        could_be_long = len(rule.canonical) > _SHORTEST_LINK * CHAIN_LENGTH
        if could_be_long and (length := _length(rule.condition)) > CHAIN_LENGTH:
            cause = (
                f"this condition chains {length:,} operands with `or`, `and`, `+` or `-`, "
                f"and more than {CHAIN_LENGTH:,} may overflow the stack of Kernos 0.1.0"
            )
            hint = "test against a list with `in [...]`, or split the rule into several"
            yield problem_in(policy, rule, rule.condition.span, cause, hint)


def _length(expr: Expr) -> int:
    """Counts the operands of the longest chain, which goes on into the chains that it holds.

    The kernel reads ``a or b or c`` as ``(a or b) or c``, so the first two operands lie deepest.
    """
    lengths = [_length(child) for child in children(expr)]
    if isinstance(expr, Logic | Sum):
        return max(length + len(lengths) - max(place, 1) for place, length in enumerate(lengths))
    return max(lengths, default=1)
