"""What is proved of a guarantee, what implies one, and which recorded rows break one."""

import json
import os
import pickle
import signal
import time

import pytest

from bench import overlap
from bench.guarantees import guarantees
from kernos_gitops.core.documents import Source, read_yaml
from kernos_gitops.corpus.cases import BadRow
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR, proving
from kernos_gitops.languages.rules.guarantees.questions import ClaimSolver
from kernos_gitops.languages.rules.parser import parse
from tests.languages.rules.guarantees.claims import claim, proved
from tests.languages.rules.proof.checks import side

LARGE = 'action.kind == "refund" and action.amount > 1000'
REFUNDS = """
deny when action.kind == "merge" and run.workflow == "nightly"
deny when action.kind == "refund" and action.booking.flown
require approval when action.kind == "refund" and action.amount > 2000 -> approver: role("finance")
require approval when action.kind == "refund" and action.amount > 500 -> approver: role("lead")
allow when action.kind == "refund"
allow when action.summary == "routine"
"""
NEVER_ALLOW = {"never": "allow"}


def finder(policy, *claims):
    return RULE_GUARANTOR.breach_finder(side(policy), claims, RULE_GUARANTOR.prove(side(policy), claims))


def test_a_counterexample_is_just_over_the_limit_with_only_the_fields_that_matter():
    found = proved(REFUNDS.replace("> 500", '> 500 and run.department != "vip"'), LARGE, never="allow")
    case = '{"action": {"kind": "refund", "amount": 1001}, "run": {"department": "vip"}}'
    assert json.dumps(found.counterexample.case) == case
    assert found.counterexample.outcome.result["rule"] == "p@draft#4"


def test_a_field_that_is_tested_bare_is_true_in_a_counterexample():
    found = proved(REFUNDS, 'action.kind == "refund" and action.booking.insured', always="deny")
    assert found.counterexample.case["action"]["booking"] == {"insured": True}


@pytest.mark.parametrize(
    ("policy", "when", "demand", "state"),
    [
        (REFUNDS, LARGE, {"approver": 'role("finance")'}, "broken"),
        (REFUNDS, LARGE.replace("1000", "2000"), {"approver": 'role("finance")'}, "holds"),
        (REFUNDS, LARGE, {"always": "approval_required"}, "broken"),
        ("", LARGE, NEVER_ALLOW, "broken"),
        ("", True, {"never": "deny"}, "holds"),
        ("", "action.writes_to_system_of_record and not run.remit.autonomy", NEVER_ALLOW, "holds"),
        (
            "require approval when true",
            "not run.requested_by.manager",
            {"approver": 'role("admin")'},
            "broken",
        ),
        ("require approval when true", 'run.requested_by.manager == "u"', {"approver": 'user("u")'}, "holds"),
        (
            "require approval when true",
            'run.requested_by.manager == "u"',
            {"approver": 'role("u")'},
            "broken",
        ),
    ],
)
def test_the_default_and_the_approver_count(policy, when, demand, state):
    assert proved(policy, when, **demand).state == state


def test_the_policies_of_a_set_decide_together():
    low, high = (parse(f"deny when action.amount {test}", "p.policy") for test in ("< 5", ">= 5"))
    claims = [claim("action.amount != null", always="deny")]
    states = [RULE_GUARANTOR.prove(policies, claims)[0].state for policies in ([low, high], [low], [high])]
    assert states == ["holds", "broken", "broken"]


@pytest.mark.parametrize("when", [False, "action.amount > 5 and action.amount < 3", 'action.amount == "5"'])
def test_a_condition_that_no_case_meets_is_pointed_out(when):
    proof = proved("", when, never="allow")
    assert (proof.state, proof.never_applies, proof.missing_fields) == ("holds", True, ())


