"""The mistakes in a rule policy that are legal, and so fail open."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from kernos_gitops.config.directory import Directory, absent_approver
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.spelling import deceptive_character
from kernos_gitops.languages.advisor import Finding, Survey
from kernos_gitops.languages.rules.advice.names import Names
from kernos_gitops.languages.rules.advice.operands import Types
from kernos_gitops.languages.rules.advice.places import Remark, people_in, problem_in
from kernos_gitops.languages.rules.syntax import RulePolicy, Span


def lint(policy: RulePolicy, survey: Survey, directory: Directory | None) -> Iterator[Finding]:
    names, types, doubt = Names(survey), Types(survey), cache(partial(_doubt, directory))
    for rule in policy.rules:
        people = [
            Remark(found[0], span, *found[1:])
            for who, span in people_in(rule)
            if isinstance(who, Approver) and (found := doubt(who))
        ]
        first: dict[Span, Remark] = {}
        for remark in chain(names.remarks(rule), types.remarks(rule), people):
            if first.setdefault(remark.span, remark) is remark:
                yield Finding(remark.code, problem_in(policy, rule, *remark[1:]))


def _doubt(directory: Directory | None, who: Approver) -> tuple[str, str, str] | None:
    """A code, a cause and a hint."""
    if directory and directory.members(who):
        return None
    if odd := deceptive_character(who.value):
        return "deceptive-character", f"this name holds {odd}", "type it again"
    absent = absent_approver(who, directory) if directory else None
    return ("unknown-approver", *absent) if absent else None
