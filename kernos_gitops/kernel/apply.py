"""This module carries out a plan: it sends the versions to the kernel, or says what would be sent."""

from collections.abc import Iterator, Sequence

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.text import listed
from kernos_gitops.kernel.client import OTHER_BYTES, Kernel, Rejected
from kernos_gitops.kernel.ordering import Update
from kernos_gitops.kernel.plan import ApplyPlan
from kernos_gitops.kernel.vetting import NOTHING_SENT, ApplyRefused, label

_HELD = "the kernel already holds it"


def apply(kernel: Kernel, plan: ApplyPlan, *, dry_run: bool) -> Iterator[str]:
    """Yields a line for each version as it is dealt with."""
    yield from plan.passed_over
    for tag, found in plan.held.items():
        if kernel.source(tag.policy, tag.version) != found.source:
            raise ApplyRefused(f"{label(tag)}: {OTHER_BYTES}", NOTHING_SENT)
        yield f"{label(tag)}: {_HELD}"
    yield from _preview(plan) if dry_run else send(kernel, plan.order.updates)


def send(kernel: Kernel, updates: Sequence[Update]) -> Iterator[str]:
    """Sends the versions one after another. It stops at a failure, since the rest may rely on that one."""
    for place, update in enumerate(updates):
        try:
            created = kernel.put(update.name, update.version, update.after.source)
        except Rejected as error:
            raise ApplyRefused(f"{update.label}: {error}", _unsent(updates[place + 1 :])) from None
        except OutsideError as error:
            cure = "Run this again to finish; the kernel may have taken this version all the same."
            raise OutsideError(f"{update.label}: {error}\n{_unsent(updates[place + 1 :])}\n{cure}") from None
        yield f"{update.label}: {'applied' if created else _HELD}"


def _preview(plan: ApplyPlan) -> Iterator[str]:
    for update in plan.order.updates:
        awaited = [wait.awaited.label for wait in plan.order.kept if wait.update is update]
        yield f"{update.label}: would be applied" + (f", and only after {listed(awaited)}" if awaited else "")
    yield "This was a dry run, so nothing was sent."


def _unsent(updates: Sequence[Update]) -> str:
    rest = f", so the kernel still lacks {listed([each.label for each in updates])}" if updates else ""
    return f"Nothing more was sent{rest}."
