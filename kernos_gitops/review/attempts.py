"""Finds words that look meant as a command, though they do not start a line with a plain ``/kernos``."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kernos_gitops.core.text import nearest
from kernos_gitops.review.visible import spelt

VERBS = ("approve", "reject", "dismiss", "recheck")
_OTHER_VERBS = ("accept", "allow", "block", "decline", "deny", "refuse", "veto")
LIKE_AN_ID = re.compile(r"(?=.*[0-9])(?=.*[a-z])[a-z0-9]{20,32}|[a-z]{24,28}")
EXAMPLE_ID = "exampleid2exampleid2exampl"
"""The docs' example uses this id, which no change has."""

_HINT = re.compile(r"kernos|approv|reject|dismiss|recheck|[a-z0-9]{20}", re.IGNORECASE)
_HIDDEN = re.compile(r"<!--.*?(?P<end>-->|$)|<blockquote\b.*?(?P<last></blockquote>|$)", re.IGNORECASE)
_TAG = re.compile(
    r"</?(?:(?P<code>code|kbd|tt)|[a-z][a-z0-9]{0,9}(?<!id)(?<!ids)(?<!reason))(?: [^<>]*+)?/?>"
)
_EMPHASIS = re.compile(r"\*+|(?<!\w)_++|(?<!_)_++(?!\w)")
_RUN_TOGETHER = re.compile(
    r"kernos(?=approve|reject|dismiss|recheck)|(?:approve|reject|dismiss)(?=[a-z2-7]{26})", re.I
)
_NAME_IN_FULL = re.compile(r"(?<=kernos)-gitops(?! check\b)", re.IGNORECASE)
"""The program's own command ``check`` is no mistyped ``recheck``."""
_REJECTS = re.compile(r"\breject(?:s|ed|ing)?\b(?! by\b)", re.IGNORECASE)  # The report says "Rejected by".
_WORD = re.compile(r"[A-Za-z0-9%]+")  # In a web address, "%20" parts no words.
_SIGNS = ("/", "\\", "!", "@", "\u2044", "\u2215")
_ORNAMENTS = re.compile(r"(?:[-+#`:,/\\!\u2022\u2044\u2215 ]|@[\w/-]*+(?:\[bot\])?|\d{1,9}[.)]|\[[ xX]\])*+")
_SENTENCE_END = re.compile(r"(?:^\w+,|[.!\u3002])[ `]*$")
_PLACEHOLDERS = re.compile(r"(?:\W*+(?i:ids?)\d?\b)++(?:\W*+(?i:reason)\b|\W*$)")
_GOES_ON = re.compile(r"`|,? (?:and|commands?|does|for|if|is|needs|or|takes|to|when|will|with|works?)\b")
"""After a verb, these show that the command is only what a sentence is about."""
_NEAR = 200
"""The search goes this far around a word. Going further would make a long line slow to read."""


class Attempt(NamedTuple):
    """An attempt is a run of words that looks meant as a command."""

    words: list[str]
    """These words follow the tool's name, starting with the verb."""
    named: bool
    """Whether it names the tool at all."""
    unmistakable: bool
    """Whether it is spelt right and stands alone, as opposed to being part of a sentence."""


def may_hold_one(body: str) -> bool:
    """Whether the comment could hold a command. This quick test lets most comments go unread."""
    return "/" in body or bool(_HINT.search(spelt(body)))


def is_usage(arguments: str) -> bool:
    """Whether the words after a verb are the placeholders of the docs, with no real id added."""
    return bool(_PLACEHOLDERS.match(arguments)) and not _names_an_id(arguments)


def attempt_in(line: str, following: str) -> Attempt | None:
    """Returns the line's rejection, or else its first attempt. The id may open the following line."""
    text = spelt(_HIDDEN.sub(lambda found: "" if found["end"] or found["last"] else found[0], line))
    if not _HINT.search(text):
        return None
    text = _TAG.sub(lambda tag: "`" if tag["code"] else "", text)
    text = _RUN_TOGETHER.sub(r"\g<0> ", _NAME_IN_FULL.sub("", _EMPHASIS.sub("", text)))
    found = list(_candidates(text, following.partition(" ")[0].lower())) or _loose_rejection(text)
    if not found:
        return None
    start, named, unmistakable = next((one for one in found if one[2]), found[0])
    return Attempt(text[start:].replace("`", " ").split(), named, unmistakable)