@pytest.mark.parametrize(
    ("policy", "when", "missing"),
    [
        (REFUNDS, LARGE, {"action.amount": {"action": {"kind": "refund"}}}),
        (REFUNDS + "deny when action.amount == null", LARGE, {}),
        ("deny when not action.amount <= 5", "action.amount > 9 or action.amount == null", {}),
        ("deny when not action.amount <= 5", "not action.amount <= 9", {}),
        ("deny when action.amount > 5", "action.amount > 9 and action.amount != null", {}),
        ("deny when x == 5", "x == 5", {}),
        ("deny when x > 5 and y > 5", "x > 5 and y > 7", {"x": {"y": 8}, "y": {"x": 6}}),
    ],
)
def test_a_missing_field_is_pointed_out_unless_something_covers_it(policy, when, missing):
    assert {each.field: each.case for each in proved(policy, when, never="allow").missing_fields} == missing


def test_a_claim_that_permits_allow_has_no_missing_field():
    assert proved("", LARGE, never="deny").missing_fields == ()


def test_a_hard_claim_leaves_only_itself_unknown(monkeypatch):
    monkeypatch.setattr(proving, "STEPS_FOR_A_CLAIM", 200_000)
    hard = claim(" and ".join(f"x{n} < x{n + 1}" for n in range(30)), never="allow")
    claims = [hard, claim(LARGE, never="allow"), claim(LARGE, never="deny")]
    assert [each.state for each in RULE_GUARANTOR.prove(side(REFUNDS), claims)] == [
        "broken",
        "holds",
        "broken",
    ]
    monkeypatch.setattr(proving, "STEPS_FOR_HARD_CLAIMS", 250_000)
    proofs = RULE_GUARANTOR.prove(side(REFUNDS), claims)
    assert [each.state for each in proofs] == ["unknown", "holds", "broken"]
    assert "limit of work" in proofs[0].unknown_reason


def test_no_verdict_depends_on_the_budgets_for_remarks_and_tidying(monkeypatch):
    monkeypatch.setattr(proving, "STEPS_FOR_REMARKS", 1)
    monkeypatch.setattr(proving, "STEPS_TO_TIDY", 1)
    assert [proved(REFUNDS, LARGE, never=effect).state for effect in ("allow", "deny")] == ["holds", "broken"]


def test_a_signal_stops_a_proof_before_the_next_claim(monkeypatch, request):
    engines, usual = [], signal.signal(signal.SIGUSR1, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, usual))

    def interrupted(engine):
        engines.append(engine)
        os.kill(os.getpid(), signal.SIGUSR1)
        while not engine.stopped:
            time.sleep(0.01)
        return ClaimSolver(engine)

    monkeypatch.setattr(proving, "ClaimSolver", interrupted)
    with pytest.raises(KeyboardInterrupt):
        RULE_GUARANTOR.prove(side(REFUNDS), [claim(LARGE, never="allow")] * 3)
    assert len(engines) == 1


def test_claims_and_proofs_can_come_back_from_a_worker():
    claims = [claim(f"{LARGE} # a note", never=effect) for effect in ("allow", "deny")]
    proofs = RULE_GUARANTOR.prove(side(REFUNDS), claims)
    copies, copied_proofs = pickle.loads(pickle.dumps((claims, proofs)))
    assert RULE_GUARANTOR.prove(side(REFUNDS), copies) == copied_proofs == proofs


def test_the_benchmark_s_guarantees_are_all_proved():
    source = overlap.policy(200)
    text = guarantees(source, 50)
    nodes = read_yaml(text, "g.yml").value["guarantees"].value
    claims = [RULE_GUARANTOR.read(node, Source(text, "g.yml")) for node in nodes]
    proofs = RULE_GUARANTOR.prove(side(overlap.edited(source, "cap")), claims)
    assert [(proof.state, proof.never_applies) for proof in proofs] == [("holds", False)] * 50


