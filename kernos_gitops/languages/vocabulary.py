"""This module learns which strings a custom field takes, so that a near miss in a policy shows as a typo.

That works for a field of labels, such as a cabin or a tier. Among ids, people's details and free text, near
misses are normal and the recorded values are nobody's business, so such a field suggests nothing.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kernos_gitops.core.spelling import Speller
from kernos_gitops.core.values import FieldPath

MOST_LABELS = 1_000
_LONGEST_LABEL = 64
_FEW_LABELS = 20
"""A field with more strings than this holds labels only if it repeats them."""
_SHORT_WORD = 4
"""A word of at most this many letters often makes another word with one more."""

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PRIVATE_NOUN = re.compile(
    r"(id|uuid|key|ref|reference|number|token|secret|password|iban|ssn|passport|dob|birth|birthday"
    r"|(sur|first|last|full|nick|user)?name|login|e?mail|phone|mobile|address|street|line|postcode|zip"
    r"|user|customer|passenger|patient|employee|person|recipient|payee|owner|author|by"
    r"|travell?er|guest|client|contact|member|holder|sender|payer|buyer|seller|beneficiary|driver|doctor"
    r"|manager|approver|reviewer|requester|assignee|candidate|applicant|student"
    r"|note|comment|summary|description|message|text|body|subject|content|prompt|query)(e?s)?"
)
"""A field whose name ends in one of these words holds ids, personal details or free text."""
_NAME_OF_A_THING = re.compile(r"\b(tool|function|model|plan|product|service|queue|team|region) names?$")
_PRIVATE_TEXT = re.compile(r"@|\d{5}|(\S+\s+){4}\S")
"""This finds a mail address, a long number or a sentence."""
_ID = re.compile(r"\d{3}|\d[A-Za-z]|[A-Z]\d")
_FULL_NAME = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]")
"""Labels such as Premium Economy look like this too, so it counts only in a field of many strings."""


@dataclass
class Vocabulary:
    """This counts the strings of one field. It stops taking new ones once they are too many to be labels."""

    counts: Counter[str] = field(default_factory=Counter)

    def add(self, counts: Mapping[str, int]) -> None:
        for text, count in counts.items():
            if len(self.counts) > MOST_LABELS:
                return
            self.counts[text[: _LONGEST_LABEL + 1]] += count

    def speller(self, path: FieldPath) -> Callable[[str], str | None]:
        """Returns a function that gives the recorded label of which a string is a typo, if there is one."""
        labels = [text for text in self.counts if not _is_private(text)] if self._holds_labels(path) else []
        speller = Speller(labels)

        def meant(text: str) -> str | None:
            label = None if text in self.counts else speller.meant(text)
            if label is None or _are_two_names(text, label) or _are_two_short_words(text, label):
                return None
            return label

        return meant

    def _holds_labels(self, path: FieldPath) -> bool:
        name = " ".join(_WORDS.findall(".".join(path))).lower()
        if _PRIVATE_NOUN.fullmatch(name.rpartition(" ")[2]) and not _NAME_OF_A_THING.search(name):
            return False
        distinct = len(self.counts)
        if distinct > min(MOST_LABELS, max(_FEW_LABELS, self.counts.total() // 2)):
            return False
        others = {text for text in self.counts if _is_private(text) or _ID.search(text)}
        if distinct > _FEW_LABELS:
            others.update(filter(_FULL_NAME.match, self.counts))
        return 2 * len(others) < distinct


def _is_private(text: str) -> bool:
    return len(text) > _LONGEST_LABEL or bool(_PRIVATE_TEXT.search(text))


def _are_two_names(one: str, other: str) -> bool:
    """Whether these are proper names that differ in one letter, as Iceland and Ireland do."""
    return (
        one.istitle() and other.istitle() and len(one) == len(other) and sum(map(str.__ne__, one, other)) == 1
    )


def _are_two_short_words(one: str, other: str) -> bool:
    """Whether these differ in a letter that is added to a very short word, as http and https do."""
    words, others = (re.findall(r"[^\W_]+", text.casefold()) for text in (one, other))
    return len(words) == len(others) and any(
        len(a) != len(b) and min(len(a), len(b)) <= _SHORT_WORD for a, b in zip(words, others, strict=True)
    )
