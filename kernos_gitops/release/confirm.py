"""Compares a verified tag's approval records with the comments that the forge has."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple, Protocol

from kernos_gitops.core.text import listed
from kernos_gitops.impact.model import Impact
from kernos_gitops.release.evidence import Decided, EndingEntry, Evidence, MergedStep, StepEntry
from kernos_gitops.release.first_format import as_read_then, placeholder_reason, with_former_ids
from kernos_gitops.release.recheck import as_recorded
from kernos_gitops.release.recorded_rejections import label_of, unconfirmed
from kernos_gitops.release.sources import History, ReviewedChange
from kernos_gitops.release.step_review import as_shown, bearing_on
from kernos_gitops.review.inputs import Permission
from kernos_gitops.review.pooling import pool_together
from kernos_gitops.review.requirement import Requirement
from kernos_gitops.review.state import ReviewState

_CURE = "use the token of someone with write permission, or on Gitea an admin's"


class ForgeRecords(Protocol):
    """Tells what the forge still has on the merged steps that a tag records."""

    def merged_step(self, chain: Sequence[str], index: int) -> MergedStep:
        """Returns the pull request or direct commit that brought ``chain[index]``, within the chain."""

    def starts_inside_a_stack(self, merged: MergedStep) -> bool:
        """Whether it leaves out lower pull requests that were merged with it."""

    def below(self, merged: MergedStep) -> Sequence[MergedStep]:
        """Returns the lower pull requests that were merged with it."""

    def reviewed_change(self, merged: MergedStep, started: datetime, *, co_authors: bool) -> ReviewedChange:
        """Returns its comments and people. ``started`` is given, since the statuses that show it expire."""

    @property
    def met_todays_gate(self) -> Callable[[MergedStep], bool]:
        """Whether the forge shows that a gate with today's rules of review judged it."""


@dataclass(frozen=True)
class Confirmation:
    """Holds what the forge says against a tag. The tag is confirmed if there is no objection."""

    objections: list[str]
    notes: list[str] = field(default_factory=list)


class UnconfirmedApprover(NamedTuple):
    """Tells of an approver whose permission the forge does not confirm today."""

    words: str
    unanswered: bool
    """Whether the forge did not say. Otherwise it said that the permission is gone."""
    cure: str | None = None
    """This says how to get an answer, unless the words do."""


