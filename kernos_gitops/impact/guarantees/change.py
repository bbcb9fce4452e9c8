"""This module proves the guarantees that a change bears on, and finds the edit that breaks one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from kernos_gitops.config.side import GuaranteesFile, PolicySet, Side
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.impact.governance import canonical_terms
from kernos_gitops.impact.guarantees.proving import proofs_of, prove_guarantees
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.guarantees.warnings import gap_warnings, idle_warnings, titled
from kernos_gitops.impact.guarantees.weakening import weakening_items
from kernos_gitops.impact.model import Impact, Item, SetImpact


def refuse_unreadable(before: Side, after: Side) -> None:
    """Raises ``InputError`` for a broken file of guarantees, unless the change has nothing to do with it.

    One that belongs to no set may be meant for any. Faults of the settings come first, as they may be why.
    """
    problems = [each.misplaced for each in after.guarantees if each.misplaced]
    problems += [p for each in after.guarantees if any(_touched(each, before, after)) for p in each.problems]
    if problems and not after.faults:
        raise InputError(*problems)


def with_guarantees(impact: Impact, before: Side, after: Side, run: JobRunner) -> Impact:
    """Adds to what a change does how the guarantees fare, and the items that they ask for."""
    items, waived = weakening_items(before, after, raised={item.id for item in impact.items})
    results: list[GuaranteeResult] = []
    for file in after.guarantees:
        earlier = _earlier(file, before)
        for policy_set in _touched(file, before, after) if file.entries else ():
            changed = next((s for s in impact.sets if _is_of(s, policy_set)), None)
            own = _explained(prove_guarantees(policy_set, file.entries, run), changed, earlier)
            results += own
            if not earlier or _said(earlier, before.sets.get(policy_set.name)) != _said(file, policy_set):
                for each in own:
                    doubts = _unproven_items(each, policy_set, earlier or file)
                    (items if each.state == "unknown" else waived).extend(doubts)
    warnings = (*_left_broken(after), *idle_warnings(results), *gap_warnings(results))
    return replace(
        impact,
        items=(*{item.id: item for item in items}.values(), *impact.items),
        warnings=tuple(dict.fromkeys([*impact.warnings, *warnings])),
        guarantees=tuple(results),
        waived_items=tuple(waived),
    )


def _earlier(file: GuaranteesFile, before: Side) -> GuaranteesFile | None:
    return next((each for each in before.guarantees if each.name == file.name), None)


def _touched(file: GuaranteesFile, before: Side, after: Side) -> Iterator[PolicySet]:
    """Yields the sets in which the file or a policy changed. A comment counts, since it makes a version."""
    earlier = _earlier(file, before)
    for name in file.sets:
        is_same = earlier and earlier.file.digest == file.file.digest and name in earlier.sets
        if not is_same or _digests(before.sets[name]) != _digests(after.sets[name]):
            yield after.sets[name]


def _digests(policy_set: PolicySet) -> list[tuple[str, str]]:
    return [(member.name, member.file.digest) for member in policy_set.members]


def _meanings(policy_set: PolicySet) -> list[tuple[str, str]]:
    return [(member.name, member.policy.canonical) for member in policy_set.members if member.policy]


def _said(file: GuaranteesFile, policy_set: PolicySet | None) -> object:
    """Returns all that the proofs depend on. While that stays, nobody is asked again about a doubt."""
    is_guarded = policy_set and policy_set.name in file.sets
    return [each.says.canonical for each in file.entries], policy_set and is_guarded and _meanings(policy_set)


def _is_of(changed: SetImpact, policy_set: PolicySet) -> bool:
    return (changed.name, changed.language) == (policy_set.name, policy_set.language)


def _explained(
    results: Sequence[GuaranteeResult], changed: SetImpact | None, earlier: GuaranteesFile | None
) -> list[GuaranteeResult]:
    """Returns the results, in which each broken one says which edit broke it, or that none did."""
    broken = [each.guarantee for each in results if each.state == "broken"]
    kept = {each.says.canonical for each in earlier.entries} if earlier else set()
    was_broken = iter([changed is None] * len(broken))
    if broken and changed and changed.pair.before:
        was_broken = (p.state == "broken" for p in proofs_of(changed.language, changed.pair.before, broken))

    def explained(result: GuaranteeResult) -> GuaranteeResult:
        if earlier and result.guarantee.says.canonical in kept:
            result = replace(result, weakened_by=earlier.review)
        if changed is None or next(was_broken):
            return replace(result, broken_before=True)
        assert result.proof.counterexample
        row = msgspec.json.encode(result.proof.counterexample.case)
        [replayed] = changed.language.replayer([changed.pair])([row])
        if not replayed.blamed:
            return replace(result, broken_before=bool(changed.pair.before))
        return replace(result, blamed=changed.edits[replayed.blamed[0]])

    return [explained(each) if each.state == "broken" else each for each in results]


def _unproven_items(result: GuaranteeResult, policy_set: PolicySet, owner: GuaranteesFile) -> Iterator[Item]:
    """Yields the items for a doubt. To accept one may weaken the guarantee, so they go to its reviewers."""
    guarantee = result.guarantee
    sentence = f"The prover could not tell whether {titled(guarantee)} holds in {policy_set.name}"
    details = (f"It says: {guarantee.says.words}", result.proof.unknown_reason or "")
    for terms in owner.review if guarantee.kind == "guarantee" else ():
        content = policy_set.name, guarantee.says.canonical, _meanings(policy_set), canonical_terms(terms)
        item_id = content_id("unproven guarantee", *content)
        yield Item(item_id, "unproven", None, sentence, terms, details, guards=owner.name)


def _left_broken(after: Side) -> Iterator[Problem]:
    for problem in (each.problems[0] for each in after.guarantees if each.problems):
        cause = f"this change leaves a broken file of guarantees alone: {problem.cause}"
        yield Problem(cause, problem.file, problem.line)
