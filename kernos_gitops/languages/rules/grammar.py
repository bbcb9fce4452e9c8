"""This module runs grammar.lark. Rules repeat a few shapes, so lark parses each sequence of terminals once.

Plain lark (LALR with an inline transformer) takes 3 times as long to parse the benchmark's policies. That
would put "1,000 named sets", which is mostly parsing, past its limit.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import lark
from lark.lexer import Lexer, PatternStr

from kernos_gitops.languages.rules.builder import Token, TreeBuilder

_Terminals: TypeAlias = tuple[str, ...]
_Step: TypeAlias = tuple[str, list[int]]
"""It names a builder's method, and its arguments as indexes into the tokens followed by earlier results."""

_BUILDER = TreeBuilder()


class UnexpectedTerminal(Exception):
    """What stands at ``offset`` is none of the terminals that the grammar allows there."""

    def __init__(self, offset: int, expected: set[str]) -> None:
        super().__init__(offset, expected)
        self.offset, self.expected = offset, expected


def read(piece: str, start: str) -> Any:
    """Returns what the builder makes of the piece. Raises ``UnexpectedTerminal`` or ``RuleSyntaxError``."""
    pattern, words = _scanner()
    values: list[Any] = [
        Token(words.get(found[0], found.lastgroup), found[0], found.span())
        for found in pattern.finditer(piece)
        if found.lastgroup
    ]
    terminals = tuple([token.type for token in values])
    try:
        steps = _steps(terminals, start)
    except lark.UnexpectedToken as error:
        index = len(values) if error.token.type == "$END" else error.token.value
        offset = values[index].span[0] if index < len(values) else len(piece)
        raise UnexpectedTerminal(offset, _acceptable(terminals[:index], start)) from None
    for name, arguments in steps:
        values.append(getattr(_BUILDER, name)([values[index] for index in arguments]))
    return values[-1]


@lru_cache(maxsize=1000)
def _steps(terminals: _Terminals, start: str) -> list[_Step]:
    """Returns the calls that build the tree, in the order of the source, so the first error is reported."""
    nodes, pending = [], [_lark().parse(terminals, start)]
    while pending:
        nodes.append(pending.pop())
        pending += [child for child in nodes[-1].children if isinstance(child, lark.Tree)]
    steps: list[_Step] = []
    places: dict[int, int] = {}
    for node in reversed(nodes):
        arguments = [c.value if isinstance(c, lark.Token) else places[id(c)] for c in node.children]
        places[id(node)] = len(terminals) + len(steps)
        steps.append((str(node.data), arguments))
    return steps


def _acceptable(terminals: _Terminals, start: str) -> set[str]:
    """Returns the terminals that may follow. It starts again, as the failed parser has reduced too far."""
    parser = _lark().parse_interactive(start=start)
    for terminal in terminals:
        parser.feed_token(lark.Token(terminal, ""))
    return set(parser.accepts())  # type: ignore[no-untyped-call]


@cache
def _scanner() -> tuple[re.Pattern[str], dict[str, Any]]:
    """Returns a pattern for the grammar's terminals, and the names of those that have one spelling."""
    terminals, ignored = _lark().terminals, _lark().ignore_tokens
    words = {each.pattern.value: each.name for each in terminals if isinstance(each.pattern, PatternStr)}
    patterns = [
        each.pattern.value if each.name in ignored else f"(?P<{each.name}>{each.pattern.value})"
        for each in terminals
        if not isinstance(each.pattern, PatternStr)
    ]
    marks = sorted((word for word in words if not word.isidentifier()), key=len, reverse=True)
    patterns += [f"(?P<MARK>{'|'.join(map(re.escape, marks))})", "(?P<UNREADABLE>(?s:.+))"]
    return re.compile("|".join(patterns)), words


class _Scanned(Lexer):
    """Gives lark the terminals, each with its index for a value."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, terminals: Sequence[str]) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(terminal, index) for index, terminal in enumerate(terminals))


@cache
def _lark() -> lark.Lark:
    return lark.Lark.open_from_package(
        __package__, "grammar.lark", parser="lalr", lexer=_Scanned, start=["preamble", "rule"]
    )
