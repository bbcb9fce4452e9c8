"""This module replays corpora through two policies, for `test` and for the kernel's route of that name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.jobs import Progress
from kernos_gitops.corpus.reader import Batch, scan
from kernos_gitops.languages.interface import Language, Outcome, PolicyPair


@dataclass
class Trial:
    """A trial is what the cases showed, in the shape of the kernel's own policy test."""

    cases: int = 0
    flips: list[tuple[int, str, int, Outcome, Outcome]] = field(default_factory=list)
    """Each flip has its index among all the rows, its file and line, and its outcome on each side."""
    type_warnings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """This counts rows with a field of an unexpected type, by file and by the warning's words."""
    files: set[str] = field(default_factory=set)
    """These are the corpora that held a case."""

    def as_json(self) -> dict[str, Json]:
        flips = [
            {
                "index": index,
                "a": before.decision.effect,
                "b": after.decision.effect,
                "rule_a": before.decision.clause.label,
                "rule_b": after.decision.clause.label,
            }
            for index, _, _, before, after in self.flips
        ]
        return {"cases": self.cases, "flips": flips}


def run_trial(
    language: Language, pair: PolicyPair, rows: Iterable[Batch], progress: Progress | None = None
) -> Trial:
    """Replays the rows through both sides, and returns those that flip."""
    trial = Trial()
    for batch, [found] in scan(rows, language.replayer([pair])):
        trial.flips += [
            (trial.cases + i, batch.file, batch.lines[i], old, new) for i, old, new in found.flips
        ]
        trial.type_warnings.update({(batch.file, phrase): n for phrase, n in found.type_warnings.items()})
        trial.files.add(batch.file)
        trial.cases += len(batch.rows)
        if progress:
            progress(trial.cases)
    return trial
