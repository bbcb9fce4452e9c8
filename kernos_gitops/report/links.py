"""This module makes the links of a report."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote


@dataclass(frozen=True)
class Links:
    blob_before: str
    blob_after: str
    """These are the URLs, before and after the change, to which ``/PATH#LLINE`` is added."""
    run: str | None = None
    """This is the page of the run that holds the job summary and the other reports."""

    def to_file(self, side: Literal["a", "b"], path: str, line: int | None = None) -> str:
        blob = self.blob_before if side == "a" else self.blob_after
        return f"{blob.rstrip('/')}/{quote(path, errors='replace')}" + (f"#L{line}" if line else "")


def has_lines(corpus: str) -> bool:
    """Whether a row's number is a line that a forge can show: not in an array, nor in a packed file."""
    return corpus.lower().endswith(".jsonl")


def web_address(url: str | None) -> str | None:
    """Returns the URL in a form that is safe in Markdown and HTML, or None unless it leads to a web page."""
    if not url or not url.lower().startswith(("https://", "http://")):
        return None
    return quote(url, safe="/:#?=&%+", errors="replace")
