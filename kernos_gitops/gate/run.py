"""This module holds what one run of the Action works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError
from kernos_gitops.forges.protocol import Forge
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.runner import ActionRunner
from kernos_gitops.gate.status import CommitStatus, StatusUpdate
from kernos_gitops.git.change import merged
from kernos_gitops.git.fetched import FetchedRepository, PullHead
from kernos_gitops.impact.model import Impact
from kernos_gitops.report.links import Links
from kernos_gitops.report.origin import ReportOrigin


@dataclass
class Connection:
    """A connection reaches one repository, through the forge's API and through git, and has a clock."""

    forge: Forge
    fetched_repo: FetchedRepository
    now: Callable[[], datetime]
    sleep: Callable[[float], None]


@dataclass
class Run(Connection):
    """A run is one start of the Action, with what it has found and done so far."""

    runner: ActionRunner
    statuses: dict[str, StatusUpdate] = field(default_factory=dict)
    """This holds what each commit that the run dealt with now shows."""
    settled: bool = False
    """Whether the run has left no green unconfirmed. Until then, the Action's last step must run."""
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """These extras are done once the outputs are written, so the verdict stands even if one kills us."""
    _assessed: dict[tuple[str, str], Impact | InputError] = field(default_factory=dict)

    def fetch(self, pulls: Sequence[Pull], *, with_trunks: bool = True) -> None:
        """Fetches the heads of these pull requests, and the branches that they are to be merged into."""
        heads = [PullHead(pull.number, pull.head.sha, pull.trunk) for pull in pulls]
        self.fetched_repo.fetch({pull.trunk for pull in pulls if with_trunks}, heads)

    def post(self, status: CommitStatus, update: StatusUpdate, url: str | None = None) -> None:
        """Posts a status that links to ``url``, the report or else this run, and notes it for the outputs."""
        status.post(update, url or status.report_link or self.forge.env.run_url)
        self.statuses[status.sha] = update

    def assess(self, base: str, head: str) -> Impact | InputError:
        """Returns what merging ``head`` into ``base`` would do, or what is wrong. Keeps the last answer."""
        if (base, head) not in self._assessed:
            self._assessed.clear()
            try:
                repository = self.fetched_repo.repository(head)
                repository.require_well_formed(base, head)
                self._assessed[base, head] = Analysis(merged(repository, base, head)).assess_for_gate()
            except InputError as error:
                self._assessed[base, head] = error
        return self._assessed[base, head]

    def origin(self, base: str, head: str | None, pull: int | None = None) -> ReportOrigin:
        """Returns what heads the HTML report of a change between two branches."""
        return ReportOrigin(self.forge.env.repository, base, head, self.now(), pull)

    def links(self, base: str, head: str) -> Links:
        return Links(self.forge.files_url(base), self.forge.files_url(head), self.forge.env.run_url)
