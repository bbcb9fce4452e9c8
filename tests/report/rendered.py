"""Markdown as GitHub's own parser reads it."""

import re
from collections import Counter
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import strategies as st

_REFERENCES = "@reviewer @org/team #12 GH-12 JIRA-7 org/repo#3 deadbeef1234 :tada: a@evil.example"
_LINKS = "https://evil.example www.evil.example [x](https://evil.example) ![x](y) [^1] ]: $x$"
_MARKUP = '` `` ``` ~~~ | \\ * ** _ __ ~~ &amp; &#64;x < > # 1. - --- === [ ] ( ) "'
_HTML = ["</details>", "<img src=x onerror=alert(1)>", "</script>", "<!--", "-->"]
_UNSEEN = ["\n", "\r", "\n\n", "\t", "    ", " ", "\x00", "\x1b[31m", "\u202e", "\u2028", "\ud800"]
_COMMANDS = ["\n::error::x", "##[error]x", "\n/kernos approve " + "a" * 26 + " fine\n"]
HOSTILE = [*f"{_REFERENCES} {_LINKS} {_MARKUP} 支払 🙂 word".split(), *_HTML, *_UNSEEN, *_COMMANDS, "`" * 90]
hostile_text = st.lists(st.sampled_from(HOSTILE + [" "] * 15) | st.text(max_size=4), max_size=8).map("".join)

LIVE = re.compile(r"@|#\d|\bGH-\d|JIRA-\d|\b[0-9a-f]{7,}\b|:[a-z_+]+:|://|www\.|\$")
"""What a forge turns into something else once the Markdown is rendered, unless it is in code."""


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.text = self.outside_code = ""
        self.tags, self.links, self.comments, self._open = Counter(), [], [], []
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        extensions = ["table", "autolink", "strikethrough", "tasklist"]
        self.feed(cmarkgfm.markdown_to_html_with_extensions(markdown, options, extensions))
        self.close()
        assert not self._open

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        if tag == "a":
            self.links.append(dict(attributes)["href"])
        if tag not in ("br", "hr"):
            self._open.append(tag)
        self.outside_code += " "

    def handle_endtag(self, tag):
        assert tag in ("br", "hr") or self._open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if "code" not in self._open:
            self.outside_code += data

    def handle_comment(self, data):
        self.comments.append(data)

    @property
    def structure(self):
        return {tag: count for tag, count in self.tags.items() if tag != "code"}

    def assert_inert(self):
        assert not LIVE.search(self.outside_code), self.outside_code
        assert all(link.startswith("https://forge.example/") for link in self.links)
        assert self.comments in ([], [" kernos-gitops "])


def ready_lines(markdown):
    return [line.split() for line in re.findall(r"^/kernos approve (.*)$", markdown, re.MULTILINE)]


def ready_ids(markdown):
    """The ids that any ready line names, each once."""
    return list(dict.fromkeys(id for line in ready_lines(markdown) for id in line))


def unfolded(markdown):
    return re.sub(r"<details>.*?</details>", "", markdown, flags=re.DOTALL)
