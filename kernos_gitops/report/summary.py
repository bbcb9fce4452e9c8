"""This module sums up in words what a change does, and how far each of its sets was checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.model import Impact, SetImpact
from kernos_gitops.languages.interface import Direction
from kernos_gitops.report.guarantee_block import held_by_set

MOST_NAMED = 5
"""A sentence lists this many things, and counts the rest."""
_ASSURANCES = {
    "equivalent": "The change is proved equivalent: no case can flip.",
    "unchanged": "Its rules are unchanged.",
}
_CAVEATS = {
    "unknown": "The prover could not decide, so cases that were not recorded may flip.",
    "off": "The prover was off, so cases that were not recorded may flip.",
}


def counts_in_words(impact: Impact, by_direction: Mapping[Direction, int], recorded: int) -> Iterator[str]:
    """Yields a sentence on the flips, and one on each other kind of item."""
    kinds = Counter(
        "guards" if item.guards and item.kind == "governance" else item.kind for item in impact.items
    )
    flips, cases = sum(by_direction.values()), counted(recorded, "recorded case")
    if flips:
        ways = [f"{n:,} {way if n == 1 else way[:-1]}" for way, n in by_direction.items() if n]
        yield f"{flips:,} of {cases} {'flips' if flips == 1 else 'flip'}: {listed(ways)}."
    if kinds["unseen"]:
        found = counted(kinds["unseen"], "more kind" if flips else "kind")
        yield f"The prover found {found} of flip, which no recorded case shows."
    if kinds["unproven"]:
        yield f"{counted(kinds['unproven'], 'change is', 'changes are')} not proved harmless."
    if kinds["governance"]:
        yield f"{counted(kinds['governance'], 'item changes', 'items change')} how policies are reviewed."
    if kinds["guards"]:
        yield f"{counted(kinds['guards'], 'item')} may weaken what is guaranteed."


def why_no_items(impact: Impact) -> str:
    if not impact.changed_files:
        return "No policy, corpus, directory or settings file has changed."
    proved = any(changed.proof == "equivalent" for changed in impact.sets)
    why = "the new rules are proved equivalent to the old" if proved else "every rule says what it did"
    return f"{first_few(impact.changed_files)} changed, but no decision does: {why}."


def notes_by_set(impact: Impact) -> list[tuple[str, str]]:
    """Returns a note for each set that changed, and for each other set whose guarantees were proved."""
    unproven = {item.set for item in impact.items if item.kind == "unproven"}
    held, notes = held_by_set(impact.guarantees), []
    for each in impact.sets:
        sentences = [*_notes_on(each, each.name in unproven), held.pop(each.name, "")]
        notes.append((each.name, " ".join(filter(None, sentences))))
    return [*notes, *held.items()]


def _notes_on(changed: SetImpact, unproven: bool) -> Iterator[str]:
    yield f"{counted(changed.cases, 'recorded case')}." if changed.cases else "No recorded cases to replay."
    if changed.removed_cases:
        yield f"The change removes {changed.removed_cases:,} of them, which still count here."
    if changed.proof in _CAVEATS:
        yield _CAVEATS[changed.proof]
    elif changed.proof in _ASSURANCES and not unproven:  # a repaired policy has no edits either
        yield _ASSURANCES[changed.proof]
    clauses = [clause.label for edit in changed.unreached if (clause := edit.after or edit.before)]
    if clauses and changed.cases:
        yield f"No case reaches the changed {'rule' if len(clauses) == 1 else 'rules'} {first_few(clauses)}."


def first_few(names: Iterable[str]) -> str:
    """Lists the first names, and counts the rest."""
    names = list(names)
    rest = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], f"{rest:,} more"] if rest > 0 else names)
