"""`diff` shows what a change would flip."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from kernos_gitops.api import Analysis, assess_proposal
from kernos_gitops.cli import terminal
from kernos_gitops.core.text import counted, listed
from kernos_gitops.corpus import reader
from kernos_gitops.git.base import Proposal, proposed
from kernos_gitops.git.change import Change
from kernos_gitops.git.listing import on_disk
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.repository_name import repository_name
from kernos_gitops.impact.model import Impact
from kernos_gitops.languages.interface import Witness
from kernos_gitops.report import json, text
from kernos_gitops.report.origin import ReportOrigin


@click.command("diff")
@click.option("--base", metavar="REV", help="What the change is merged into. [default: the default branch]")
@click.option("--head", metavar="REV", help="The change. [default: the working tree]")
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown", "html"]), default="text")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything needs review, or a guarantee is broken.")
@click.option("--no-prove", is_flag=True, help="Replay the corpora, and prove only the guarantees.")
@click.option("--show", metavar="FIELD", multiple=True, help="Also show this field of each case. Repeatable.")
@click.option("--save-witnesses", metavar="FILE", help="Add the prover's cases to this .jsonl corpus.")
def command(
    base: str | None,
    head: str | None,
    form: str,
    exit_code: bool,
    no_prove: bool,
    show: tuple[str, ...],
    save_witnesses: str | None,
) -> None:
    """Show what a change would flip, as the items that a reviewer must approve.

    \b
    Example:
      kernos-gitops diff --base main --format markdown
    """
    if save_witnesses and (no_prove or not save_witnesses.lower().endswith(".jsonl")):
        raise click.UsageError("--save-witnesses takes a .jsonl file, and needs the prover")
    proposal = proposed(Repository(), base, head)
    with terminal.progress() as progress:
        impact = assess_proposal(proposal, prove=not no_prove, progress=progress, show=show)
    if save_witnesses:
        _save_witnesses(_witnesses_to_save(proposal.change, impact, save_witnesses), save_witnesses)
    _print(impact, form, proposal)
    sys.stdout.flush()
    terminal.say(proposal.about_the_base, err=form != "text")
    sys.exit(1 if exit_code and (impact.items or impact.broken_guarantees) else 0)


def _print(impact: Impact, form: str, proposal: Proposal) -> None:
    # HTML and Markdown are imported on demand, because jinja2 costs more than a small diff.
    if form == "json":
        json.write(impact, sys.stdout.buffer)
    elif form == "html":
        from kernos_gitops.report import html

        name = repository_name(proposal.change.repository.git)
        origin = ReportOrigin(name, proposal.base_name, proposal.head_name, datetime.now(UTC))
        html.write(impact, sys.stdout.buffer, origin=origin)
    elif form == "markdown":
        from kernos_gitops.report import markdown

        click.echo(markdown.render(impact).encode())
    else:
        click.echo(text.render(impact, colour=terminal.has_colour()).rstrip("\n"))


def _witnesses_to_save(change: Change, impact: Impact, name: str) -> list[Witness]:
    """Returns the witnesses that no case shows, in the language of any set that replays the file."""
    items = [item for item in impact.items if item.witness and not item.flips]
    top, path = Path(change.repository.git.workdir or "."), Path(name).resolve()
    readers = [
        s for s in Analysis(change).sides[1].sets.values() if any(top / f.path == path for f in s.corpora)
    ]
    languages = {each.language for each in readers} or {i.language for i in items[:1] if i.language}
    if others := sorted({str(item.set) for item in items if item.language not in languages}):
        terminal.say(f"Left out the witnesses of {listed(others)}: they need a corpus of their own", err=True)
    return [item.witness for item in items if item.witness and item.language in languages]


def _save_witnesses(witnesses: list[Witness], name: str) -> None:
    """Appends the witnesses that the corpus does not hold yet."""
    path = Path(name)
    held = [row for batch in reader.batches(on_disk(name)) for row in batch.rows] if path.exists() else []
    known = {row.strip() for row in held}
    rows = [row for row in dict.fromkeys(msgspec.json.encode(w.case) for w in witnesses) if row not in known]
    if rows:
        path.parent.mkdir(parents=True, exist_ok=True)
        _append(path, (b"\n" if held and not held[-1].endswith(b"\n") else b"") + b"\n".join(rows) + b"\n")
    terminal.say(f"Added {counted(len(rows), 'witness', 'witnesses')} to {name}", err=True)


def _append(path: Path, data: bytes) -> None:
    """Appends to a file, and leaves no half row behind if the disk is full."""
    path.touch()
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        os.truncate(path, size)
        error.filename = str(path)
        raise
