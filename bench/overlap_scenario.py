"""This module measures `diff` with its proof on rules that overlap, for each of four one-line edits."""

from collections.abc import Iterator
from pathlib import Path

from bench import overlap, rego
from bench.commands import diff, flipped_lines, json_loop, opa_eval, opa_lines, report
from bench.measure import Result, in_turns
from bench.repositories import ROWS, Files, repository

_MOST_RATIOS = {200: 1.0, 1000: 2.0}
_MOST_ITEMS = 3
_OPA_ROWS = 20_000
"""OPA gets only the first rows, because all of them would take it minutes for each edit."""


def overlapping(rounds: int, seed: int) -> Iterator[Result]:
    for count, most in _MOST_RATIOS.items():
        source = overlap.policy(count, seed)
        folder = _with_a_branch_for_each_edit(f"overlap-{count}-seed-{seed}", source, seed + 1)
        for edit in overlap.EDITS:
            ours, loop = diff(folder, head=edit), json_loop(folder)
            in_turns([ours, loop], rounds)
            kinds, lines = [item["kind"] for item in report()["items"]], flipped_lines()
            unproven = kinds.count("unproven")
            case = f"{count:,} rules that overlap, the {edit} edited, with the proof"
            counts = f"flips: {len(lines):,}, items: {len(kinds)}, `unproven`: {unproven}"
            sound = 0 < len(kinds) <= _MOST_ITEMS and not unproven
            yield Result(
                f"{case} ({counts})",
                ours.seconds,
                "the loop",
                loop.seconds,
                most,
                ours.peak_mib(),
                400,
                sound,
            )
            sides = map(overlap.in_rego, (source, overlap.edited(source, edit)))
            peer = opa_eval(rego.module(*sides), overlap.rows(_OPA_ROWS, seed + 1))
            peer.run()
            if opa_lines() != [line for line in lines if line <= _OPA_ROWS]:
                raise SystemExit(f"OPA found other flips than we did: {case}")
            against = f"`opa eval` on only the first {_OPA_ROWS:,} rows"
            yield Result("the same", ours.seconds, against, peer.seconds, None)


def _with_a_branch_for_each_edit(name: str, source: str, seed: int) -> Path:
    def build() -> list[Files]:
        path = "policies/main.policy"
        before: Files = {path: source, "corpora/main.jsonl": b"".join(overlap.rows(ROWS, seed))}
        return [before, *({path: overlap.edited(source, edit)} for edit in overlap.EDITS)]

    return repository(name, build, overlap.EDITS)
