"""`prove` compares two policies on every possible case."""

import sys

import click
import msgspec

from kernos_gitops.cli import inputs, terminal
from kernos_gitops.core.text import counted
from kernos_gitops.core.trace import timed
from kernos_gitops.languages.interface import Proof
from kernos_gitops.report.json import witness_as_json

_NOT_ALONE = (
    "They decide alike, but not always by a rule on both sides. Beside another policy they may differ, "
    "so `diff` asks for a review."
)


@click.command("prove")
@inputs.before_option
@inputs.after_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--exit-code", is_flag=True, help="Exit 1 unless they are proved equivalent.")
def command(before: tuple[str, ...], after: tuple[str, ...], as_json: bool, exit_code: bool) -> None:
    """Find a case for every way in which two policies differ, or prove that there is none.

    \b
    Example:
      kernos-gitops prove --a finance@1 --b policies/finance.policy
    """
    language, pair = inputs.read_pair(before, after)
    with timed("proving"):
        proof = language.prove(pair)
    equivalent = proof.verdict == "equivalent"
    note = _NOT_ALONE if equivalent and language.prove(pair, alone=True).verdict != "equivalent" else None
    if as_json:
        found = {"verdict": proof.verdict, "witnesses": list(map(witness_as_json, proof.witnesses))}
        terminal.print_json(found | {"doubt": proof.unknown_reason, "note": note})
    else:
        _print(proof, note)
    sys.exit(1 if exit_code and not equivalent else 0)


def _print(proof: Proof, note: str | None) -> None:
    found = f"cases flip in {counted(len(proof.witnesses), 'way')}"
    meaning = {"equivalent": "no case flips", "differs": found, "unknown": "no flip was found"}
    terminal.say(f"{proof.verdict}: {meaning[proof.verdict]}")
    for witness in proof.witnesses:
        terminal.say("", f"{terminal.decided(witness.before)} -> {terminal.decided(witness.after)}")
        if witness.region:
            terminal.say(f"  for {witness.region}")
        terminal.say(f"  such as {msgspec.json.encode(witness.case).decode()}")
    if proof.unknown_reason:
        terminal.say(f"Other cases may flip: {proof.unknown_reason}")
    if note:
        terminal.say(note)
