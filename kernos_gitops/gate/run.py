"""The things that one run of the Action works with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.rest import Forge
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.runner import ActionRunner
from kernos_gitops.gate.status import StatusUpdate
from kernos_gitops.git.change import merged
from kernos_gitops.git.fetched import FetchedRepository, PullHead
from kernos_gitops.impact.model import Impact
from kernos_gitops.report.links import Links


@dataclass
class Run:
    forge: Forge
    fetched_repo: FetchedRepository
    runner: ActionRunner
    now: Callable[[], datetime]
    sleep: Callable[[float], None]
    statuses: dict[str, StatusUpdate] = field(default_factory=dict)
    """What each commit that this run dealt with now shows."""
    settled: bool = False
    """No green is left that this run should have confirmed. Until then, the Action's last step must run."""
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """Extras, done once the outputs are written: even if one kills the process, the verdict stands."""
    _assessed: dict[tuple[str, str], Impact | InputError] = field(default_factory=dict)

    def fetch(self, pulls: Sequence[Pull], *, with_trunks: bool = True) -> None:
        """Fetches the heads of these pull requests, and the branches that they are to be merged into."""
        heads = [PullHead(pull.number, pull.head.sha, pull.trunk) for pull in pulls]
        self.fetched_repo.fetch({pull.trunk for pull in pulls if with_trunks}, heads)

    def assess(self, base: str, head: str) -> Impact | InputError:
        """What merging ``head`` into ``base`` would do, or what is wrong with it. Keeps the last answer."""
        if (base, head) not in self._assessed:
            self._assessed.clear()
            try:
                self._assessed[base, head] = Analysis(
                    merged(self.fetched_repo.repository(), base, head)
                ).assess_for_gate()
            except InputError as error:
                self._assessed[base, head] = error
        return self._assessed[base, head]

    def links(self, base: str, head: str) -> Links:
        blob = f"{self.forge.env.web_url}/{self.forge.dialect.blob_path}"
        return Links(f"{blob}/{base}", f"{blob}/{head}", self.forge.env.run_url)
