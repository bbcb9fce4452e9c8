"""Reports the result of a release, in words and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import listed
from kernos_gitops.core.values import Json
from kernos_gitops.release.evidence import Evidence, MergedStep
from kernos_gitops.release.judgement import Judgement, item_entry
from kernos_gitops.release.plan import ReleasePlan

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
        for judgement in plan.unreviewed:
            yield from self._refusal(judgement)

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

    def _place(self, judgement: Judgement) -> MergedStep:
        last = judgement.landings[-1]
        return msgspec.structs.replace(last, issue=last.issue or self.issues.get(last.head))

    def _refusal(self, judgement: Judgement) -> Iterator[str]:
        label, place = listed([each.label for each in judgement.landings]), self._place(judgement)
        if faults := _faults(judgement):
            yield f"- {label} left a file that cannot be read. Mend it, or revert the change."
            yield from (f"    {fault}" for fault in faults[:_ITEMS_SHOWN])
            return
        number, items = place.pull_request or place.issue, judgement.unreviewed
        where = f" on #{number}" if number else ""
        yield f"- The change from {label} is not reviewed. Approve it late{where}, or revert it."
        for item in items[:_ITEMS_SHOWN]:
            yield f"    {item.id} {judgement.state.items[item.id].state}: {item.sentence}"
        if items[_ITEMS_SHOWN:]:
            yield f"    and {len(items) - _ITEMS_SHOWN:,} more"

    def _unreviewed(self, judgement: Judgement) -> dict[str, Json]:
        place = self._place(judgement)
        items = [
            msgspec.to_builtins(item_entry(item)) | {"state": judgement.state.items[item.id].state}
            for item in judgement.unreviewed
        ]
        commits = {"base": judgement.step.base, "head": judgement.step.head}
        return commits | {"pull_request": place.pull_request, "issue": place.issue, "items": items}


def _note(evidence: Evidence) -> str:
    return " (baseline)" if not evidence.since else "" if evidence.content.file else " (deleted)"


def _faults(judgement: Judgement) -> list[str]:
    found = judgement.found
    return [problem.headline for problem in found.problems] if isinstance(found, InputError) else []
