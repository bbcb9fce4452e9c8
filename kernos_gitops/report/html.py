"""This module writes the report as one page that needs no network, for changes too large for a comment.

The items are in the markup. Their flips are data beside it, of which the script shows a page at a time.
"""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import BinaryIO

import jinja2
import msgspec
from markupsafe import Markup

from kernos_gitops.core.text import counted, printable
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.report.links import Links, has_lines, web_address
from kernos_gitops.report.model import Report
from kernos_gitops.report.plot import BINS, amounts_of, plot_of
from kernos_gitops.report.shown_fields import FieldsByCause
from kernos_gitops.review.state import ReviewState


def write(
    impact: Impact, out: BinaryIO, review: ReviewState | None = None, links: Links | None = None
) -> None:
    style, script = _asset("page.css"), _asset("page.js")
    page = _environment().get_template("page.html.jinja")
    chunks = page.generate(
        report=Report(impact, review),
        links=links,
        style=style,
        script=script,
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )
    out.writelines(chunk.encode() for chunk in chunks)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates/html"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, web_address=web_address)
    environment.globals.update(amounts_of=amounts_of, plot_of=plot_of, bins=BINS, cases_of=_cases)
    return environment


def _cases(item: Item, amounts: Sequence[float | None], links: Links | None) -> Markup:
    """Returns an item's flips, as the JSON that page.js reads."""
    shown = FieldsByCause(item)
    by_flip = list(map(shown.texts, item.flips))
    names = list(dict.fromkeys(name for fields in by_flip for name in fields))
    corpora = {place: n for n, place in enumerate(dict.fromkeys((f.side, f.corpus) for f in item.flips))}
    data = {
        "names": [printable(name) for name in names],
        "corpora": [
            {
                "name": printable(corpus),
                "url": links and web_address(links.to_file(side, corpus)),
                "lined": has_lines(corpus),
                "removed": side == "a",
            }
            for side, corpus in corpora
        ],
        "amounts": amounts,
        "rows": [
            (
                name,
                corpora[f.side, f.corpus],
                f.line,
                *(printable(own[n]) if n in own else None for n in names),
            )
            for f, name, own in zip(item.flips, item.flip_ids, by_flip, strict=True)
        ],
    }
    # Without "<", nothing in it can end its script element.
    return Markup(msgspec.json.encode(data).replace(b"<", rb"\u003c").decode())


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(f"templates/html/{name}").read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
