"""This module puts into words how a request would loosen the kernel, and what to do about it."""

import shlex
from collections.abc import Iterator, Sequence

import msgspec

from kernos_gitops.core.text import listed
from kernos_gitops.kernel.ordering import Order, Update, Wait
from kernos_gitops.languages.interface import Outcome
from kernos_gitops.languages.rules.proof.looseness import LooserCase, Undecided

FLAG = "--allow-looser"
UNREVIEWED_CURE = f"Release a version that is as strict as the kernel's, or pass {FLAG} to loosen it."

_DECISIONS = {"allow": "allowed", "approval_required": "held for approval", "deny": "denied"}


def broken_wait(wait: Wait) -> list[str]:
    """Says what is too loose while one update is in the kernel without another."""
    update, awaited = wait.update, wait.awaited
    verb = "is" if isinstance(wait.reason, LooserCase) else "may be"
    # No remit can name a policy that the kernel lacks.
    what = "the kernel" if awaited.is_new and not awaited.instead else "a remit that names both policies"
    headline = (
        f"With {update.label} and without {awaited.label}, {what} {verb} "
        "looser than with the old versions and than with the new."
    )
    return [headline, *_evidence(wait.reason, "in between", ("before", "after"))]


def no_safe_order(order: Order) -> Iterator[str]:
    """Explains why the order is not safe, and gives the cure."""
    if order.circle:
        names = listed([wait.update.label for wait in order.circle])
        yield f"No order of {names} is proved safe, because each has to wait for another."
        yield from (line for wait in order.circle for line in broken_wait(wait))
        yield (
            "Release and apply the change in two steps: first add the new denials and approvals and remove "
            f"the old allows, and then do the rest. Or pass {FLAG} to accept the moment between two requests."
        )
    if unnamed := [wait for wait in order.broken if wait.awaited not in order.updates]:
        yield from (line for wait in unnamed for line in broken_wait(wait))
        awaited = dict.fromkeys(wait.awaited for wait in unnamed)
        if untagged := [each.name for each in awaited if not each.is_tagged]:
            yield (
                f"This clone has no tag for the merged change to {listed(untagged)}. "
                "Run `git fetch --tags`, or see whether its release was refused or it was reverted."
            )
        names = listed([each.label for each in awaited])
        lower = [f"{each.name}@{each.instead.version}" for each in awaited if each.instead]
        place = f" in place of {listed(lower)}," if lower else ""
        yield f"Name {names} too,{place} or pass {FLAG} to leave the kernel looser until then."


def rule_left_behind(update: Update, left_out: Update) -> str:
    return (
        f"A rule that {update.label} drops is in {left_out.label}, which is not sent. "
        f"The kernel has it in neither policy until you apply {left_out.label}."
    )


def emptied(update: Update, successors: Sequence[str], reason: LooserCase | Undecided) -> list[str]:
    """Says what the empty version of a deleted policy does to the remits that still name it."""
    ending = "was deleted" if update.is_deletion else "has no rules left"
    fate = f"seems to live on as {listed(successors)}" if successors else ending
    headline = (
        f"{update.label} is empty, because {update.name} {fate}. "
        f"It switches these rules off for every remit that still names {update.name}."
    )
    return [headline, *_evidence(reason, "after", ("before",))]


def unreviewed(update: Update, running: int, reason: LooserCase | Undecided) -> list[str]:
    """Says how an update loosens rules that the kernel did not get from this repository."""
    verb = "is" if isinstance(reason, LooserCase) else "may be"
    headline = (
        f"{update.label} {verb} looser than the kernel's {update.name}@{running}. "
        "That is not a version that this repository released, so no review has compared the two."
    )
    return [headline, *_evidence(reason, "after", ("before",))]


def rename_cure(old_names: Sequence[str], others: Sequence[Update]) -> str:
    command = shlex.join(["kernos-gitops", "apply", *(each.label for each in others)])
    first = f"Send the other versions with `{command}`. " if others else ""
    return f"{first}Once no remit names {listed(old_names, 'or')}, run this again with {FLAG}."


def _evidence(reason: LooserCase | Undecided, when: str, stricter: Sequence[str]) -> Iterator[str]:
    if isinstance(reason, Undecided):
        yield f"  No case shows it and no proof rules it out, because {reason.reason}."
        return
    decided = [(name, _decided(outcome)) for name, outcome in zip(stricter, reason.stricter, strict=True)]
    loose = "allowed if another policy of the remit allows it" if reason.needs_an_allow else None
    decided.insert(1, (when, loose or _decided(reason.outcome)))
    for name, text in [("case", msgspec.json.encode(reason.case).decode()), *decided]:
        yield f"  {name + ':':<12}{text}"


def _decided(outcome: Outcome) -> str:
    clause = outcome.decision.clause
    return f"{_DECISIONS[outcome.decision.effect]} by {clause.label if clause.file else 'the default'}"
