"""Reports the result of a release, in words and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import listed
from kernos_gitops.core.values import Json
from kernos_gitops.impact.model import Item
from kernos_gitops.release.evidence import Evidence, MergedStep
from kernos_gitops.release.plan import ReleasePlan
from kernos_gitops.release.step_review import StepReview, item_entry
from kernos_gitops.report.json import rejection_as_json

_ITEMS_SHOWN = 20
_NOT_ADOPTED = (
    "Nothing is tagged, because this repository has no baseline yet. To adopt releases, run "
    "`kernos-gitops release --baseline` on the default branch, and push the tags."
)


@dataclass
class ReleaseResult:
    plan: ReleasePlan
    dry_run: bool = False
    issues: dict[str, int] = field(default_factory=dict)
    """This run opened these issues, by the commit of their direct push."""

    @property
    def tags(self) -> list[str]:
        return [each.tag for each in self.plan.versions]

    def lines(self) -> Iterator[str]:
        plan, at = self.plan, self.plan.commit[:12]
        for each in plan.versions:
            yield f"{'Would tag' if self.dry_run else 'Tagged'} {each.tag} on {each.commit[:12]}{_note(each)}"
        if not plan.adopted:
            yield _NOT_ADOPTED
        elif not plan.versions and not plan.refused:
            yield f"Nothing to release at {at}"
        if plan.refused:
            yield f"Release refused at {at}" + (f": no version for {listed(plan.held)}" if plan.held else "")
        yield from (f"- {problem}" for problem in plan.problems)
        for step_review in plan.unreviewed:
            yield from self._refusal(step_review)

    def as_json(self) -> dict[str, Json]:
        plan = self.plan
        versions = [
            {"tag": each.tag, "policy": each.policy, "version": each.version, "commit": each.commit}
            for each in plan.versions
        ]
        return {
            "schema": "kernos-gitops.release/1",
            "commit": plan.commit,
            "adopted": plan.adopted,
            "dry_run": self.dry_run,
            "versions": versions,
            "held": plan.held,
            "unreviewed": list(map(self._unreviewed, plan.unreviewed)),
            "problems": plan.problems + [cause for each in plan.unreviewed for cause in _faults(each)],
        }

    def _place(self, step_review: StepReview) -> MergedStep:
        last = step_review.merged_steps[-1]
        return msgspec.structs.replace(last, issue=last.issue or self.issues.get(last.head))

    def _refusal(self, step_review: StepReview) -> Iterator[str]:
        label, place = listed([each.label for each in step_review.merged_steps]), self._place(step_review)
        if faults := _faults(step_review):
            yield f"- {label} left a file that cannot be read. Mend it, or revert the change."
            yield from (f"    {fault}" for fault in faults[:_ITEMS_SHOWN])
            return
        number, items = place.pull_request or place.issue, _unapproved(step_review)
        where = f" on #{number}" if number else ""
        yield f"- The change from {label} is not reviewed. Approve it late{where}, or revert it."
        for rejection in step_review.state.holding[:_ITEMS_SHOWN]:
            yield f"    {rejection.ids[0]} gone, but still rejected by {rejection.login}: {rejection.reason}"
        for item in items[:_ITEMS_SHOWN]:
            yield f"    {item.id} {step_review.state.items[item.id].state}: {item.sentence}"
        if items[_ITEMS_SHOWN:]:
            yield f"    and {len(items) - _ITEMS_SHOWN:,} more"

    def _unreviewed(self, step_review: StepReview) -> dict[str, Json]:
        place = self._place(step_review)
        items = [
            msgspec.to_builtins(item_entry(item)) | {"state": step_review.state.items[item.id].state}
            for item in _unapproved(step_review)
        ]
        rejections = [rejection_as_json(each) for each in step_review.rejections if each.ending is None]
        commits = {"base": step_review.step.base, "head": step_review.step.head}
        return commits | {
            "pull_request": place.pull_request,
            "issue": place.issue,
            "items": items,
            "rejections": rejections,
        }


def _unapproved(step_review: StepReview) -> list[Item]:
    return [item for item in step_review.unreviewed if step_review.state.items[item.id].state != "approved"]


def _note(evidence: Evidence) -> str:
    return " (baseline)" if not evidence.since else "" if evidence.content.file else " (deleted)"


def _faults(step_review: StepReview) -> list[str]:
    found = step_review.impact
    return [problem.headline for problem in found.problems] if isinstance(found, InputError) else []
