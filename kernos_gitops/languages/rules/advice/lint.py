"""This module finds the mistakes in a rule policy that are legal, and so fail open."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.spelling import deceptive_character
from kernos_gitops.languages.advisor import ApproverLookUp, CorpusSurvey, Finding
from kernos_gitops.languages.rules.advice.names import NameChecker
from kernos_gitops.languages.rules.advice.operands import TypeChecker
from kernos_gitops.languages.rules.places import Remark, people_in, problem_in
from kernos_gitops.languages.rules.syntax import RulePolicy, Span


def lint(
    policy: RulePolicy, source: str, survey: CorpusSurvey, look_up: ApproverLookUp | None
) -> Iterator[Finding]:
    names, types = NameChecker(survey), TypeChecker(survey)
    problem_of = cache(partial(_approver_problem, look_up))
    for rule in policy.rules:
        people = [
            Remark(found[0], span, *found[1:])
            for who, span in people_in(rule)
            if isinstance(who, Approver) and (found := problem_of(who))
        ]
        first: dict[Span, Remark] = {}
        for remark in chain(names.remarks(rule), types.remarks(rule), people):
            if first.setdefault(remark.span, remark) is remark:
                yield Finding(remark.code, problem_in(policy, rule, *remark[1:]))


def _approver_problem(look_up: ApproverLookUp | None, who: Approver) -> tuple[str, str, str] | None:
    """Returns a code, a cause and a hint if the approver seems to name nobody."""
    absent = look_up(who) if look_up else None
    if look_up and not absent:
        return None
    if odd := deceptive_character(who.value):
        return "deceptive-character", f"this name holds {odd}", "type it again"
    return ("unknown-approver", *absent) if absent else None
