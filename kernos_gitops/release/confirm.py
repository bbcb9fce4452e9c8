"""Holds a verified tag's approval records to the comments that the forge has."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple, Protocol

from kernos_gitops.impact.model import Impact
from kernos_gitops.release.earlier_words import approvals_in
from kernos_gitops.release.evidence import Evidence, MergedStep, StepEntry
from kernos_gitops.release.judgement import bearing_on
from kernos_gitops.release.recheck import as_recorded
from kernos_gitops.release.sources import History, ReviewedChange
from kernos_gitops.review.inputs import Comment, Permission
from kernos_gitops.review.pooling import pool_together
from kernos_gitops.review.state import ReviewState


class Testimony(Protocol):
    """What the forge still has on the landings that a tag records."""

    def landing(self, chain: Sequence[str], index: int) -> MergedStep:
        """The pull request or direct commit that brought ``chain[index]``. It lies within the chain."""

    def starts_inside_a_stack(self, landing: MergedStep) -> bool:
        """Whether it leaves out lower pull requests that were merged with it."""

    def hearing(self, landing: MergedStep, started: datetime, *, co_authors: bool) -> ReviewedChange:
        """Statuses expire, and with them the forge's own date for the start of the review. So it is given."""

    @property
    def met_todays_gate(self) -> Callable[[MergedStep], bool]:
        """Whether the forge shows that a gate with today's rules of review judged it."""


@dataclass(frozen=True)
class Confirmation:
    objections: list[str]
    notes: list[str] = field(default_factory=list)


class Doubt(NamedTuple):
    words: str
    unanswered: bool
    """The forge did not say. Otherwise it said that the permission is gone."""


def confirm(history: History, testimony: Testimony, evidence: Evidence, now: datetime) -> Confirmation:
    """A tag does not say which version made it. So the earlier rules hold, unless today's gate was there."""
    result = Confirmation([])
    for step in (step for step in evidence.steps if step.items):
        places = [_places(history, testimony, evidence, each) for each in step.landings]
        if strange := [each for each, found in zip(step.landings, places, strict=True) if not found]:
            result.objections.append(f"the forge does not have {strange[0].label} as it is recorded")
            continue
        found, landings = history.assess(step.base, step.head), [each for some in places for each in some]
        assert isinstance(found, Impact)
        impact = as_recorded(step, bearing_on(evidence.policy, found, history), history.side(step.base))
        missing = _missing(step, impact, landings, testimony, now, earlier=False)
        if not missing:
            continue
        if _missing(step, impact, landings, testimony, now, earlier=True) or any(
            map(testimony.met_todays_gate, landings)
        ):
            result.objections.extend(
                f"{step.label}: the forge has no approval of {item} as it is recorded" for item in missing
            )
        else:
            result.notes.append(
                f"{step.label} was approved by the rules of an earlier version. Today's would not count "
                "that approval, for its wording or because its writer is a co-author"
            )
    return result


def lapsed(
    evidence: Evidence, permission_of: Callable[[str], Permission], former: Collection[str]
) -> Iterator[Doubt]:
    """The forge tells only today's permissions. Someone who has left looks like someone who never had any."""
    for step in evidence.steps:
        for login, basis in sorted({(each.login, each.basis) for each in step.decisions()}):
            permission = "admin" if login.lower() in former else permission_of(login.lower())
            who, needed = f"{login}, who approved {step.label},", "admin" if basis == "admin" else "write"
            if permission == "unknown":
                yield Doubt(f"the forge does not tell this token whether {who} has {needed} permission", True)
            elif permission not in ("admin", needed):
                yield Doubt(f"{who} has no {needed} permission today", False)


