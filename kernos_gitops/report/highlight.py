"""This module marks, for the HTML page, the words in which two versions of a rule differ."""

from collections.abc import Sequence
from typing import NamedTuple

from kernos_gitops.report.item_block import Citation
from kernos_gitops.report.word_diff import Piece, abridged, compared


class MarkedRule(NamedTuple):
    citation: Citation
    short: list[Piece]
    """In these pieces, long runs of unchanged values are counted."""
    whole: list[Piece] | None
    """These are the pieces of the whole text, if the short ones leave something out."""


def marked_versions(versions: Sequence[Citation]) -> list[MarkedRule]:
    """Returns an edit's versions of a rule. One that has nothing to be compared with gets no marks."""
    if len(versions) != 2:
        return list(map(unmarked, versions))
    marked = []
    for citation, whole in zip(versions, compared(*(each.clause.text for each in versions)), strict=True):
        short = [Piece(abridged([piece]), piece.changed) for piece in whole]
        marked.append(MarkedRule(citation, short, None if short == whole else whole))
    return marked


def unmarked(citation: Citation) -> MarkedRule:
    """Returns a cited rule. It has no pieces if its text is quoted elsewhere."""
    if citation.text is None:
        return MarkedRule(citation, [], None)
    whole = citation.clause.text
    return MarkedRule(citation, [Piece(citation.text)], None if citation.text == whole else [Piece(whole)])
