import json

import pytest

from tests.support.repos import FINANCE, ROOT, jsonl, limit_policy, payment

POLICY, CORPUS = FINANCE
OTHERS = 'deny when action.kind == "vendor.update"\nallow when action.amount < 9000 or action.urgent\n'
HOTEL = "policies/hotel-booking.constraints.yml"


@pytest.fixture
def raised(repo):
    repo.commit(FINANCE | {POLICY: limit_policy(5000) + OTHERS})
    repo.write({POLICY: limit_policy(10000) + OTHERS})


@pytest.fixture
def explained(run):
    return lambda *args: json.loads(run("explain", "--format", "json", *args).stdout)["sets"]


@pytest.fixture
def report(run):
    return lambda: json.loads(run("diff", "--format", "json").stdout)


def states(side):
    return [(clause["label"].partition("#")[2] or "default", clause["state"]) for clause in side["clauses"]]


def test_a_flip_shows_the_rules_and_values_of_both_sides(repo, raised):
    assert repo.cli("explain", f"{CORPUS}:3").stdout.splitlines() == [
        "corpora/finance.jsonl:3 in set finance: flips, and loosens",
        "",
        "Before: approval_required by finance_admin within 4h",
        "  finance@draft#0 (policies/finance.policy:1) decides",
        "    " + " ".join(limit_policy(5000).split()),
        '      yes  action.kind == "payment.issue"    (action.kind is "payment.issue")',
        "      yes  action.amount >= 5000    (action.amount is 5500)",
        "  finance@draft#2 (policies/finance.policy:4) also matches",
        "    allow when action.amount < 9000 or action.urgent",
        "      yes  action.amount < 9000    (action.amount is 5500)",
        "  1 other rule without a match; --all shows every rule",
        "",
        "After: allow",
        "  finance@draft#2 (policies/finance.policy:4) decides",
        "    allow when action.amount < 9000 or action.urgent",
        "      yes  action.amount < 9000    (action.amount is 5500)",
        "  finance@draft#0 (policies/finance.policy:1) nearly matches",
        "    " + " ".join(limit_policy(10000).split()),
        '      yes  action.kind == "payment.issue"    (action.kind is "payment.issue")',
        "       no  action.amount >= 10000    (action.amount is 5500)",
        "  1 other rule without a match; --all shows every rule",
    ]


def test_every_id_of_the_report_is_explained_as_the_report_has_it(raised, report, explained):
    items = report()["items"]
    assert {item["kind"] for item in items} == {"flips", "unseen"}
    for item in items:
        [case] = explained(item["id"])
        assert (case["direction"], case["corpus"] is None) == (item["direction"], item["kind"] == "unseen")
        for flip in item["flips"]:
            [case] = explained(flip["id"].upper())
            assert [case] == explained(f"{flip['corpus']}:{flip['line']}")
            assert [case[side]["result"]["decision"] for side in "ab"] == [flip[s]["decision"] for s in "ab"]


def test_the_default_and_a_missing_field_are_shown(raised, run, explained):
    [case] = explained(f"{CORPUS}:6", "--all")
    assert states(case["b"]) == [("default", "decides"), ("0", "nearly"), ("2", "nearly"), ("1", "misses")]
    assert "no  action.urgent    (action.urgent is missing)" in run("explain", f"{CORPUS}:6").stdout


def test_a_changed_rule_is_shown_however_far_it_is_from_matching(repo, raised, explained):
    repo.write({POLICY: limit_policy(5000).replace("payment.issue", "payment.send") + OTHERS})
    assert states(explained(f"{CORPUS}:3")[0]["b"]) == [("2", "decides"), ("0", "misses")]


def test_a_removed_row_is_still_explained(repo, raised, run, report):
    repo.write({CORPUS: jsonl([payment(1)])})
    flip = report()["items"][0]["flips"][0]
    for target in flip["id"], f"{CORPUS}:3":
        assert run("explain", target).stdout.startswith(
            f"{CORPUS}:3 (as the base has it) in set finance: flips"
        )


def test_a_shared_corpus_is_explained_for_each_set_changed_or_not(repo, explained):
    repo.commit({POLICY: limit_policy(5), "corpora/all.json": json.dumps([payment(1), payment(7)])})
    repo.branch("change")
    repo.commit({"policies/new.policy": "deny when true"})
    repo.git("checkout", "-q", "main")
    found = explained("corpora/all.json:2", "--base", "main", "--head", "change")
    assert {each["set"]: each["direction"] for each in found} == {"finance": None, "new": "tightens"}


def test_a_constraint_policy_shows_each_constraint(repo, explained):
    case = {"action": "hotel.book", "attributes": {"city": "Porto"}}
    repo.commit({"corpora/hotel-booking.jsonl": jsonl([case])})
    repo.write({HOTEL: (ROOT / HOTEL).read_text()})
    [found] = explained("corpora/hotel-booking.jsonl:1")
    assert [clause["label"] for clause in found["a"]["clauses"]] == ["no policy"]
    assert [(step["holds"], step["values"]) for step in found["b"]["clauses"][0]["steps"]] == [
        (True, {"action": "hotel.book"}),
        (None, {}),
        (False, {"attributes.city": "Porto"}),
        (None, {}),
        (None, {}),
    ]


@pytest.mark.parametrize("amount", ["1" + "0" * 40, '"\\u001b[2J"', '{"a": [1]}', '1, "other": 1e999'])
@pytest.mark.parametrize("form", ["text", "json"])
def test_an_odd_value_is_shown_as_text(repo, raised, run, amount, form):
    repo.write({CORPUS: f'{{"action": {{"kind": "payment.issue", "amount": {amount}}}}}'})
    output = run("explain", f"{CORPUS}:1", "--format", form).stdout
    assert "action.amount >= 10000" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("a" * 26, "no flip or item with the id"),
        ("abcdefgh", "all 26 characters"),
        (f"{CORPUS}:0", "no case at this line"),
        (f"{CORPUS}:8", "no case at this line"),
        ("corpora/finanse.jsonl:1", f"did you mean `{CORPUS}`?"),
    ],
)
def test_a_target_that_names_nothing_is_refused(raised, refusal, target, said):
    assert said in refusal("explain", target)


def test_an_id_without_a_case_and_a_broken_policy_are_refused(repo, raised, report, refusal):
    repo.write({".github/kernos.yml": "self_review: true"})
    found = report()
    assert "a set's" in refusal("explain", found["sets"][0]["id"])
    [settings] = (item for item in found["items"] if item["kind"] == "governance")
    assert "governance item" in refusal("explain", settings["id"])
    repo.write({POLICY: "deny"})
    assert refusal("explain", f"{CORPUS}:1").startswith(f"{POLICY}:1:")


def test_a_policy_that_changes_its_language_is_explained_as_the_report_has_it(repo, report, explained):
    booking = {"action": "hotel.book", "attributes": {"n": 1}}
    grant = "action: hotel.book\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"
    repo.commit({"policies/x.policy": limit_policy(5000), "corpora/x.jsonl": jsonl([payment(7000), booking])})
    repo.write({"policies/x.policy": None, "policies/x.constraints.yml": grant})
    items = [item for item in report()["items"] if item["direction"]]
    assert {flip["line"] for item in items for flip in item["flips"]} == {1, 2}
    for item in items:
        [case] = explained(item["id"])
        assert case["direction"] == item["direction"]
        for flip in item["flips"]:
            [case] = explained(flip["id"])
            assert case in explained(f"{flip['corpus']}:{flip['line']}")
            assert [case[side]["result"]["decision"] for side in "ab"] == [flip[s]["decision"] for s in "ab"]
