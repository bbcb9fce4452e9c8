"""Finds what a reader of the page sees of a piece of Markdown. In doubt, text is taken to be hidden."""

import html
import re
import unicodedata

# Each construct runs to the end of the text if it is not closed, so none is searched for twice.
_MARKUP = re.compile(
    r"""(?<!`)(?P<ticks>`++)(?P<code>[^`]++)(?P=ticks)(?!`)
    | <(?P<address>[a-z][a-z0-9+.-]{1,31}:[^\s<>]++|[\w.+-]++@[\w.-]++)>
    | <!--(?:-?>|.*?(?:-->|\Z)) | <!\[CDATA\[.*?(?:\]\]>|\Z) | <\?.*?(?:\?>|\Z)
    | <(?P<silent>script|style|template)\b.*?(?:</(?P=silent)>|\Z)
    | <[/!]?[a-z](?:[^>"']|"[^"]*+"?|'[^']*+'?)*+>?
    | !\[[^\]]*+ | \[\^[^\]]*+ | \]\[[^\]]*+
    | \]\((?:[^()"]|"[^"]*+"?|\([^)]*+\)?)*+\)?
    | \$`?\\[^$]*+\$?
    | (?<!\w):[a-z0-9_+-]{1,40}:(?!\w)
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_FILLER = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """Returns the text without HTML, images, emoji names, links' addresses and invisible characters."""
    return spelt(_MARKUP.sub(lambda found: found["code"] or found["address"] or "", text))


def spelt(text: str) -> str:
    """Returns the text with its entities read, its full-width letters made plain, and no fillers."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return plain(unicodedata.normalize("NFKC", _FILLER.sub("", text)))


def plain(text: str) -> str:
    """Returns the text with single spaces between its words, and no control or formatting characters."""
    text = " ".join(text.split())
    if text.isprintable():
        return text
    return " ".join("".join(c for c in text if unicodedata.category(c) not in ("Cf", "Cc", "Cs")).split())
