"""This module works out what ``apply`` will send, in which order and after which warnings. It only reads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.versions import Versions
from kernos_gitops.kernel import messages
from kernos_gitops.kernel.client import Kernel
from kernos_gitops.kernel.ordering import Order, Update, find_order
from kernos_gitops.kernel.released import ReleasedRules, released
from kernos_gitops.kernel.renames import successors
from kernos_gitops.kernel.vetting import NOTHING_SENT, ApplyRefused, Vetted, label, vet
from kernos_gitops.languages.rules.language import RULES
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
        update = _update(kernel, vetted, tag.policy, tag.version, found)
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
    left_out = list(_left_out(history, versions, kernel, vetted)) if updates else []
    left_out += _untagged(history, kernel, vetted, updates)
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


def _update(kernel: Kernel, vetted: Vetted, name: str, version: int, found: ReleasedRules) -> Update:
    """Takes the old rules from the kernel, because they need not be those of any tag."""
    number = vetted.highest.get(name)
    before = None
    source = "" if number is None else kernel.source(name, number)
    with suppress(InputError):
        before = _parsed(source, found.file, name, number or 0)
    after = _parsed(found.source, found.file, name, version)
    return Update(name, version, before, after, is_new=number is None, is_deletion=found.deleted)


def _parsed(source: str, file: str, name: str, version: int) -> RulePolicy:
    """Parses a policy under this name, because a kernel goes by the request and not by the header."""
    return RulePolicy(name, file, str(version), parse(source, file).rules, source)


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


def _left_out(history: GitHistory, versions: Versions, kernel: Kernel, vetted: Vetted) -> Iterator[Update]:
    """Yields what the kernel will still lack of the release that the named versions belong to.

    Without these, naming only the policy that a rule has left would drop the rule unnoticed. The policy that
    it joined may be unnamed, named at a lower version, or new to the kernel.
    """
    commits = {tag.commit for tag in vetted.wanted}
    named = {tag.policy: (tag.version, found) for tag, found in vetted.wanted.items()}
    for name, tags in sorted(history.tags.items()):
        number, lower = named.get(name, (vetted.highest.get(name, 0), None))
        newer = (tag for tag in reversed(tags) if tag.version > number)
        tag = next((tag for tag in newer if any(history.contains(c, tag.commit) for c in commits)), None)
        if tag and (found := released(versions, name, tag.version)):
            instead = _parsed(lower.source, lower.file, name, number) if lower else None
            yield replace(_update(kernel, vetted, tag.policy, tag.version, found), instead=instead)


def _untagged(
    history: GitHistory, kernel: Kernel, vetted: Vetted, updates: Sequence[Update]
) -> Iterator[Update]:
    """Yields the changes that were merged by the time of the newest update, and have no tag in this clone.

    A rule may have moved to a policy whose release was held back, or whose tag was not fetched.
    """
    sent = {update.name for update in updates}
    commits = [tag.commit for tag in vetted.wanted if tag.policy in sent]
    if not commits:
        return
    newest = reduce(lambda one, other: one if history.contains(one, other) else other, commits)
    for name, member in sorted(history.side(newest).policies.items()):
        tags = history.tags.get(name, [])
        number, latest = vetted.highest.get(name), tags[-1] if tags else None
        if member.language is not RULES or (number or 0) > (latest.version if latest else 0):
            continue
        if latest and (
            history.contains(latest.commit, newest)
            or history.digest(latest.commit, name) == member.file.digest
        ):
            continue
        # A file that cannot be read is taken as it last could be.
        members = (history.side(commit).policies.get(name) for commit in history.ancestors(newest))
        readable = next((each for each in members if each is None or each.policy), None)
        if readable and readable.language is RULES:
            version = latest.version + 1 if latest else 1
            found = ReleasedRules(readable.file.path, readable.file.text(limits.TEXT_BYTES), deleted=False)
            instead = next((update.after for update in updates if update.name == name), None)
            yield replace(_update(kernel, vetted, name, version, found), instead=instead, is_tagged=False)


def _harmless_gaps(order: Order, left_out: Sequence[Update]) -> Iterator[list[str]]:
    """Yields a warning for each moved rule that will be in neither policy, though nothing gets looser."""
    told = {(wait.update, wait.awaited) for wait in order.broken}
    for update, other in product(order.updates, left_out):
        if other.name != update.name and (update, other) not in told and update.gives_a_rule_to(other):
            yield [messages.rule_left_behind(update, other)]
