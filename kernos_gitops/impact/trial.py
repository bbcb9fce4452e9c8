"""Two policies on one corpus, in the shape of the kernel's own policy test."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kernos_gitops.corpus import Batch
from kernos_gitops.language import Json, Language, Outcome, Pair


@dataclass
class Trial:
    cases: int = 0
    flips: list[tuple[int, int, Outcome, Outcome]] = field(default_factory=list)
    """Each flip's index among the rows, its line, and its outcome on each side."""
    oddities: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Json]:
        flips = [
            {
                "index": index,
                "a": a.ground.decision,
                "b": b.ground.decision,
                "rule_a": a.ground.clause.label,
                "rule_b": b.ground.clause.label,
            }
            for index, _, a, b in self.flips
        ]
        return {"cases": self.cases, "flips": flips}


def run_trial(
    language: Language, pair: Pair, batches: Iterable[Batch], progress: Callable[[int], None] | None = None
) -> Trial:
    trial, replayer = Trial(), language.replayer([pair])
    for batch in batches:
        [tally] = batch.through(replayer)
        trial.flips += [(trial.cases + index, batch.lines[index], a, b) for index, a, b in tally.flips]
        trial.oddities += tally.oddities
        trial.cases += len(batch.rows)
        if progress:
            progress(trial.cases)
    return trial