@pytest.mark.parametrize(
    ("stronger", "weaker", "implied"),
    [
        ([("n > 5", NEVER_ALLOW)], ("n > 9", NEVER_ALLOW), True),
        ([("n > 9", NEVER_ALLOW)], ("n > 5", NEVER_ALLOW), False),
        ([], ("n > 5", NEVER_ALLOW), False),
        ([("x", {"always": "deny"})], ("x", {"never": "allow", "approver": 'role("a")'}), True),
        ([("x", NEVER_ALLOW)], ("x", {"always": "deny"}), False),
        ([("x", NEVER_ALLOW), ("x or y", {"never": "deny"})], ("x", {"always": "approval_required"}), True),
        ([("x and n > 5", NEVER_ALLOW), ("not n > 5", NEVER_ALLOW)], ("x", NEVER_ALLOW), True),
        ([("x and n > 5", NEVER_ALLOW), ("n <= 5", NEVER_ALLOW)], ("x", NEVER_ALLOW), False),
        ([("true", {"never": "allow", "approver": 'role("a")'})], ("x", {"approver": 'role("a")'}), True),
        ([("x", NEVER_ALLOW)], ("x", {"never": "allow", "approver": 'role("a")'}), False),
        ([("x", {"approver": 'role("b")'})], ("x", {"approver": 'role("a")'}), False),
        (
            [('action.touches_path("a/**")', NEVER_ALLOW)],
            ('action.touches_path("a/*.tf")', NEVER_ALLOW),
            True,
        ),
        ([('"a" in run.remit.grants', NEVER_ALLOW)], ('run.remit.grants("a")', NEVER_ALLOW), True),
        # Only a quoted amount tells these two apart, and a recorded row may have one.
        (
            [("action.amount > 5 or action.amount == null", NEVER_ALLOW)],
            ("not action.amount <= 5", NEVER_ALLOW),
            False,
        ),
    ],
)
def test_which_claims_imply_another(stronger, weaker, implied):
    claims = [claim(when, **demand) for when, demand in [*stronger, weaker]]
    assert RULE_GUARANTOR.implies(claims[:-1], claims[-1]) is implied


@pytest.mark.parametrize(
    ("when", "case"),
    [
        (
            "action.amount != null and not (action.amount > 0 or action.amount <= 0)",
            {"action": {"amount": "5"}},
        ),
        ('run.remit.autonomy == "free"', {"run": {"remit": {"autonomy": "free"}}}),
        ("1 in action.paths", {"action": {"paths": ["a", 1]}}),
        ("action.amount.cents == 1", {"action": {"amount": {"cents": 1}}}),
        ("action and action.kind == 1", {"action": {"kind": 1}}),
        ("x and x.n - x.n != 0 and x.n > 0", {"x": {"n": 10**400}}),
    ],
)
def test_a_row_outside_the_domain_can_break_a_claim_that_is_proved(when, case):
    assert proved("", when, never="allow").state == "holds"
    assert finder("", claim(when, never="allow"))([b"{}", json.dumps(case).encode()]) == {0: [1]}


@pytest.mark.parametrize("effect", ["allow", "deny"], ids=["holds", "broken"])
@pytest.mark.parametrize("row", [b"[]", b'{"action": ', b'{"action": {"amount": 1e999}}'])
def test_a_bad_row_is_reported_by_its_index(effect, row):
    with pytest.raises(BadRow) as raised:
        finder(REFUNDS, claim(LARGE, never=effect))([b"{}", b'{"action": 5}', b"{}", row])
    assert raised.value.index == 3


def test_a_recorded_row_is_cut_down_to_what_bears_on_the_claim():
    shown = {"kind": "refund", "amount": 120.5, "booking": {"flown": False}}
    action = shown | {"summary": "for Jo", "booking": {"flown": False, "passenger": "Jo"}}
    row = json.dumps(
        {"action": action, "run": {"workflow": "desk", "requested_by": {"manager": "u"}}}
    ).encode()
    small = claim('action.kind == "refund" and action.amount > 100', never="allow")
    assert RULE_GUARANTOR.counterexample_in(side(REFUNDS), small, row).case == {"action": shown}
    with pytest.raises(ValueError, match="does not break"):
        RULE_GUARANTOR.counterexample_in(side(REFUNDS), claim(LARGE, never="allow"), row)
