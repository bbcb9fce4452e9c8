"""This module works out what ``apply`` will send, in which order and after which warnings. It only reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from kernos_gitops.git.versions import Versions
from kernos_gitops.kernel import messages
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.ordering import Order, Update, find_order
from kernos_gitops.kernel.released import ReleasedRules
from kernos_gitops.kernel.renames import successors
from kernos_gitops.kernel.updates import left_out_updates, update_to
from kernos_gitops.kernel.vetting import NOTHING_SENT, ApplyRefused, label, vet
from kernos_gitops.languages.rules.parser import parse
from kernos_gitops.languages.rules.proof.looseness import LooserCase, Undecided, find_looser_case
from kernos_gitops.languages.rules.syntax import RulePolicy
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag


@dataclass(frozen=True)
class ApplyPlan:
    passed_over: list[str]
    """This has a line for each version that will not be sent."""
    warnings: list[list[str]]
    """These are the lines of each message that must be shown before anything is sent."""
    held: dict[Tag, ReleasedRules]
    """These are the versions whose number the kernel has already."""
    order: Order


def make_plan(
    history: GitHistory,
    tags: Sequence[Tag],
    kernel: Kernel,
    confirm: Callable[[Tag], list[str]],
    *,
    allow_looser: bool,
) -> ApplyPlan:
    """Returns the plan. Raises ``ApplyRefused`` if a tag fails, or if it is too loose without the flag."""
    versions = Versions(history.repository)
    vetted = vet(history, versions, tags, kernel, confirm)
    passed_over = [
        f"{label(tag)}: passed over, because no kernel runs a constraint policy" for tag in vetted.constraints
    ]
    held, updates, warnings, renamed, unreviewed = {}, [], [], {}, {}
    for tag, found in vetted.wanted.items():
        if vetted.highest.get(tag.policy) == tag.version:
            held[tag] = found
            continue
        update = update_to(kernel, vetted, tag.policy, tag.version, found)
        if loss := _unreviewed_loss(update, vetted.reviewed_from.get(tag.policy)):
            updates.append(update)
            warnings.append(messages.unreviewed(update, vetted.highest[tag.policy], loss))
            unreviewed[update] = warnings[-1]
            continue
        is_empty = not update.after.rules  # To a kernel, a file that holds only a comment is a deletion.
        loss = _loss(update.before, update.after) if is_empty else None
        new_names = successors(history, tag) if loss or (is_empty and update.is_new) else []
        if new_names and update.is_new and not allow_looser:
            passed_over.append(f"{label(tag)}: passed over, because the kernel never had this former name")
            continue
        updates.append(update)
        if loss:
            warnings.append(messages.emptied(update, new_names, loss))
            if new_names:
                renamed[update] = warnings[-1]
    left_out = list(left_out_updates(history, versions, kernel, vetted, updates)) if updates else []
    order = find_order(updates, left_out)
    if (unreviewed or renamed or order.broken) and not allow_looser:
        lines = [line for warning in unreviewed.values() for line in (*warning, messages.UNREVIEWED_CURE)]
        lines += [line for warning in renamed.values() for line in warning]
        if renamed:
            others = [each for each in order.updates if each not in renamed and each not in unreviewed]
            lines.append(messages.rename_cure([each.name for each in renamed], others))
        raise ApplyRefused(*lines, *messages.no_safe_order(order), NOTHING_SENT)
    warnings += map(messages.broken_wait, order.broken)
    return ApplyPlan(passed_over, [*warnings, *_harmless_gaps(order, left_out)], held, order)


def _loss(running: RulePolicy | None, replacement: RulePolicy) -> LooserCase | Undecided | None:
    """Looks for a case that the replacement decides more loosely than the policy that the kernel runs."""
    if running is None:
        return Undecided("the version that the kernel runs cannot be read here")
    return find_looser_case([replacement], [[running]])


def _unreviewed_loss(update: Update, start: ReleasedRules | None) -> LooserCase | Undecided | None:
    """Looks for a case that the update loosens, unless the reviews have covered every such case.

    They compared released versions, from ``start`` on. So they speak for the kernel's rules only if ``start``
    is nowhere looser than those.
    """
    if update.is_new or (start and not _loss(update.before, parse(start.source, start.file))):
        return None
    return _loss(update.before, update.after)


def _harmless_gaps(order: Order, left_out: Sequence[Update]) -> Iterator[list[str]]:
    """Yields a warning for each moved rule that will be in neither policy, though nothing gets looser."""
    told = {(wait.update, wait.awaited) for wait in order.broken}
    for update, other in product(order.updates, left_out):
        if other.name != update.name and (update, other) not in told and update.gives_a_rule_to(other):
            yield [messages.rule_left_behind(update, other)]
