"""This module orders the requests so that no state on the way is looser than both the first and the last.

A remit may name any policies, and the strictest matching rule decides. So if some remit gets a case too
loosely, two updates are to blame: one that was sent has stopped guarding the case, and one that is still to
come will guard it. Proving each pair therefore proves every state, for every remit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernos_gitops.languages.rules.compiler import required_kinds
from kernos_gitops.languages.rules.proof.looseness import (
    LooserCase,
    Undecided,
    find_looser_case,
    loosening_rules,
)
from kernos_gitops.languages.rules.syntax import RulePolicy

Kinds = frozenset[str] | None
"""These are values of ``action.kind``. None stands for all of them."""


@dataclass(frozen=True, eq=False)
class Update:
    """An update is a version of a policy that is higher than any that the kernel holds."""

    name: str
    version: int
    before: RulePolicy | None
    """This is what the kernel runs. It is empty if the kernel lacks the policy, and None if unreadable."""
    after: RulePolicy
    is_new: bool = False
    is_deletion: bool = False
    instead: RulePolicy | None = None
    """If the update is left out, this is the lower version that was named, which the kernel will run."""
    is_tagged: bool = True
    """A left-out update has no tag if its release was held back, or the clone did not fetch the tag."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}" if self.is_tagged else f"the next version of {self.name}"

    @property
    def meanwhile(self) -> RulePolicy | None:
        """Returns what the kernel runs for as long as it lacks this update."""
        return self.instead or self.before

    def gives_a_rule_to(self, other: Update) -> bool:
        """Whether a rule leaves this policy, and the other has it only once it is updated."""
        lost = _rules(self.before) - _rules(self.after)
        return not lost.isdisjoint(_rules(other.after) - _rules(other.meanwhile))

    @cached_property
    def may_loosen(self) -> Kinds:
        return _kinds_loosened(self.before, self.after)

    @cached_property
    def may_tighten(self) -> Kinds:
        return _kinds_loosened(self.after, self.meanwhile)


@dataclass(frozen=True)
class Wait:
    """Says that ``update`` must not reach the kernel before ``awaited``, and why."""

    update: Update
    awaited: Update
    reason: LooserCase | Undecided

    @cached_property
    def moves_a_rule(self) -> bool:
        """Whether a rule leaves the one policy and joins the other."""
        return self.update.gives_a_rule_to(self.awaited)


@dataclass(frozen=True)
class Order:
    """An order lists the updates as they will be sent, with the waits that it keeps and breaks."""

    updates: list[Update]
    kept: list[Wait]
    broken: list[Wait]
    """These are the waits that the order ignores. There are none exactly if it is proved safe."""
    circle: list[Wait]
    """These waits lead back to their start, and so show that no order keeps all. Usually there are none."""


def find_order(updates: Sequence[Update], left_out: Sequence[Update] = ()) -> Order:
    """Returns a safe order if there is one, and otherwise one that breaks few waits.

    ``left_out`` are updates that belong to the new state but will not be sent, so a wait for one is broken.
    """
    everyone = [*updates, *left_out]
    waits = {update: list(_waits(update, everyone)) for update in updates}
    # New policies go first and deletions last wherever the proof leaves a choice.
    pending = dict.fromkeys(sorted(updates, key=lambda each: (each.is_deletion, not each.is_new)))
    order = Order([], [], [], [])

    def open_waits(update: Update) -> list[Wait]:
        return [wait for wait in waits[update] if wait.awaited in pending]

    def binding(update: Update) -> list[Wait]:
        """Drops the waits for new policies, since a kernel serves no remit that names one which it lacks."""
        return [wait for wait in open_waits(update) if not wait.awaited.is_new]

    while pending:
        chosen = next((each for each in pending if not open_waits(each)), None)
        chosen = chosen or next((each for each in pending if not binding(each)), None)
        if chosen is None:
            circle = _circle({each: binding(each)[0] for each in pending})
            chosen = _least_harmful({each: binding(each) for each in pending}, circle)
            order.broken.extend(binding(chosen))
            order.circle.extend([] if order.circle else circle)
        order.broken.extend(wait for wait in waits[chosen] if wait.awaited in left_out)
        order.kept.extend(wait for wait in waits[chosen] if wait.awaited in order.updates)
        order.updates.append(chosen)
        del pending[chosen]
    return order


def _waits(update: Update, everyone: Sequence[Update]) -> Iterator[Wait]:
    for other in everyone:
        if other.name == update.name or (update.is_new and other.is_new):
            continue
        if _overlap(update.may_loosen, other.may_tighten) and (reason := _sent_first(update, other)):
            yield Wait(update, other, reason)


def _sent_first(first: Update, second: Update) -> LooserCase | Undecided | None:
    """Looks for a case that is too loose while the kernel has the first update and not the second."""
    if first.before is None or second.before is None:
        name = (first if first.before is None else second).name
        return Undecided(f"the version of {name} that the kernel runs cannot be read here")
    ends = [first.before, second.before], [first.after, second.after]
    return find_looser_case([first.after, second.instead or second.before], ends)


def _circle(waits: dict[Update, Wait]) -> list[Wait]:
    """Follows the waits, of which every update has one, until an update comes round again."""
    path = [next(iter(waits))]
    while (awaited := waits[path[-1]].awaited) not in path:
        path.append(awaited)
    return [waits[update] for update in path[path.index(awaited) :]]


def _least_harmful(waits: dict[Update, list[Wait]], circle: Sequence[Wait]) -> Update:
    """Picks the update to send too early. If it can, it keeps every moved rule in one of its two policies."""
    in_circle = {wait.update for wait in circle}

    def harm(update: Update) -> tuple[bool, bool, int]:
        return any(wait.moves_a_rule for wait in waits[update]), update not in in_circle, len(waits[update])

    return min(waits, key=harm)


def _kinds_loosened(before: RulePolicy | None, after: RulePolicy | None) -> Kinds:
    if before is None or after is None:
        return None
    required = [required_kinds(each.rule.condition) for each in loosening_rules([before], [after])]
    return None if None in required else frozenset[str]().union(*filter(None, required))


def _rules(policy: RulePolicy | None) -> set[str]:
    return {rule.canonical for rule in policy.rules} if policy else set()


def _overlap(one: Kinds, other: Kinds) -> bool:
    if one is None or other is None:
        return frozenset() not in (one, other)
    return not one.isdisjoint(other)
