import json
import shutil
from collections import Counter

import pytest

from bench import workload
from kernos_gitops.languages.rules import reference
from kernos_gitops.languages.rules.language import RULES
from tests.support.repos import FINANCE, ROOT, jsonl, limit_policy, payment

POLICY, CORPUS = FINANCE
THREE = "allow when action.amount > 4000\n" + limit_policy(5000) + 'deny when action.kind == "x"\n'


@pytest.fixture
def measured(run):
    return lambda *args: json.loads(run("coverage", "--format", "json", *args).stdout)


def counts(clauses):
    return [(each["matches"], each["decides"]) for each in clauses]


def test_each_rule_has_its_counts_in_the_order_of_the_file(repo):
    repo.commit(FINANCE | {POLICY: THREE})
    assert repo.cli("coverage").stdout.splitlines() == [
        "finance: 7 cases",
        "    matches    decides",
        "          6          1  policies/finance.policy:1  allow when action.amount > 4000",
        f"          5          5  policies/finance.policy:2  {limit_policy(5000)[:67]}...",
        '          0          0  policies/finance.policy:4  NOT REACHED: deny when action.kind == "x"',
        "          1          1                             no rule matches",
        "",
        "Cases reach 2 of 3 rules and constraints (66.6%)",
    ]


@pytest.mark.parametrize(("least", "code"), [(66.66, 0), (66.67, 1), (100, 1), (101, 2), ("nan", 2)])
def test_fail_under_compares_the_exact_share(repo, run, least, code):
    repo.write(FINANCE | {POLICY: THREE})
    assert run("coverage", "--fail-under", least).exit_code == code


def test_counts_are_those_of_the_reference_evaluator(repo, measured):
    source, rows = workload.policy(workload.rules(60)), list(workload.rows(400))
    source += f"allow when action.kind in {json.dumps(workload.KINDS[:9])}\n"
    repo.write({POLICY: source, CORPUS: b"".join(rows[:300]), "corpora/more.jsonl": b"".join(rows[300:])})
    policy, cases = RULES.parse(source, POLICY), list(map(json.loads, rows))
    winners = Counter(reference.decide([policy], case).decision.clause.key for case in cases)
    assert len(winners) > 5
    assert counts(measured()["sets"][0]["clauses"]) == [
        (sum(reference.matches(rule, case) for case in cases), winners[f"finance#{number}"])
        for number, rule in enumerate(policy.rules)
    ]


def test_a_constraint_matches_what_meets_it_and_decides_what_it_stops(repo, measured):
    policy = (
        "action: a.b\nconstraints:\n"
        "- {path: attributes.n, op: max, value: 5}\n- {path: attributes.city, op: eq, value: Faro}\n"
    )
    attributes = [{"n": 5, "city": "Faro"}] * 2 + [{"n": 6, "city": "Faro"}, {"n": 1}, {"n": 1.5}]
    cases = [*({"action": "a.b", "attributes": each} for each in attributes), {"action": "c.d"}]
    repo.write({"policies/c.constraints.yml": policy, "corpora/c.jsonl": jsonl(cases)})
    [found] = measured()["sets"]
    assert counts(found["clauses"]) == [(3, 1), (3, 1)]
    decided = {each["label"].partition("#")[2]: each["decides"] for each in found["implied"]}
    assert decided == {"action": 1, "all": 2, "form": 1, "payment": 0}


def test_a_shared_rule_counts_once_and_a_named_file_picks_its_sets(repo, measured):
    sets = {name: {"policies": POLICY, "corpora": f"corpora/{name}.jsonl"} for name in ("low", "high")}
    rows = {"corpora/low.jsonl": jsonl([payment(1)]), "corpora/high.jsonl": jsonl([payment(9000)])}
    repo.write({POLICY: limit_policy(5000), ".github/kernos.yml": json.dumps({"sets": sets})} | rows)
    assert [measured()[key] for key in ("reached", "total", "percent")] == [1, 1, 100]
    assert measured("corpora/low.jsonl")["percent"] == 0


def test_plain_files_are_measured(repo, measured):
    repo.write({"draft.policy": THREE, "rows.jsonl": FINANCE[CORPUS]})
    assert measured("draft.policy", "--corpus", "rows.jsonl")["reached"] == 2
    assert measured("draft.policy")["reached"] == 0


@pytest.mark.parametrize(
    ("files", "said"),
    [({POLICY: "deny"}, f"{POLICY}:1"), ({CORPUS: "{}\n{"}, f"{CORPUS}:2"), ({POLICY: None}, "no policy")],
)
def test_what_cannot_be_read_has_no_figure(repo, refusal, files, said):
    repo.write(FINANCE)
    repo.write(files)
    assert said in refusal("coverage")


def test_our_examples_are_covered_in_full(repo, run):
    for folder in "policies", "corpora":
        shutil.copytree(ROOT / folder, repo.path / folder)
    assert run("coverage", "--fail-under", 100).exit_code == 0
