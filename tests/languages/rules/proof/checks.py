"""What the prover's tests share: proving from source text, and holding a proof against concrete cases."""

import json
import os
import re

from kernos_gitops.core.values import look_up
from kernos_gitops.languages.interface import cause_of
from kernos_gitops.languages.rules import fields, outcomes, proof, reference
from kernos_gitops.languages.rules.parser import parse

SEEDS = range(*map(int, os.environ.get("PROOF_SEEDS", "0:40").split(":")))


def side(source):
    return [parse(source, "p.policy")] if source else []


def prove(a, b, **options):
    return proof.prove(side(a), side(b), **options)


def denying(a, b="false"):
    """The proof for one deny rule whose condition changes. It has a witness if the conditions can differ."""
    return prove(f"deny when {a}", f"deny when {b}")


def all_as_they_hold(tests, case):
    """One condition that is true of the case: each test, or its negation."""
    rules = side("\n".join(f"deny when {test}" for test in tests))[0].rules
    return " and ".join(
        test if reference.matches(rule, case) else f"not {test}"
        for test, rule in zip(tests, rules, strict=True)
    )


def cause_shown(a, b, case, alone=False):
    """The cause for which the reference evaluator flips a case, or None."""
    before, after = reference.decide(a, case), reference.decide(b, case)
    one_unmatched = (before.result["rule"] == "default") != (after.result["rule"] == "default")
    flips = outcomes.flips(before, after) or (alone and one_unmatched)
    return cause_of(before.decision, after.decision) if flips else None


def is_typed(case):
    for path, kind in fields.DOCUMENTED.items():
        value = look_up(case, path)
        if value is not None and (float if type(value) is int else type(value)) is not kind:
            return False
        if type(value) is list and not all(type(item) is str for item in value):
            return False
    return look_up(case, fields.AUTONOMY) in (None, *fields.AUTONOMIES)


def hold_against(a_source, b_source, cases, alone=False):
    """Proves a change, and checks its witnesses, its list of causes and its regions. Returns the proof."""
    a, b = side(a_source), side(b_source)
    result = proof.prove(a, b, alone=alone)
    change = f"\n{a_source}\n--- becomes (alone={alone})\n{b_source}\n"
    regions = {}
    for witness in result.witnesses:
        case = json.loads(json.dumps(witness.case, allow_nan=False))
        cause = cause_of(witness.before.decision, witness.after.decision)
        assert is_typed(case), f"{change}{case} is outside the domain"
        assert cause_shown(a, b, case, alone) == cause, f"{change}{case} is a false witness"
        assert cause not in regions, f"{change}{cause} is listed twice"
        regions[cause] = read_region(witness.region)
    for case in [*cases, *(witness.case for witness in result.witnesses)]:
        cause = cause_shown(a, b, case, alone)
        assert cause is None or cause in regions or result.unknown_reason, (
            f"{change}{case} shows the missed {cause}"
        )
        for other, (words, rule, exact) in regions.items():
            if other == cause or exact:
                assert reference.matches(rule, case) == (other == cause), f"{change}{case} belies {words!r}"
    return result


def read_region(words):
    """A region's words as a rule, and whether they claim to be exact."""
    subject, _, details = (words or "some actions").partition(" with ")
    kinds = re.sub("^(some cases of |some actions$|any action$)", "", subject)
    tests = [f"action.kind in {_kinds(kinds)}"] if kinds else []
    details = re.sub(r"(?<=\d),(?=\d{3})", "", details)
    details = re.sub(r"(?<![\w.])amount\b", "action.amount", details)
    details = re.sub(r"(-?[\d.]+ <=?) ([\w.]+) (<=? )", r"\1 \2 and \2 \3", details)
    depth, text = 0, ""
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|.', details):
        depth += (token in "[(") - (token in "])")
        text += " and" if token == "," and not depth else token
    source = " and ".join([*tests, text or "true"])
    return words, parse(f"deny when {source}", "region.policy").rules[0], not subject.startswith("some ")


def _kinds(words):
    names = re.split(", | or ", words)
    return f"[{', '.join(name if name[0] == chr(34) else f'{chr(34)}{name}{chr(34)}' for name in names)}]"
