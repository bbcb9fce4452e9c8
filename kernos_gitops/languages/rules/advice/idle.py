"""This module reports the rules that the prover shows never to decide a case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernos_gitops.core.text import listed
from kernos_gitops.languages.advisor import Finding
from kernos_gitops.languages.interface import Clause
from kernos_gitops.languages.rules import fields, outcomes
from kernos_gitops.languages.rules.places import problem_in
from kernos_gitops.languages.rules.rewriting import with_paths
from kernos_gitops.languages.rules.syntax import Path, RulePolicy

_MOST_NAMED = 4
_ANY_TYPE = "any type"
"""No policy can spell this segment."""
_TYPED = {path for path, kind in fields.DOCUMENTED.items() if kind is not list and path != fields.KIND}


def idle_rules(policies: Sequence[RulePolicy]) -> Iterator[tuple[Finding, range]]:
    from kernos_gitops.languages.rules import proof  # put off, because it loads z3

    deciders = {decider.decision.clause.key: decider for decider in outcomes.deciders(policies)}
    for key, others in proof.reachability(list(map(_untyped, policies))).items():
        policy, rule = deciders[key].policy, deciders[key].rule
        if others:
            code = "shadowed"
            cause = f"this rule never decides: whatever it matches goes to {_named(others, policy.file)}"
            hint = (
                "deny beats approval, which beats allow, and then the first wins; narrow, move or delete one"
            )
        else:
            code, cause = "never-matches", "this rule can never match"
            hint = "no case meets the whole condition; is an `and` meant to be an `or`?"
        problem = problem_in(policy, rule, rule.condition.span, cause, hint)
        last = rule.line + policy.source.count("\n", rule.span[0], rule.span[0] + rule.condition.span[1])
        yield Finding(code, problem), range(rule.line, last + 1)


def _untyped(policy: RulePolicy) -> RulePolicy:
    """Returns the same rules on fields of other names, which the prover does not hold to documented types.

    A rule that guards against a malformed amount or an unheard-of autonomy is not idle.
    """
    rules = tuple(replace(rule, condition=with_paths(rule.condition, _renamed)) for rule in policy.rules)
    return replace(policy, rules=rules)


def _renamed(path: Path) -> Path:
    return Path((_ANY_TYPE, *path.segments)) if path.segments in _TYPED else path


def _named(clauses: Sequence[Clause], file: str) -> str:
    places = [f"line {c.line}" if c.file == file else f"{c.file}:{c.line}" for c in clauses[:_MOST_NAMED]]
    rest = [f"{len(clauses) - len(places):,} more"] if len(clauses) > len(places) else []
    return f"the rule{'s' * (len(clauses) > 1)} at {listed(places + rest)}"