def _candidates(text: str, next_word: str) -> Iterator[tuple[int, bool, bool]]:
    """Yields where each attempt's verb starts, whether it names the tool, and whether it is unmistakable."""
    places = list(_WORD.finditer(text))
    words = [*(place[0].lower() for place in places), next_word if _is_id(next_word) else "", ""]
    for index, place in enumerate(places):
        word, second, third = words[index : index + 3]
        if _is_name(word) and index + 1 < len(places):
            verb, lead = places[index + 1], _Lead(text, place.start())
            between, after = text[place.end() : verb.start()], text[verb.end() : verb.end() + _NEAR]
            if lead.is_escape or between == "." or len(between) > 4 or third == EXAMPLE_ID:
                continue
            if _is_id(second) or _is_id(third):
                meant = lead.signed or _is_verb(second) or second in _OTHER_VERBS
            else:
                meant = (lead.signed or word == "kernos") and _is_meant_without_id(
                    lead, second, between, after
                )
            if meant:
                spelt_right = word == "kernos" and second in ("reject", "recheck")
                asks = text.endswith("`?" if lead.is_bare else "?")
                stands_alone = lead.opens_a_sentence and not lead.is_mention and not asks
                yield verb.start(), True, spelt_right and (stands_alone or second == "recheck")
        elif _is_id(second) and second != EXAMPLE_ID and _is_verb(word):
            lead = _Lead(text, place.start())
            follows_the_name = index and _is_name(words[index - 1])
            if not follows_the_name and (lead.signed or lead.is_short or word == "reject"):
                yield place.start(), False, False


def _loose_rejection(text: str) -> list[tuple[int, bool, bool]]:
    """Finds "/reject" at the start of a line, or any form of the verb with an id somewhere after it."""
    verb = _REJECTS.search(text)
    if verb is None:
        return []
    lead, after = _Lead(text, verb.start()), text[verb.end() :]
    is_slashed = lead.signed and lead.is_bare and not is_usage(after) and EXAMPLE_ID not in after
    return [(verb.start(), False, False)] if _names_an_id(after) or is_slashed else []


class _Lead:
    """Describes what stands before a word on its line."""

    def __init__(self, text: str, start: int) -> None:
        before = text[max(0, start - _NEAR) : start]
        self.signed = before.endswith((*_SIGNS, "/ "))
        # The report shows a line break in users' text as a backslash and a letter.
        self.is_escape = before.endswith("\\n/")
        self.in_a_path = bool(re.search(r"[\w.][/\\]$", before[-2:]))
        ornaments = _ORNAMENTS.match(before)
        words = before[ornaments.end() if ornaments else 0 :].rstrip("".join(_SIGNS))
        self.is_bare = not words and start <= _NEAR
        self.opens_a_sentence = self.is_bare or bool(_SENTENCE_END.search(words))
        self.is_short = self.opens_a_sentence or (start <= _NEAR and len(words.strip("` ").split()) == 1)
        # In "`/kernos reject ID too high` would block it", the command is only what the sentence is about.
        self.is_mention = before.endswith("`/") and bool(
            re.match(r"[^`]* \w{1,19}` \w", text[start : start + _NEAR].partition(" reject ")[2])
        )


def _is_meant_without_id(lead: _Lead, verb: str, between: str, after: str) -> bool:
    """Whether a command without an id is meant. Only its place in the sentence tells it from talk of one."""
    if lead.in_a_path or not lead.is_short or "`" in between:
        return False
    if not _WORD.search(after):
        # Of a slash, the start of the line and a verb, any two are enough.
        return lead.signed + lead.is_bare + _is_verb(verb) >= 2
    if verb == "reject" and lead.is_bare and not is_usage(after):
        return True  # An answer to talk about rejections does less harm than silence to one.
    if _GOES_ON.match(after) or is_usage(after) or not _is_verb(verb):
        return False
    return lead.signed or after.strip() == "all"


def _names_an_id(text: str) -> bool:
    return any(_is_id(word) and word != EXAMPLE_ID for word in _WORD.findall(text.lower()))


def _is_id(word: str) -> bool:
    return 20 <= len(word) <= 32 and bool(LIKE_AN_ID.fullmatch(word))


@lru_cache(maxsize=4096)
def _is_name(word: str) -> bool:
    return 4 <= len(word) <= 8 and len(set(word) & set("kernos")) >= 4 and bool(nearest(word, ["kernos"]))


def _is_verb(word: str) -> bool:
    return len(word) <= 10 and bool(nearest(word, VERBS))
