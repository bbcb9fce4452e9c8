"""This module makes the outcome that a rule, or the default, gives once it is the one that decides."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from kernos_gitops.core.approvers import REPORTING_LINE, Approver
from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.languages.interface import Clause, Decision, Outcome
from kernos_gitops.languages.rules import canonical, literals
from kernos_gitops.languages.rules.fields import AMOUNT, AUTONOMY, KIND, MANAGER, WRITES
from kernos_gitops.languages.rules.rule_names import names_of
from kernos_gitops.languages.rules.syntax import (
    PRECEDENCE,
    Compare,
    Constant,
    Effect,
    Path,
    Rule,
    RulePolicy,
    Terms,
    Who,
    paths_read,
    walk,
)

_STRICTNESS = {"allow": 0, "approval_required": 1, "deny": 2}
_compared = itemgetter("decision", "approver", "sla_seconds", "escalate_to")
FALLBACK_APPROVER = Approver("role", "admin", fallback=True)
_LAYOUT = re.compile(rf"({literals.STRING_PATTERN})|(?:\s|{literals.COMMENT_PATTERN})++")


@dataclass(frozen=True, eq=False)
class Decider:
    """This is a rule together with its policy and its index there."""

    policy: RulePolicy
    index: int
    rule: Rule

    @property
    def key(self) -> str:
        """Returns its clause's key, which is quicker to make than the clause."""
        return f"{self.policy.name}#{self.index}"

    @cached_property
    def decision(self) -> Decision:
        policy, rule = self.policy, self.rule
        clause = Clause(
            key=self.key,
            label=f"{policy.name}@{policy.version}#{self.index}",
            text=_LAYOUT.sub(lambda found: found[1] or " ", policy.source[slice(*rule.span)]).strip(),
            file=policy.file,
            line=rule.line,
            reads=tuple(dict.fromkeys([KIND, *paths_read(rule.condition), *people_paths(rule.terms)])),
            limits=_amount_limits(rule),
            name=names_of(policy)[self.index],
        )
        return _decision(clause, rule.effect, rule.terms)


def deciders(policies: Sequence[RulePolicy]) -> list[Decider]:
    """Returns every rule, in the order in which a matching one wins."""
    written = [Decider(policy, i, rule) for policy in policies for i, rule in enumerate(policy.rules)]
    return sorted(written, key=lambda decider: PRECEDENCE.index(decider.rule.effect))


def people_paths(terms: Terms | None) -> list[FieldPath]:
    """Returns the fields in which an approval looks for its people."""
    targets = (terms.approver, terms.escalate_to) if terms else ()
    return [target.segments for target in targets if isinstance(target, Path)]


def outcome(decider: Decider, field: Callable[[FieldPath], Json]) -> Outcome:
    """Returns the outcome of a case that this rule decides. ``field`` reads a field of the case."""
    return _outcome(decider.decision, decider.policy, decider.rule.terms, field)


def default_outcome(field: Callable[[FieldPath], Json]) -> Outcome:
    if field(WRITES) is True and field(AUTONOMY) != "autonomous":
        return _outcome(DEFAULT_APPROVAL, None, Terms(), field)
    return _outcome(DEFAULT_ALLOW, None, None, field)


def flips(before: Outcome, after: Outcome) -> bool:
    """Whether the outcomes differ in more than the rule and the policy that gave them."""
    return bool(_compared(before.result) != _compared(after.result))


def in_words(target: Who | str) -> str:
    """Returns an approver or an escalation target as a report names it."""
    if isinstance(target, Approver):
        return target.value if target.type == "role" else f"user {target.value}"
    if target == Path(MANAGER):
        return "the requester's manager"
    return "the reporting line" if isinstance(target, str) else f"the user in {canonical.expression(target)}"


def _outcome(
    decision: Decision, policy: RulePolicy | None, terms: Terms | None, field: Callable[[FieldPath], Json]
) -> Outcome:
    result = {
        "decision": decision.effect,
        "rule": decision.clause.label,
        "policy": policy and policy.name,
        "policy_version": policy and policy.version,
        "approver": terms and _resolve(terms.approver, field),
        "sla_seconds": terms and terms.sla_seconds,
        "escalate_to": terms and _resolve(terms.escalate_to, field),
    }
    return Outcome(decision, result)


def _resolve(target: Who | str, field: Callable[[FieldPath], Json]) -> Json:
    if isinstance(target, Path):
        user = field(target.segments)
        target = Approver("user", user) if type(user) is str and user else FALLBACK_APPROVER
    return target.as_json() if isinstance(target, Approver) else REPORTING_LINE


def _decision(clause: Clause, effect: Effect, terms: Terms | None) -> Decision:
    strictness = _STRICTNESS[effect]
    if terms is None:
        return Decision(clause, effect, strictness)
    sla = literals.write_duration(terms.sla_seconds)
    return Decision(clause, effect, strictness, in_words(terms.approver), sla, in_words(terms.escalate_to))


def _amount_limits(rule: Rule) -> tuple[float, ...]:
    sides = [(node.left, node.right) for node in walk(rule.condition) if isinstance(node, Compare)]
    others = [side for pair in sides if Path(AMOUNT) in pair for side in pair]
    return tuple(sorted({o.value for o in others if isinstance(o, Constant) and type(o.value) is float}))


DEFAULT_ALLOW = _decision(
    Clause("default", "default", "no rule matches, so it is allowed", reads=(KIND,)), "allow", None
)
DEFAULT_APPROVAL = _decision(
    Clause(
        "default",
        "default",
        "no rule matches, and it writes to a system of record without being autonomous",
        reads=(KIND, WRITES, AUTONOMY, MANAGER),
    ),
    "approval_required",
    Terms(),
)
