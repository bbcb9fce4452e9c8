"""Lists the guarantees of a version for its evidence, and proves them again for ``verify``."""

from collections.abc import Iterator

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.guarantees.warnings import breach_problem, titled
from kernos_gitops.release.evidence import Evidence, GuaranteeEntry, Since
from kernos_gitops.release.sources import History

_LONGEST_WORDS = 300


def guarantee_entries(
    history: History, commit: str, name: str, since: Since | None
) -> tuple[GuaranteeEntry, ...]:
    """Returns the guarantees of a policy's sets. Raises ``InputError`` if one is broken or cannot be read."""
    results = _results(history, commit, name, since)
    if broken := [breach_problem(each) for each in results if each.state == "broken"]:
        raise InputError(*broken)
    return tuple(map(_entry, results))


def guarantee_mismatches(history: History, evidence: Evidence) -> Iterator[str]:
    """Yields each way that the guarantees at a tag's commit are not as it lists them."""
    if not isinstance(evidence.guarantees, tuple):
        return  # The first format knew none.
    try:
        results = _results(history, evidence.commit, evidence.policy, evidence.since)
    except InputError as error:
        yield f"its guarantees cannot be proved: {error.problems[0].headline}"
        return
    listed = [(each.file, each.name, each.set, each.kind) for each in evidence.guarantees]
    if listed != [(r.guarantee.file, r.guarantee.name, r.set, r.guarantee.kind) for r in results]:
        yield "its guarantees are not those of its commit"
        return
    for entry, result in zip(evidence.guarantees, results, strict=True):
        if result.state == "broken":
            yield breach_problem(result).headline
        elif result.state == "unknown" and entry.state == "holds":
            yield f"{titled(result.guarantee)} is recorded as proved, but the prover cannot decide it"
        elif _entry(result).id != entry.id:
            yield f"{titled(result.guarantee)} does not say what is recorded"


def _results(history: History, commit: str, name: str, since: Since | None) -> list[GuaranteeResult]:
    """Proves the guarantees of the policy's sets, and of those that it has left since the last release."""
    side = history.side(commit)
    if misplaced := [each.misplaced for each in side.guarantees if each.misplaced]:
        raise InputError(*misplaced)
    guarded = {key for each in side.guarantees for key in each.sets}
    chain = history.chain(since.commit, commit) if since and guarded else ()
    left = {peer for each in chain for peer in history.outline(each).peers(name)}
    peers = {name} | (left - history.outline(commit).peers(name))
    own = (key for key in sorted(guarded) if any(member.name in peers for member in side.sets[key].members))
    return [result for key in own for result in history.guarantees(commit, key)]


def _entry(result: GuaranteeResult) -> GuaranteeEntry:
    guarantee = result.guarantee
    return GuaranteeEntry(
        name=guarantee.name,
        kind=guarantee.kind,
        file=guarantee.file,
        set=result.set,
        id=content_id("guarantee", guarantee.says.canonical),
        says=guarantee.says.words[:_LONGEST_WORDS],
        state="holds" if result.state == "holds" else "unknown",
    )
