"""This module measures `diff` with its proof on rules that overlap: one-line edits, and guarantees."""

from collections.abc import Iterator
from pathlib import Path

from bench import overlap, rego
from bench.commands import diff, flipped_lines, json_loop, opa_eval, opa_lines, report
from bench.guarantees import guarantees
from bench.measure import Result, in_turns
from bench.repositories import ROWS, Files, repository

_MOST_RATIOS = {200: 1.0, 1000: 2.0}
_MOST_ITEMS = 3
_GUARANTEES, _GUARANTEED_RULES = 50, 200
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


def guaranteed(rounds: int, seed: int) -> Iterator[Result]:
    """Measures the time that guarantees add to the same `diff` without them."""
    source, name = overlap.policy(_GUARANTEED_RULES, seed), f"overlap-{_GUARANTEED_RULES}-seed-{seed}"
    file = {"policies/main.guarantees.yml": guarantees(source, _GUARANTEES, seed)}
    plain = _with_a_branch_for_each_edit(name, source, seed + 1)
    folder = _with_a_branch_for_each_edit(f"{name}-guaranteed", source, seed + 1, file)
    without, ours, loop = diff(plain, head="cap"), diff(folder, head="cap"), json_loop(folder)
    in_turns([without, ours, loop], rounds)
    states = [each["state"] for each in report()["guarantees"]]
    case = f"what {_GUARANTEES} guarantees add to {_GUARANTEED_RULES} rules that overlap, the cap edited"
    yield Result(
        f"{case} (`holds`: {states.count('holds')})",
        ours.seconds - without.seconds,
        "the loop",
        loop.seconds,
        0.5,
        ours.peak_mib(),
        400,
        sound=states == ["holds"] * _GUARANTEES,
    )


def _with_a_branch_for_each_edit(name: str, source: str, seed: int, more: Files | None = None) -> Path:
    def build() -> list[Files]:
        path = "policies/main.policy"
        before: Files = {path: source, "corpora/main.jsonl": b"".join(overlap.rows(ROWS, seed))}
        return [{**before, **(more or {})}, *({path: overlap.edited(source, edit)} for edit in overlap.EDITS)]

    return repository(name, build, overlap.EDITS)
