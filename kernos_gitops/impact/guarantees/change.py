"""This module proves the guarantees that a change bears on, and adds the results to what it does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kernos_gitops.config.side import GuaranteesFile, PolicySet, Side
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.impact.comparison import SetComparison
from kernos_gitops.impact.governance import canonical_terms
from kernos_gitops.impact.guarantees.blame import explained
from kernos_gitops.impact.guarantees.proving import GuaranteeCheck
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.guarantees.warnings import gap_warnings, idle_warnings, titled
from kernos_gitops.impact.guarantees.weakening import weakening_items
from kernos_gitops.impact.model import Impact, Item
from kernos_gitops.impact.replay import SetReplay, Watcher
from kernos_gitops.languages.guarantor import ClaimProof


class ChangeGuarantees:
    """These are the guarantees that one change must meet: those of the sets that it touches."""

    def __init__(self, before: Side, after: Side) -> None:
        """Raises ``InputError`` for a broken file of guarantees, unless the change has nothing to do with it.

        One that belongs to no set may be meant for any.
        """
        self._before, self._after = before, after
        touched = [(file, each) for file in after.guarantees for each in _touched(file, before, after)]
        problems = [each.misplaced for each in after.guarantees if each.misplaced]
        if problems := problems + [problem for file, _ in touched for problem in file.problems]:
            raise InputError(*dict.fromkeys(problems))
        self._checks = [(file, GuaranteeCheck(each, file.entries)) for file, each in touched if file.entries]
        proved = {(file.name, each.name) for file, each in touched}
        self._resting = [
            (file, GuaranteeCheck(each, file.entries))
            for file in after.guarantees
            for each in (after.sets[name] for name in file.sets if (file.name, name) not in proved)
            if file.entries
            and each.corpora != before.sets[each.name].corpora
            and all(m.policy for m in each.members)
        ]
        """Only the corpora of these sets change. Nothing is proved, but a new row may break a guarantee."""

    def proofs(self) -> list[list[ClaimProof]]:
        return [check.proofs() for _, check in self._checks]

    def watchers(self, compared: Sequence[SetComparison]) -> Mapping[SetComparison, Sequence[Watcher]]:
        """Returns what lets the replay of each set look for suspect rows, so that they are read only once."""
        checks = [check for _, check in (*self._checks, *self._resting)]
        found = {each: [c.is_suspect for c in checks if _is_of(each, c.set)] for each in compared}
        return {each: watchers for each, watchers in found.items() if watchers}

    def added_to(
        self,
        impact: Impact,
        proofs: Sequence[Sequence[ClaimProof]],
        replays: Mapping[SetComparison, SetReplay],
        run: JobRunner,
    ) -> Impact:
        """Returns what the change does, with how the guarantees fare and the items that they ask for."""
        before, after = self._before, self._after
        items, waived = weakening_items(before, after, raised={item.id for item in impact.items})
        results: list[GuaranteeResult] = []
        for (file, check), proved in zip(self._checks, proofs, strict=True):
            changed = next((each for each in replays if _is_of(each, check.set)), None)
            cleared, earlier = bool(changed and not replays[changed].is_suspect), _earlier(file, before)
            own = explained(check.results(proved, run, cleared=cleared), changed, earlier)
            results += own
            if not earlier or _said(earlier, before.sets.get(check.set.name)) != _said(file, check.set):
                # This goes by the proof alone. A row that shows a breach can be dropped without any review.
                undecided = [
                    each for each, proof in zip(own, proved, strict=True) if proof.state == "unknown"
                ]
                for each, doubts in _with_doubts(own, check.set, earlier or file):
                    (items if each in undecided else waived).extend(doubts)
        warnings = (
            *_left_broken(after),
            *self._odd_rows(replays),
            *idle_warnings(results),
            *gap_warnings(results),
        )
        return replace(
            impact,
            items=(*{item.id: item for item in items}.values(), *impact.items),
            warnings=tuple(dict.fromkeys([*impact.warnings, *warnings])),
            guarantees=tuple(results),
            waived_items=tuple(waived),
        )

    def _odd_rows(self, replays: Mapping[SetComparison, SetReplay]) -> Iterator[Problem]:
        """Warns of a recorded breach. To record what really happened never fails the gate."""
        for file, check in self._resting:
            if any(_is_of(each, check.set) and replayed.is_suspect for each, replayed in replays.items()):
                cause = f"a recorded case of {check.set.name} with a field of an odd type breaks a guarantee"
                hint = "`kernos-gitops check` shows it; the set's next version must stop that case"
                yield Problem(cause, file.file.path, hint=hint)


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
    """Returns what each policy says. One that cannot be read may say anything, so its bytes stand for it."""
    return [(m.name, m.policy.canonical if m.policy else m.file.digest) for m in policy_set.members]


def _said(file: GuaranteesFile, policy_set: PolicySet | None) -> object:
    """Returns all that the proofs depend on. While that stays, nobody is asked again about a doubt."""
    is_guarded = policy_set and policy_set.name in file.sets
    return [each.says.canonical for each in file.entries], policy_set and is_guarded and _meanings(policy_set)


def _is_of(changed: SetComparison, policy_set: PolicySet) -> bool:
    return (changed.name, changed.language) == (policy_set.name, policy_set.language)


def _with_doubts(
    results: Sequence[GuaranteeResult], policy_set: PolicySet, owner: GuaranteesFile
) -> Iterator[tuple[GuaranteeResult, list[Item]]]:
    """Yields each guarantee with the items that it has if it is not decided.

    To accept a doubt may weaken the guarantee, so they go to those who may weaken it.
    """
    policies = content_id("policies", policy_set.name, _meanings(policy_set))
    for result in (each for each in results if each.guarantee.kind == "guarantee"):
        says = result.guarantee.says
        sentence = f"The prover could not tell whether {titled(result.guarantee)} holds in {result.set}"
        details = f"It says: {says.words}", result.proof.unknown_reason or ""
        ids = {
            t: content_id("unproven guarantee", policies, says.canonical, canonical_terms(t))
            for t in owner.review
        }
        yield result, [Item(ids[t], "unproven", None, sentence, t, details, guards=owner.name) for t in ids]


def _left_broken(after: Side) -> Iterator[Problem]:
    for problem in (each.problems[0] for each in after.guarantees if each.problems):
        cause = f"this change leaves a broken file of guarantees alone: {problem.cause}"
        yield Problem(cause, problem.file, problem.line)