def _places(
    history: History, testimony: Testimony, evidence: Evidence, landing: MergedStep
) -> list[MergedStep]:
    """Where the landing's approvals and makers are found. There are none if the forge tells another story.

    A direct push may be recorded for a pull request that the forge was slow to name. Its makers stay barred.
    """
    chain = history.chain(landing.base, landing.head)
    found = testimony.landing(chain, len(chain) - 1)
    if not landing.pull_request:
        return [found, landing] if found.pull_request else [landing]
    if (found.base, found.pull_request) != (landing.base, landing.pull_request):
        return []
    follows_a_release = evidence.since is not None and evidence.since.commit == landing.base
    return [landing] if follows_a_release or not testimony.starts_inside_a_stack(landing) else []


def _missing(
    step: StepEntry,
    impact: Impact,
    landings: Sequence[MergedStep],
    testimony: Testimony,
    now: datetime,
    *,
    earlier: bool,
) -> list[str]:
    """The items that are not approved as the step records, by today's rules of review or the earlier ones."""
    started = step.started() or now
    hearings = [_as_then(step, testimony.hearing(each, started, co_authors=not earlier)) for each in landings]
    if earlier:
        hearings = [
            replace(each, comments=[_as_read_then(step, c) for c in each.comments]) for each in hearings
        ]

    @cache
    def review_by(logins: frozenset[str]) -> ReviewState:
        return pool_together(impact, [_only(logins, each) for each in hearings], now)

    # In joined steps, an admin may have decided one item because the approver of another had left by then.
    is_joined = [(each.base, each.head) for each in step.landings] != [(step.base, step.head)]
    missing = []
    for item in impact.items:
        deciders = step.decisions(item.id if is_joined else None)
        review = review_by(frozenset(each.login.lower() for each in deciders)).items[item.id]
        said = {(r.comment, r.login, r.reason, r.late, r.at) for r in review.rulings}
        recorded = {
            (d.comment, d.login, _stand_in(step, d.reason) if earlier else d.reason, d.late, d.ts)
            for d in step.decisions(item.id)
        }
        if review.state != "approved" or not recorded <= said:
            missing.append(item.id)
    return missing


def _as_then(step: StepEntry, hearing: ReviewedChange) -> ReviewedChange:
    """With the commands of the recorded comments alone, and with the permissions of that time.

    An admin decided because no approver could. That one can today says nothing against it.
    """
    decisions, people = step.decisions(), hearing.people
    then: dict[str, Permission] = {each.login.lower(): "write" for each in decisions}
    then |= {each.login.lower(): "admin" for each in decisions if each.basis == "admin"}
    # A self-review does not say by which office it counted. An unknown permission is reported as a doubt.
    then |= {
        each.login.lower(): "admin"
        for each in decisions
        if each.basis == "self" and people.permission(each.login.lower()) in ("admin", "unknown")
    }
    keys = {each.comment for each in decisions}
    # The others only show what an approval repeats: marked as edited, they count for nothing. A text that
    # may have been edited since, as a description can be, does not show what was there at the time.
    comments = [
        each if each.key in keys else replace(each, edited=True)
        for each in hearing.comments
        if each.key in keys or (each.edited is False and each.key != "description")
    ]
    return replace(
        hearing, comments=comments, people=replace(people, permission=lambda login: then.get(login, "none"))
    )


def _only(logins: Collection[str], change: ReviewedChange) -> ReviewedChange:
    """Returns the change as if nobody but these people had write permission."""
    permission = change.people.permission
    people = replace(change.people, permission=lambda login: permission(login) if login in logins else "none")
    return replace(change, people=people)


def _as_read_then(step: StepEntry, comment: Comment) -> Comment:
    """The comment's approvals alone, in a form that today's rules read as the earlier ones did."""
    lines = (
        f"/kernos approve {' '.join(ids)} {_stand_in(step, reason)}"
        for ids, reason in (() if comment.edited else approvals_in(comment.body))
    )
    return replace(comment, body="\n".join(lines), by_mail=False, refused_as_repeat=False)


def _stand_in(step: StepEntry, reason: str) -> str:
    """Plain words in place of a reason. They differ for each reason that the step records."""
    reasons = [each.reason for each in step.decisions()]
    return f"reason {reasons.index(reason)}" if reason in reasons else "another reason"
