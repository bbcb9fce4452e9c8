"""Tells which lines of a comment are its writer's own words, and not quoted, code or hidden.

This is narrower than Markdown on purpose: a line that might be any of those is not taken for their words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kernos_gitops.review.visible import plain

_LINE_END = re.compile(r"\r\n?|\n")
_FENCE = re.compile(r"(?P<lead>(?:[ \t]|[-+*][ \t]|\d{1,9}[.)][ \t])*+)(?P<run>`{3,}+(?!.*`)|~{3,})")
_QUOTE = re.compile(r"(?:\s|[-+*]\s|\d{1,9}[.)]\s)*+>")
_ALERT = re.compile(r"> ?\[![a-z]+\]", re.IGNORECASE)
_MAIL_HISTORY = re.compile(
    r"-{2,} ?(?:original|forwarded) message ?-{2,}|_{20,}$|begin forwarded message|\**from:\** .*[@<]",
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(r"On .*\d.* wrote:$")
_HTML_BLOCK = re.compile(r"(?:[\s>]|[-+*]\s|\d{1,9}[.)]\s)*+<[a-z/!?]", re.IGNORECASE)
_TAG = r"(?P<tag>blockquote|code|kbd|pre|q|samp|script|style|textarea|tt)(?![\w-])"
_NESTED = re.compile(rf"<!--|<(?P<end>/?){_TAG}", re.IGNORECASE)
_OPENER = re.compile(
    rf"\\.|`+|<!--|<{_TAG}"
    r"""|(?P<rare><\?|<![\[a-z])|</?[a-z](?:[^<>"']|"[^"]*"|'[^']*')*+(?!>)"""
    r"|\]\([^)]*+$|!\[[^\]]*+$|^ {0,3}\[[^\]]+\]:",
    re.IGNORECASE,
)
_IN_A_TAG = "it may be part of the link or HTML tag above it"
_LONGEST_LINE = 4000
_NEVER = "\n"
"""No line holds this. After markup that is too long to follow, no line is taken for the writer's words."""


class Line(NamedTuple):
    written: str
    """The line has single spaces between words, and no invisible characters."""
    kind: Literal["own", "quoted", "code", "other"]
    """A line in an HTML comment is taken as quoted. Blank lines, fences and mail headers are "other"."""
    doubt: str | None
    """It says why Markdown may not show the line as the writer's words, though they probably meant it so."""
    under_header: bool
    """Whether a well-known English mail header stands above it."""

    @property
    def text(self) -> str:
        """Returns the writer's own words, which are empty where a paragraph of them ends."""
        return self.written if self.kind == "own" else ""


def lines_of(body: str) -> Iterator[Line]:
    fence: _Fence | None = None
    markup = _Markup()
    in_quote = in_alert = attributed = under_header = False
    for raw in _LINE_END.split(body):
        text = plain(raw)
        kind: Literal["own", "quoted", "code", "other"] = "other"
        doubt = "it is part of the quote above it" if in_quote else markup.doubt
        if fence:
            if fence.closing.fullmatch(raw):
                fence = None
            else:
                kind = "quoted" if _QUOTE.match(text) else "code"
                if fence.may_leak(raw):
                    markup.lose_track("the code block above it may not end where it seems to")
        elif not raw.strip(" \t"):
            in_quote = False
            markup.end_paragraph()
        elif _QUOTE.match(text):
            # GitHub's alert box is written like a quote, but holds the writer's own words.
            in_alert = in_alert if in_quote else bool(_ALERT.fullmatch(text))
            kind, in_quote, attributed = "other" if in_alert else "quoted", True, False
            if not raw.strip("> "):
                markup.end_paragraph()
            elif markup.hides or markup.in_html or "<" in raw:
                markup.read(raw)
        else:
            is_header = bool(_MAIL_HISTORY.match(text[:_LONGEST_LINE]))
            under_header |= attributed or is_header
            if not markup.hides and (opening := _FENCE.match(raw)):
                fence = _Fence(opening, markup.in_html)
                if fence.is_certain:
                    in_quote = False
                    markup.end_paragraph()
                elif "<" in raw:
                    markup.lose_track(_IN_A_TAG)
            elif len(text) < 300 and _ATTRIBUTION.match(text):
                attributed = True
            else:
                if markup.quotes:
                    kind = "quoted"
                elif not is_header:
                    kind = "code" if markup.hides or raw.expandtabs(4).startswith("    ") else "own"
                if markup.is_lost:
                    kind = "other"
                markup.read(raw)
        yield Line(text, kind, doubt, under_header)


class _Fence:
    """Follows a code fence. One that is indented, in a list or in HTML may be none, or may end early."""

    def __init__(self, opening: re.Match[str], in_html: bool) -> None:
        run, lead = opening["run"], len(opening["lead"].expandtabs(4))
        self._indent, self._in_html = " " * lead, in_html
        self.is_certain = not lead and not in_html
        # Inside a list, a fence that is indented less opens a new block and closes none.
        indent = self._indent or " {0,3}"
        self.closing = re.compile(rf"{indent}{run[0]}{{{len(run)},}}[ \t]*")

    def may_leak(self, raw: str) -> bool:
        """Whether this line, were it not code after all, could open something that outlasts the fence."""
        if not raw.strip(" \t"):
            return self._in_html
        return not self.is_certain and (not raw.startswith(self._indent) or bool(re.search("<|```|~~~", raw)))


class _Markup:
    """Follows the HTML and inline constructs that run on past the end of a line."""

    def __init__(self) -> None:
        self._closer: str | None = None
        self._tags: Counter[str] = Counter()
        self._lasting_doubt: str | None = None
        self.doubt: str | None = None
        self.in_html = False
        """Whether a line of this paragraph starts with a tag, after which Markdown may pass text on as is."""

    @property
    def hides(self) -> bool:
        return self._closer is not None or bool(self._tags)

    @property
    def quotes(self) -> bool:
        """Whether the text from here on is surely inside an HTML comment or quote."""
        return (self._closer == "-->" and not self._lasting_doubt) or "blockquote" in self._tags

    @property
    def is_lost(self) -> bool:
        return self._closer == _NEVER

    def end_paragraph(self) -> None:
        self.doubt, self.in_html = self._lasting_doubt, False

    def lose_track(self, doubt: str) -> None:
        self.doubt = self._lasting_doubt = doubt

    def read(self, raw: str) -> None:
        self.in_html |= bool(_HTML_BLOCK.match(raw))
        last_opener = max(map(raw.rfind, "<`[]"))
        if len(raw) > _LONGEST_LINE and not self.hides and re.search(r"[<`\[]", raw):
            self._closer = _NEVER
        at = 0
        while at < len(raw):
            if not self.hides and len(raw) - at > _LONGEST_LINE and last_opener - at > _LONGEST_LINE:
                self._closer = _NEVER
            at = self._close(raw, at) if self.hides else self._open(raw, at)

    def _close(self, raw: str, at: int) -> int:
        if self._closer:
            end = raw.find(self._closer, at)
            if end < 0:
                return len(raw)
            self._closer = None
            return end
        found = _NESTED.search(raw, at)
        if not found:
            return len(raw)
        if not found["tag"]:
            self._closer = "-->"
        elif found["end"]:
            self._tags -= Counter([found["tag"].lower()])
        else:
            self._tags[found["tag"].lower()] += 1
        return found.end()

    def _open(self, raw: str, at: int) -> int:
        found = _OPENER.search(raw, at)
        if not found:
            return len(raw)
        opener = found[0]
        if found["tag"]:
            self._tags[found["tag"].lower()] += 1
        elif opener == "<!--":
            self._closer = "-->"
            if raw[: found.start()].strip() and "-->" not in raw[found.end() :]:
                self.lose_track(_IN_A_TAG)
        elif opener.startswith("\\"):
            return found.start() + 1 if self.in_html and opener == "\\<" else found.end()
        elif opener.startswith("`"):
            if end := re.compile(f"(?<!`){opener}(?!`)").search(raw, found.end()):
                if (self.in_html or self.doubt) and "<" in raw[found.end() : end.start()]:
                    self.lose_track(_IN_A_TAG)
                return end.end()
            self.doubt = "a backtick above it is not closed on its line"
        else:
            self.doubt = _IN_A_TAG
            if found["rare"] or (self.in_html and opener.startswith("<")):
                self.lose_track(_IN_A_TAG)
            return found.start() + 1
        return found.end()
