"""This module reads what one guarantee claims, from its mapping in a guarantees file."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.documents import Node, Source, quoted
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.languages.rules.diagnostics import RuleSyntaxError
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.grammar import UnexpectedTerminal
from kernos_gitops.languages.rules.guarantees.claims import Demand, RuleClaim
from kernos_gitops.languages.rules.guarantees.scalars import WrittenText
from kernos_gitops.languages.rules.guarantees.when import ONLY_A_CONDITION, WhenClause, read_when
from kernos_gitops.languages.rules.parser import parse_rule
from kernos_gitops.languages.rules.syntax import PRECEDENCE, Effect

T = TypeVar("T")

KEYS = ("when", "never", "always", "approver")

_DECISIONS = listed([f"`{effect}`" for effect in sorted(PRECEDENCE)], "or")
_NEAR_SPELLINGS: dict[str, str] = {
    **{effect: effect for effect in PRECEDENCE},
    **dict.fromkeys(("approval", "approve", "require approval", "requires approval"), APPROVAL),
    **dict.fromkeys(("denied", "block", "reject", "refuse"), "deny"),
    "permit": "allow",
}
_BEFORE_AN_APPROVER = "require approval when true -> approver: "


def read_claim(guarantee: Node, source: Source) -> RuleClaim:
    """Returns the claim, or raises ``InputError`` with every mistake in it."""
    assert isinstance(guarantee.value, dict)
    given, problems = guarantee.value, list[Problem]()

    def value_of(key: str, read: Callable[[Node, Source], T]) -> T | None:
        try:
            return read(given[key], source) if key in given else None
        except InputError as error:
            problems.extend(error.problems)
            return None

    def refuse(key: str | None, cause: str, hint: str) -> None:
        place = (given[key].key_line, given[key].key_column) if key else (guarantee.line, guarantee.column)
        problems.append(source.problem(*place, cause, hint))

    when, approver = value_of("when", _when), value_of("approver", _approver)
    never, always = value_of("never", _decision), value_of("always", _decision)
    forbidden = frozenset(effect for effect in PRECEDENCE if effect == never or always not in (None, effect))
    if "when" not in given:
        refuse(
            None, "this guarantee has no `when`", "say which cases it is for; `when: true` means all of them"
        )
    if given.keys().isdisjoint(("never", "always", "approver")):
        refuse(
            None, "this guarantee has no `never`, `always` or `approver`", "add one, such as `never: allow`"
        )
    elif "never" in given and "always" in given:
        refuse("always", "a guarantee takes `never` or `always`, not both", "keep one of them")
    elif approver and APPROVAL in forbidden:
        said = f"never: {never}" if never else f"always: {always}"
        cause = f"`approver` means nothing here, because `{said}` rules out every approval"
        refuse("approver", cause, "remove `approver`, or write `never: allow` or `always: approval_required`")
    if problems or when is None:
        raise InputError(*sorted(problems, key=lambda problem: (problem.line or 0, problem.column or 0)))
    return RuleClaim(when, Demand(forbidden, approver))


def _when(node: Node, source: Source) -> WhenClause:
    text = str(node.value).lower() if isinstance(node.value, bool) else node.value
    if isinstance(text, str) and text.strip():
        return read_when(WrittenText(text, node, source))
    if isinstance(text, list):
        cause, hint = "`when` takes one condition, not a list", "join the conditions with `and` or `or`"
    elif text is None or isinstance(text, str):
        cause, hint = "`when` is empty", "write a condition; `when: true` means every case"
    else:
        cause, hint = "`when` takes a condition", ONLY_A_CONDITION
    raise InputError(source.underlined(node, cause, hint))


def _decision(node: Node, source: Source) -> Effect:
    for effect in PRECEDENCE:
        if node.value == effect:
            return effect
    if not isinstance(node.value, str):
        raise InputError(source.underlined(node, "expected one decision", f"write {_DECISIONS}"))
    meant = nearest(node.value.lower(), _NEAR_SPELLINGS)
    hint = f"did you mean `{_NEAR_SPELLINGS[meant]}`?" if meant else f"write {_DECISIONS}"
    raise InputError(source.underlined(node, f"{quoted(node.value)} is not a decision", hint))


def _approver(node: Node, source: Source) -> Approver:
    text = node.value.strip() if isinstance(node.value, str) else ""
    with suppress(UnexpectedTerminal, RuleSyntaxError):
        rule = parse_rule(_BEFORE_AN_APPROVER + text)
        terms, whole = rule.terms, (len(_BEFORE_AN_APPROVER), rule.span[1])
        if terms and isinstance(terms.approver, Approver) and terms.approver_span == whole:
            return terms.approver
    cause = f"{quoted(text)} is not a role or a user" if text else "`approver` takes one role or user"
    hint = 'write role("name") or user("id"), as the rule does'
    if re.match(r"team\s*\(", text):
        hint = f"the kernel asks no teams, so `team(...)` belongs under `review`; here, {hint}"
    raise InputError(source.underlined(node, cause, hint))
