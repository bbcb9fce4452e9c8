"""Two policies on some corpora, in the shape of the kernel's own policy test."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kernos_gitops.core.values import Json
from kernos_gitops.corpus.reader import Batch
from kernos_gitops.languages.interface import Language, Outcome, PolicyPair


@dataclass
class Trial:
    cases: int = 0
    flips: list[tuple[int, str, int, Outcome, Outcome]] = field(default_factory=list)
    """Each flip's index among all the rows, its file and line, and its outcome on each side."""
    type_warnings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By file and phrase."""
    files: set[str] = field(default_factory=set)
    """The corpora that held a case."""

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
    language: Language,
    pair: PolicyPair,
    batches: Iterable[Batch],
    progress: Callable[[int], None] | None = None,
) -> Trial:
    trial, replayer = Trial(), language.replayer([pair])
    for batch in batches:
        [tally] = batch.through(replayer)
        trial.flips += [
            (trial.cases + i, batch.file, batch.lines[i], before, after) for i, before, after in tally.flips
        ]
        trial.type_warnings.update(
            {(batch.file, phrase): count for phrase, count in tally.type_warnings.items()}
        )
        trial.files.add(batch.file)
        trial.cases += len(batch.rows)
        if progress:
            progress(trial.cases)
    return trial
