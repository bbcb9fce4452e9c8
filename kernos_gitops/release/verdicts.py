"""Holds what ``verify`` found of one tag, in words and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kernos_gitops.core.text import listed, utc_minute
from kernos_gitops.core.values import Json
from kernos_gitops.release.evidence import Evidence, MergedStep
from kernos_gitops.release.recorded_rejections import label_of
from kernos_gitops.release.sources import Tag

_WORDS = {
    "verified": "verified",
    "confirmed": "verified, and confirmed on the forge",
    "partly_confirmed": "verified, but only partly confirmed on the forge",
    "failed": "FAILED",
}


class OpenPoint(NamedTuple):
    """Tells of something in a tag that was not confirmed."""

    about: Literal["tag", "provenance", "approval", "permission", "rejection"]
    detail: str


@dataclass(frozen=True)
class TagVerdict:
    tag: Tag
    verdict: Literal["verified", "confirmed", "partly_confirmed", "failed"]
    problems: Sequence[str] = ()
    unconfirmed: Sequence[OpenPoint] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()

    def lines(self) -> Iterator[str]:
        """Yields the verdict and its causes. Offline, one note says for all tags what git cannot show."""
        yield f"{self.tag.name}: {_WORDS[self.verdict]}"
        yield from (f"  {problem}" for problem in self.problems)
        yield from (f"  note: {note}" for note in self.notes)
        yield from (
            f"  not confirmed: {each.detail}" for each in self.unconfirmed if self.verdict != "verified"
        )
        yield from (f"  warning: {warning}" for warning in self.warnings)

    def as_json(self) -> dict[str, Json]:
        return {
            "tag": self.tag.name,
            "policy": self.tag.policy,
            "version": self.tag.version,
            "commit": self.tag.commit,
            "verdict": self.verdict,
            "problems": self.problems,
            "unconfirmed": [each._asdict() for each in self.unconfirmed],
            "warnings": self.warnings,
            "notes": self.notes,
        }


def beyond_git(evidence: Evidence) -> list[OpenPoint]:
    """Returns what the tag claims that only the forge can confirm."""
    points = [OpenPoint("tag", "that the forge has this tag, on its default branch")]
    for step in evidence.steps:
        points += [
            OpenPoint("provenance", claim) for merged in step.merged_steps for claim in _claims(merged)
        ]
        for login in dict.fromkeys(decided.login for decided in step.decisions()):
            points.append(OpenPoint("approval", f"that {login} approved {step.label} as recorded"))
            points.append(OpenPoint("permission", f"that {login} has the access to approve"))
        for each in step.rejections or ():
            points.append(OpenPoint("rejection", f"that {label_of(each)} was written and ended as recorded"))
    return [OpenPoint(about, f"git alone cannot show {detail}") for about, detail in dict.fromkeys(points)]


def _claims(merged: MergedStep) -> Iterator[str]:
    if merged.pull_request:
        yield f"that commit {merged.head[:12]} came from {merged.label}"
    if made := merged.provenance:
        deed = "merged" if merged.pull_request else "pushed"
        how = f" by {made.merged_by}" if made.merged_by else ""
        how += f" at {utc_minute(made.merged_at)}" if made.merged_at else ""
        claims = [made.author and f"written by {made.author}", how and deed + how]
        if any(claims):
            yield f"that {merged.label} was {listed([claim for claim in claims if claim])}"
