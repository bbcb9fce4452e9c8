"""This module finds what we evaluate although the kernel would refuse to parse it."""

from kernos_gitops.core.errors import Problem
from kernos_gitops.languages.interface import Policy
from kernos_gitops.languages.rules.fields import REQUESTER_ROLE
from kernos_gitops.languages.rules.places import paths_in, problem_in
from kernos_gitops.languages.rules.syntax import RulePolicy

_ROLE = ".".join(REQUESTER_ROLE)


def kernel_objections(policy: Policy) -> list[Problem]:
    """Returns what the kernel would refuse in the policy. Only rule policies are ever sent to it."""
    if not isinstance(policy, RulePolicy):
        return []
    cause = f"Kernos 0.1.0 refuses a policy that reads `{_ROLE}`, because `role` is reserved"
    hint = "it is evaluated here; for that kernel, test `run.requested_by.id` or a grant"
    return [
        problem_in(policy, rule, path.span, cause, hint)
        for rule in policy.rules
        if _ROLE in rule.canonical
        for path in paths_in(rule)
        if path.segments == REQUESTER_ROLE
    ]
