"""This module runs the scenarios, and prints their table."""

import compileall
import sys
from functools import partial

import click

from bench.overlap_scenario import guaranteed, overlapping
from bench.repositories import ROOT, WORK
from bench.scenarios import SCENARIOS

_SEEDED = {"overlap": overlapping, "guarantees": guaranteed}


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 0.001 else f"{seconds:.2f} s"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*_SEEDED, *SCENARIOS]))
@click.option("--rounds", default=5, help="Runs of each command, of which the median counts.")
@click.option(
    "--seed", default=1, help="The seed of the rules that overlap. Their rows take the next number."
)
def main(names: tuple[str, ...], rounds: int, seed: int) -> None:
    """Print the table of docs/performance.md, and exit 1 if a target is missed."""
    WORK.mkdir(exist_ok=True)
    compileall.compile_dir(ROOT / "kernos_gitops", quiet=1)  # as pip does when it installs
    click.echo("| case | time | against | ratio | at most | peak MiB | at most |\n" + "|---" * 7 + "|")
    met, scenarios = True, {name: partial(run, seed=seed) for name, run in _SEEDED.items()} | SCENARIOS
    for name in names or scenarios:
        for result in scenarios[name](rounds):
            cells = [
                result.case + ("" if result.met else " **missed**"),
                _duration(result.seconds),
                f"{result.against}, {_duration(result.other_seconds)}",
                f"{result.ratio:.3f}" if result.ratio < 0.1 else f"{result.ratio:.2f}",
                f"{result.most_ratio:g}" if result.most_ratio else "",
                f"{result.mib:.0f}" if result.mib else "",
                str(result.most_mib or ""),
            ]
            click.echo(f"| {' | '.join(cells)} |")
            met &= result.met
    sys.exit(0 if met else 1)


main()