def confirm(history: History, forge: ForgeRecords, evidence: Evidence, now: datetime) -> Confirmation:
    """Confirms a tag's approvals and rejections."""
    result, history = Confirmation([]), history.as_of(evidence.commit)
    for step in (step for step in evidence.steps if step.items):
        places = [_places(history, forge, evidence, each) for each in step.merged_steps]
        if strange := [each for each, found in zip(step.merged_steps, places, strict=True) if not found]:
            result.objections.append(f"the forge does not have {strange[0].label} as it is recorded")
            continue
        merged_steps = [each for some in places for each in some]
        found = history.assess(step.base, step.head, guarantees=not step.is_first_format)
        assert isinstance(found, Impact)
        shown = as_shown(step, found)
        own = bearing_on(evidence.policy, shown, history)
        impact = _with_the_rest(as_recorded(step, own, history.side(step.base)), own, shown)
        _confirm_rejections(step, merged_steps, forge, step.started() or now, result)
        missing_by_rules = partial(_missing, step, impact, found, merged_steps, forge, now)
        missing = missing_by_rules(earlier=False)
        if not missing:
            continue
        # The first format does not say which version wrote it, so the earlier rules are tried too.
        if (
            not step.is_first_format
            or missing_by_rules(earlier=True)
            or any(map(forge.met_todays_gate, merged_steps))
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


def _confirm_rejections(
    step: StepEntry,
    merged_steps: Sequence[MergedStep],
    forge: ForgeRecords,
    started: datetime,
    result: Confirmation,
) -> None:
    """Adds what the forge says against the step's rejections. A stack's lower pull requests are read last."""
    read = partial(forge.reviewed_change, started=started, co_authors=True)
    left = unconfirmed(step.rejections, list(map(read, merged_steps))) if step.rejections else []
    for lower in (lower for each in merged_steps if left for lower in forge.below(each)):
        left = unconfirmed(left, [read(lower)])
    for each in left:
        # Someone without access can still delete their comment, which must not stop a released version.
        lines = result.notes if each.state == "lost_access" else result.objections
        lines.append(f"{step.label}: the forge does not have {label_of(each)} as it is recorded")


def unconfirmed_approvers(
    evidence: Evidence, permission_of: Callable[[str], Permission], former: Collection[str]
) -> Iterator[UnconfirmedApprover]:
    """Yields the approvers who lack their permission today. The forge cannot say if they ever had it."""
    for step in evidence.steps:
        deeds = {(each.login, "approved", each.basis == "admin") for each in step.decisions()}
        deeds |= {(each.login, "dismissed a rejection of", True) for each in step.dismissals()}
        for login, deed, as_admin in sorted(deeds):
            permission = "admin" if login.lower() in former else permission_of(login.lower())
            who, needed = f"{login}, who {deed} {step.label},", "admin" if as_admin else "write"
            if permission == "unknown":
                yield UnconfirmedApprover(
                    f"the forge does not tell this token whether {who} has {needed} permission", True, _CURE
                )
            elif permission not in ("admin", needed):
                yield UnconfirmedApprover(f"{who} has no {needed} permission today", False)


def unconfirmed_members(
    history: History,
    evidence: Evidence,
    members_of: Callable[[str], Collection[str] | None],
    former: Collection[str],
) -> Iterator[UnconfirmedApprover]:
    """Yields the approvers whom the forge lists today in none of the teams that the tag records for them."""
    history = history.as_of(evidence.commit)
    for step in evidence.steps:
        for login, teams in sorted({(each.login, each.teams) for each in _by_a_team_alone(history, step)}):
            if login.lower() in former:
                continue
            found = [members_of(team) for team in teams]
            if any(login.lower() in members for members in found if members):
                continue
            who, where = f"{login}, who approved {step.label},", f"in the team {listed(teams, 'or')}"
            if None in found:
                cure = "set GITHUB_TOKEN_FOR_TEAMS to a token that can read teams"
                yield UnconfirmedApprover(f"the forge does not tell whether {who} is {where}; {cure}", True)
            else:
                yield UnconfirmedApprover(f"{who} is not {where} today", False)


def _by_a_team_alone(history: History, step: StepEntry) -> Iterator[Decided]:
    """Yields the decisions that rest on a team, since the directory does not allow them."""
    for each in (each for each in step.decisions() if each.teams):
        found = history.assess(step.base, step.head)
        assert isinstance(found, Impact)
        needs = (Requirement(i.terms, found.approval_rules) for i in found.items if i.id == each.approval_id)
        if not any(requirement.allows(each.login, "approver") for requirement in needs):
            yield each


def _places(
    history: History, forge: ForgeRecords, evidence: Evidence, merged: MergedStep
) -> list[MergedStep]:
    """Returns where a merged step's approvals and makers are, or nothing if the forge contradicts the tag.

    A direct push may be recorded for a pull request that the forge was slow to name. Its makers stay barred.
    """
    chain = history.chain(merged.base, merged.head)
    found = forge.merged_step(chain, len(chain) - 1)
    if not merged.pull_request:
        return [found, merged] if found.pull_request else [merged]
    if (found.base, found.pull_request) != (merged.base, merged.pull_request):
        return []
    follows_a_release = evidence.since is not None and evidence.since.commit == merged.base
    return [merged] if follows_a_release or not forge.starts_inside_a_stack(merged) else []


def _with_the_rest(recorded: Impact, own: Impact, whole: Impact) -> Impact:
    """Adds the items and sets of other policies, so that their ids do not pass for ids that are gone."""
    items, sets = {item.id for item in own.items}, {each.name for each in own.sets}
    return replace(
        recorded,
        items=(*recorded.items, *(item for item in whole.items if item.id not in items)),
        sets=(*recorded.sets, *(each for each in whole.sets if each.name not in sets)),
    )


def _missing(
    step: StepEntry,
    impact: Impact,
    present: Impact,
    merged_steps: Sequence[MergedStep],
    forge: ForgeRecords,
    now: datetime,
    *,
    earlier: bool,
) -> list[str]:
    """Returns the items that are not approved as recorded, by today's rules of review or the earlier ones.

    ``impact`` has the items that the tag records, and ``present`` those that this version makes.
    """
    started = step.started() or now
    changes = [
        _as_then(step, forge.reviewed_change(each, started, co_authors=not earlier)) for each in merged_steps
    ]
    if step.is_first_format:
        changes = [with_former_ids(each, present) for each in changes]
    if earlier:
        changes = [as_read_then(step, each) for each in changes]

    @cache
    def review_by(logins: frozenset[str]) -> ReviewState:
        return pool_together(impact, [_only(logins, each) for each in changes], now)

    # In joined steps, an admin may have decided one item because the approver of another had left by then.
    is_joined = [(each.base, each.head) for each in step.merged_steps] != [(step.base, step.head)]
    missing = []
    for item in step.items:
        deciders: list[Decided | EndingEntry] = [
            *step.decisions(item.id if is_joined else None),
            *step.dismissals(),
        ]
        review = review_by(frozenset(each.login.lower() for each in deciders)).items[item.id]
        rulings = list(review.rulings)
        # An admin may also have filled a place that only the settings in between asked for.
        for each in step.decisions(item.id) if is_joined else ():
            if each.basis == "admin":
                rulings += review_by(frozenset([each.login.lower()])).items[item.id].rulings
        said = {(r.comment, r.login, r.reason, r.late, r.at) for r in rulings}
        recorded = {
            (d.comment, d.login, placeholder_reason(step, d.reason) if earlier else d.reason, d.late, d.ts)
            for d in step.decisions(item.id)
        }
        if review.state != "approved" or not recorded <= said:
            missing.append(item.id)
    return missing


def _as_then(step: StepEntry, change: ReviewedChange) -> ReviewedChange:
    """Returns the change with only the recorded comments' commands, and that time's permissions and teams.

    An admin decided because no approver could. That one can today says nothing against it.
    """
    decisions, people = step.decisions(), change.people
    then: dict[str, Permission] = {each.login.lower(): "write" for each in decisions}
    then |= {each.login.lower(): "admin" for each in decisions if each.basis == "admin"}
    # A self-review does not say by which office it counted. An unknown permission is reported as a doubt.
    then |= {
        each.login.lower(): "admin"
        for each in decisions
        if each.basis == "self" and people.permission(each.login.lower()) in ("admin", "unknown")
    }
    then |= {each.login.lower(): "admin" for each in step.dismissals()}
    # A rejection withdraws an approval, which can let an item escalate. So it counts, with what ended it.
    keys = {each.comment for each in decisions}
    for ended in step.rejections or ():
        keys |= {ended.comment, ended.ended_by.comment} if ended.ended_by else set()
    # The others only show what an approval repeats: marked as edited, they count for nothing. A text that
    # may have been edited since, as a description can be, does not show what was there at the time.
    comments = [
        each if each.key in keys else replace(each, edited=True)
        for each in change.comments
        if each.key in keys or (each.edited is False and each.key != "description")
    ]
    people = replace(
        people,
        permission=lambda login: then.get(login, "none"),
        team_members=lambda team: frozenset(each.login.lower() for each in decisions if team in each.teams),
    )
    return replace(change, comments=comments, people=people)


def _only(logins: Collection[str], change: ReviewedChange) -> ReviewedChange:
    """Returns the change as if nobody but these people had write permission."""
    permission = change.people.permission
    people = replace(change.people, permission=lambda login: permission(login) if login in logins else "none")
    return replace(change, people=people)
