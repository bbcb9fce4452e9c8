"""This module notices rules that move between policies which no set joins, and proposes that set."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import Side
from kernos_gitops.core.text import listed
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.model import SetAdvice
from kernos_gitops.languages.interface import PolicyPair


def set_advice(before: Side, after: Side, comparisons: Sequence[SetComparison]) -> Iterator[SetAdvice]:
    """Yields the settings for each group of policies between which rules move and keep their precedence."""
    for group in _groups(comparisons):
        holding = [each for each in before.sets.values() if any(m.name in group for m in each.members)]
        names = list(dict.fromkeys([*(m.name for each in holding for m in each.members), *group]))
        order = next((each for each in (names, names[::-1]) if _keeps_order(each, before, after)), None)
        if order is None:
            continue
        kept = next((each for each in holding if each.name in before.settings.sets), holding[0])
        first, final = ([s.policies[n].file.path for n in order if n in s.policies] for s in (before, after))
        words = (
            f"Rules move between {listed(group)}, which no set joins, so each policy is compared by itself. "
            "If they are always used together, a set would make this a refactor, with one item for the move."
        )
        if kept.name in before.settings.sets:
            words += f" Set {kept.name} is there already, so change only its list of policies."
        if len(holding) == 1:
            words += f" Put this in {SETTINGS_FILE}:"
        else:
            gone = [each.name for each in holding if each is not kept and each.name in before.settings.sets]
            words += f" It takes the place of {listed(gone)}." if gone else ""
            words += f" In this change, the list must be {_yaml(final)}." if final != first else ""
            words += f" Merge this into {SETTINGS_FILE} first, in a change of its own:"
        files = _yaml(final if len(holding) == 1 else first)
        yield SetAdvice(words, f"sets:\n  {_yaml(kept.name)}:\n    policies: {files}")


def _groups(comparisons: Sequence[SetComparison]) -> list[list[str]]:
    """Returns the policies that are linked by a rule which leaves one set and enters another."""
    edits = [edit for each in comparisons if each.language.combines for edit in each.edits]
    targets = defaultdict(list)
    for edit in edits:
        if edit.after and not edit.before:
            targets[edit.after.text].append(edit.policies[0])
    moves = (
        (edit.policies[0], target)
        for edit in edits
        if edit.before and not edit.after
        for target in targets[edit.before.text][:1]
        if target != edit.policies[0]
    )
    groups: list[list[str]] = []
    for move in dict.fromkeys(moves):
        linked = [group for group in groups if not set(group).isdisjoint(move)]
        groups = [group for group in groups if group not in linked]
        groups.append(list(dict.fromkeys([*(name for group in linked for name in group), *move])))
    return groups


def _keeps_order(names: Sequence[str], before: Side, after: Side) -> bool:
    """Whether these policies, read in this order, keep the precedence of rules that can match one case."""
    sides = [[side.policies[name] for name in names if name in side.policies] for side in (before, after)]
    language = sides[0][0].language
    if not all(member.policy and member.language is language for side in sides for member in side):
        return False
    old, new = (tuple(member.policy for member in side if member.policy) for side in sides)
    return not any(edit.reorders for edit in language.edits(PolicyPair(old, new)))


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
