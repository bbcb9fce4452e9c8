"""Compares what a verified tag says of who wrote and who merged each change with what the forge says."""

from dataclasses import dataclass, field
from datetime import datetime

from kernos_gitops.release.evidence import Evidence, MergedStep
from kernos_gitops.release.sources import ForgeFacts, History, MergeArchive


@dataclass(frozen=True)
class ProvenanceCheck:
    objections: list[str] = field(default_factory=list)
    """The forge contradicts the tag."""
    doubts: list[str] = field(default_factory=list)
    """The forge no longer says, as when an account was deleted or its list of pushes was trimmed."""
    notes: list[str] = field(default_factory=list)
    """The forge knows more of a direct push than the tag says."""


def confirm_provenance(history: History, archive: MergeArchive, evidence: Evidence) -> ProvenanceCheck:
    result = ProvenanceCheck()
    for merged in (each for step in evidence.steps for each in step.merged_steps):
        if not (made := merged.provenance):
            continue
        if merged.pull_request and not _is_on_the_forge(history, archive, merged):
            result.objections.append(f"the forge does not have {merged.label} as it is recorded")
        else:
            recorded = ForgeFacts(made.author, made.merged_by, made.merged_at)
            _compare(merged, recorded, archive.facts(merged, made.merged_at), result)
    return result


def _is_on_the_forge(history: History, archive: MergeArchive, merged: MergedStep) -> bool:
    chain = history.chain(merged.base, merged.head)
    found = archive.merged_step(chain, len(chain) - 1)
    return (found.base, found.pull_request) == (merged.base, merged.pull_request)


def _compare(merged: MergedStep, recorded: ForgeFacts, found: ForgeFacts, result: ProvenanceCheck) -> None:
    deed, label = "merged" if merged.pull_request else "pushed", merged.label
    questions = f"who wrote {label}", f"who {deed} {label}", f"when {label} was {deed}"
    for question, ours, theirs in zip(questions, recorded, found, strict=True):
        if _comparable(ours) == _comparable(theirs):
            continue
        if theirs is None:
            result.doubts.append(f"the forge no longer says {question}; the tag says {ours}")
        elif ours is None:
            # A release always learns of a pull request. A push may not be listed yet, or be tagged offline.
            lines = result.objections if merged.pull_request else result.notes
            lines.append(f"the tag does not say {question}; the forge says {theirs}")
        else:
            result.objections.append(f"as to {question}, the tag says {ours} and the forge {theirs}")


def _comparable(fact: str | datetime | None) -> object:
    return fact.lower() if isinstance(fact, str) else fact
