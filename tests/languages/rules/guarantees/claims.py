"""What these tests share: claims from text, random ones, and a judge that uses the reference alone."""

import json
from typing import NamedTuple

from kernos_gitops.core.documents import Source, read_yaml
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.languages.rules.proof.checks import side

EFFECTS = ["allow", "deny", "approval_required"]
APPROVERS = {
    'role("admin")': {"type": "role", "value": "admin"},
    'user("u-1")': {"type": "user", "value": "u-1"},
    'user("pay")': {"type": "user", "value": "pay"},
}


def read(text):
    return RULE_GUARANTOR.read(read_yaml(text, "p.guarantees.yml"), Source(text, "p.guarantees.yml"))


def claim(when, **demand):
    return read(json.dumps({"when": when, **demand}, ensure_ascii=False))


def proved(policy, when, **demand):
    (proof,) = RULE_GUARANTOR.prove(side(policy), [claim(when, **demand)])
    return proof


def random_demand(rng):
    demands = [{key: effect} for key in ("never", "never", "always") for effect in EFFECTS]
    with_approver = [{}, {"never": "allow"}, {"never": "deny"}, {"always": "approval_required"}]
    return rng.choice(demands + [each | {"approver": rng.choice(list(APPROVERS))} for each in with_approver])


class Stated(NamedTuple):
    """A guarantee as it is written, judged without the code under test."""

    when: str
    demand: dict

    @property
    def claim(self):
        return claim(self.when, **self.demand)

    def applying(self, cases):
        (rule,) = side(f"deny when {self.when}")[0].rules
        return [index for index, case in enumerate(cases) if reference.matches(rule, case)]

    def refuses(self, result):
        decision, wanted = result["decision"], APPROVERS.get(self.demand.get("approver"))
        if decision == "approval_required" and wanted and result["approver"] != wanted:
            return True
        return decision == self.demand.get("never") or decision != self.demand.get("always", decision)

    def breaking(self, policies, cases):
        return [i for i in self.applying(cases) if self.refuses(reference.decide(policies, cases[i]).result)]
