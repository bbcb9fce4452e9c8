"""This module turns plain text into Markdown that shows that text and does nothing else.

Backslashes are not enough: a forge looks for mentions, references and emoji after it has rendered the
Markdown. It skips only code, so whatever is not plainly harmless goes into a code span.
"""

import re
from itertools import groupby

from kernos_gitops.core.text import printable

_PLAIN = re.compile(r"""[("'“]*(?:-?[^\W_]+(?:[-_.,'/][^\W_]+)*|\d\d?:\d\d)[?…]?[)"'”%]*[.,;:!?…]?""")
_LIVE = re.compile(
    r"""(?i:www\.)
    | (?i:(?<![a-z0-9])[0-9a-f]{7,}(?![a-z0-9]))  # a commit
    | [^\W\d]-\d | [A-Z]-                         # GH-1, or a repository's own ticket prefix
    """,
    re.VERBOSE,
)
_SIGNS = frozenset(["<", "<=", ">", ">=", "=", "==", "!=", "-", "+", "->", "→", "…"])
_LIST_MARKER = re.compile(r"\d+[.)]")
# cmark-gfm does not see a span that is delimited by more than 80 backticks.
_TOO_MANY_BACKTICKS = re.compile(r"`{32,}")


def prose(text: str) -> str:
    """Returns one line that may stand anywhere in a paragraph or heading, but not in a table or raw HTML."""
    words = list(enumerate(printable(text).split()))
    parts = []
    for harmless, run in groupby(words, lambda word: _is_harmless(*word)):
        phrase = " ".join(word for _, word in run)
        if harmless:
            parts.append(phrase)
        elif len(phrase) > 1 and phrase[-1] in ".,;:":
            parts.append(code(phrase[:-1]) + phrase[-1])
        else:
            parts.append(code(phrase))
    return " ".join(parts)


def code(text: str) -> str:
    """Returns the text as one code span."""
    text = _spelt_out(text)
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if text.strip() != text or "`" in text else ""
    return f"{ticks}{padding}{text or ' '}{padding}{ticks}"


def block(text: str) -> str:
    """Returns a fenced block, for text whose lines and columns matter. It must start a line."""
    body = "\n".join(map(_spelt_out, text.split("\n")))
    fence = "`" * max(3, _longest_backticks(body) + 1)
    return f"{fence}text\n{body}\n{fence}"


def _is_harmless(position: int, word: str) -> bool:
    if word in _SIGNS or _LIST_MARKER.fullmatch(word):
        return position > 0 and not _LIVE.search(word)  # at the start of a line they would open a block
    return bool(_PLAIN.fullmatch(word)) and not _LIVE.search(word)


def _spelt_out(text: str) -> str:
    return _TOO_MANY_BACKTICKS.sub(lambda run: r"\x60" * len(run[0]), printable(text))


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
