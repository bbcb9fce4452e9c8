"""This module brings many pull requests up to date with few requests, by reading them together.

Each is judged in full, from what the forge has now, so nothing is skipped on trust. Only what differs is
written. As with one pull request, all is read again before a green and after any write.
"""

from collections.abc import Sequence
from contextlib import suppress

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.errors import RateLimitError
from kernos_gitops.forges.shapes import Pull
from kernos_gitops.gate.pull_request import Gate
from kernos_gitops.gate.run import Run
from kernos_gitops.gate.status import CONTEXT, CommitStatus
from kernos_gitops.gate.thread import Thread


def settle_together(
    run: Run, groups: Sequence[Sequence[Pull]], settled: set[str], *, may_grant: bool
) -> None:
    """Adds to ``settled`` each head commit whose status is now true. The others need a run of their own.

    A group is the open pull requests that share a head commit. They and their trunks have been fetched.
    Without ``may_grant``, permissions may be older than a verdict that another run has posted. A commit that
    would turn green is then left unsettled.
    """
    numbers = [pull.number for group in groups for pull in group]
    reading = run.forge.read_pulls(numbers, [group[0].head.sha for group in groups], CONTEXT)
    threads = {number: Thread(run.forge, number).fill(parts) for number, parts in reading.threads.items()}
    gates: dict[str, Gate] = {}
    for group in groups:
        head = group[0].head.sha
        gate = Gate(run, group[0].number, head, in_bulk=True)
        try:
            gate.propose(group, CommitStatus(run.forge, head, reading), threads)
        except RateLimitError:
            raise
        except Exception:
            continue  # Its own run meets the same failure, and reports it.
        if may_grant or not gate.awaits_green:
            gates[head] = gate
    for head in _moved(run, {head: gate for head, gate in gates.items() if gate.awaits_green}):
        gates.pop(head).retract()
    for gate in gates.values():
        gate.grant()
    for head in _moved(run, {head: gate for head, gate in gates.items() if gate.has_written}):
        gates.pop(head).retract()
    settled.update(gates)
    accepted = [post for gate in gates.values() for post in gate.answer() if gate.has_written]
    with suppress(OutsideError):  # The next run of the pull request's own makes up for it.
        run.forge.react(accepted)


def _moved(run: Run, gates: dict[str, Gate]) -> list[str]:
    """Returns the head commits of the gates whose trunk, pull requests or commands have changed since."""
    if not gates:
        return []
    verdicts = [verdict for gate in gates.values() for verdict in gate.verdicts]
    tips = {trunk: run.fetched_repo.live(f"refs/heads/{trunk}") for trunk in {v.pull.trunk for v in verdicts}}
    pulls = run.forge.open_pulls()
    numbers = [verdict.pull.number for verdict in verdicts if verdict.review_inputs]
    read = run.forge.read_pulls(numbers, (), CONTEXT).threads if numbers else {}
    threads = {number: Thread(run.forge, number).fill(read.get(number)) for number in numbers}
    return [
        head
        for head, gate in gates.items()
        if [pull for pull in pulls if pull.head.sha == head] != [verdict.pull for verdict in gate.verdicts]
        or any(tips[verdict.pull.trunk] != verdict.base for verdict in gate.verdicts)
        or any(v.review_inputs and v.thread.has_moved(threads[v.pull.number]) for v in gate.verdicts)
    ]
