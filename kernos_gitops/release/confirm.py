"""Holds a verified tag's approval records to the comments that the forge has."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import datetime

from kernos_gitops.impact.model import Impact
from kernos_gitops.release.evidence import Evidence, Landing, StepEntry
from kernos_gitops.release.judgement import bearing_on, pooled_review
from kernos_gitops.release.recount import as_recorded
from kernos_gitops.release.sources import Archive, Hearing, History
from kernos_gitops.review.inputs import Permission


def unconfirmed(history: History, archive: Archive, evidence: Evidence, now: datetime) -> Iterator[str]:
    for step in evidence.steps:
        found = history.assess(step.base, step.head)
        assert isinstance(found, Impact)
        if not step.items:
            continue
        hearings = [_hearings(history, archive, each) for each in step.landings]
        if strange := [each for each, heard in zip(step.landings, hearings, strict=True) if not heard]:
            yield f"the forge does not have {strange[0].label} as it is recorded"
            continue
        impact = as_recorded(step, bearing_on(evidence.policy, found, history), history.side(step.base))
        state = pooled_review(impact, [_as_then(step, each) for heard in hearings for each in heard], now)
        for item in impact.items:
            review = state.items[item.id]
            said = {(r.comment, r.login, r.reason, r.late, r.at) for r in review.rulings}
            recorded = {(d.comment, d.login, d.reason, d.late, d.ts) for d in step.decisions(item.id)}
            if review.state != "approved" or not recorded <= said:
                yield f"{step.label}: the forge has no approval of {item.id} as it is recorded"


def lapsed(
    evidence: Evidence, permission_of: Callable[[str], Permission], former: Collection[str]
) -> Iterator[str]:
    """The forge tells only today's permissions. Someone who has left looks like someone who never had any."""
    for step in evidence.steps:
        for login, basis in sorted({(each.login, each.basis) for each in step.decisions()}):
            permission = "admin" if login.lower() in former else permission_of(login.lower())
            if permission == "none" or (basis == "admin" and permission != "admin"):
                needed = "admin" if basis == "admin" else "write"
                yield f"{login}, who approved {step.label}, has no {needed} permission today"


def _hearings(history: History, archive: Archive, landing: Landing) -> list[Hearing]:
    """None at all if the forge tells another story.

    A direct push may be recorded for a pull request that the forge was slow to name. Its makers stay barred.
    """
    chain = history.chain(landing.base, landing.head)
    found = archive.landing(chain, len(chain) - 1)
    if landing.pull_request:
        return (
            [archive.hearing(landing)]
            if (found.base, found.pull_request) == (landing.base, landing.pull_request)
            else []
        )
    return [archive.hearing(each) for each in ([found, landing] if found.pull_request else [landing])]


def _as_then(step: StepEntry, hearing: Hearing) -> Hearing:
    """With the recorded comments alone, and with the permissions and the clock of that time.

    An admin decided because no approver could. That one can today says nothing against it.
    """
    decisions, people = step.decisions(), hearing.people
    then: dict[str, Permission] = {each.login.lower(): "write" for each in decisions}
    then |= {each.login.lower(): "admin" for each in decisions if each.basis == "admin"}
    # A self-review does not say by which office it counted.
    then |= {
        each.login.lower(): "admin"
        for each in decisions
        if each.basis == "self" and people.permission(each.login.lower()) == "admin"
    }
    keys = {each.comment for each in decisions}
    # Statuses expire, and with them the forge's own date for the start of the review.
    escalated = any(each.basis == "escalation" for each in decisions)
    return replace(
        hearing,
        comments=[comment for comment in hearing.comments if comment.key in keys],
        people=replace(people, permission=lambda login: then.get(login, "none")),
        started=(step.started() if escalated else None) or hearing.started,
    )
