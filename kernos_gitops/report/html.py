"""This module writes the report as one page that needs no network, for changes too large for a comment.

The items are in the markup. Their flips are data beside it, of which the script shows a page at a time.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import BinaryIO

import jinja2
import msgspec
from markupsafe import Markup, escape

from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.core.money import ShownAmount
from kernos_gitops.core.text import counted, printable
from kernos_gitops.impact.amounts import shown_amounts
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.report.case_table import case_table
from kernos_gitops.report.highlight import marked_versions, unmarked
from kernos_gitops.report.links import Links, web_address
from kernos_gitops.report.model import Report
from kernos_gitops.report.origin import ReportOrigin
from kernos_gitops.report.plot import BINS, plots_of
from kernos_gitops.review.state import ReviewState

_STYLES = ("screen", "cases", "print")
_SCRIPTS = (
    "text",
    "money",
    "cases",
    "search",
    "filters",
    "table",
    "card",
    "command",
    "csv",
    "paper",
    "print",
    "memory",
    "page",
)
"""They share one scope, and the last one starts the page."""
_MONEY = re.compile(r"\b[A-Z]{3} -?\d[\d,.]{0,20}\b")


def write(
    impact: Impact,
    out: BinaryIO,
    review: ReviewState | None = None,
    links: Links | None = None,
    origin: ReportOrigin | None = None,
) -> None:
    style = Markup().join(_asset(f"style/{name}.css") for name in _STYLES)
    script = Markup('"use strict";\n') + Markup().join(_asset(f"script/{name}.js") for name in _SCRIPTS)
    report = Report(impact, review)
    page = _environment().get_template("page.html.jinja")
    chunks = page.generate(
        report=report,
        links=links,
        origin=origin,
        set_ids={each.name: each.id for each in impact.sets},
        key=_key(report, origin),
        csv_name=_csv_name(impact, origin),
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
    environment.filters.update(counted=counted, web_address=web_address, unbroken_money=_unbroken_money)
    environment.globals.update(amounts_of=_amounts, plots_of=plots_of, bins=BINS, cases_of=_cases)
    environment.globals.update(marked_versions=marked_versions, unmarked=unmarked)
    environment.globals.update(settings_file=SETTINGS_FILE)
    return environment


def _unbroken_money(words: str) -> Markup:
    """Returns the words, in which no line can end between a currency and its amount."""
    return Markup(_MONEY.sub(r'<span class="unbroken">\g<0></span>', str(escape(printable(words)))))


def _amounts(item: Item) -> list[ShownAmount]:
    return shown_amounts(item.flips, item.language, item.shown) if item.language and item.flips else []


def _cases(item: Item, amounts: Sequence[ShownAmount], links: Links | None) -> Markup:
    """Returns an item's flips as JSON. Without "<", nothing in it can end its script element."""
    return Markup(msgspec.json.encode(case_table(item, amounts, links)).replace(b"<", rb"\u003c").decode())


def _key(report: Report, origin: ReportOrigin | None) -> str:
    """Returns the name under which a tab remembers the ticks, so that they never reach another report."""
    items = [(block.item.id, block.state, len(block.item.flips)) for block in report.blocks]
    return _digest(ascii((report.impact.base, report.impact.head, origin, items)))


def _csv_name(impact: Impact, origin: ReportOrigin | None) -> str:
    repository = re.findall(r"\w+", origin.repository) if origin else []
    return "-".join([*repository, (impact.head or "working-tree")[:12], "cases.csv"])


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(f"templates/html/{name}").read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
