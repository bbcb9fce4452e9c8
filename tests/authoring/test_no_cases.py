"""A corpus that is empty, or whose rows are not cases, in `check`, `diff` and the gate."""

import json

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.gate import Gate
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

POLICY, CORPUS = FINANCE
RAW = {"name": "refund", "arguments": {"amount": 900}}
BOOKING = {"action": "hotel.book", "attributes": {"nights": 2}}
HOTEL = {
    "policies/finance.constraints.yml": "action: hotel.book\n"
    "constraints: [{path: attributes.nights, op: max, value: 3}]\n",
    CORPUS: jsonl([BOOKING]),
}


@pytest.mark.parametrize(
    ("files", "rows", "said"),
    [
        (FINANCE, [], "this corpus holds no cases"),
        (FINANCE, [RAW] * 3, "3 of 3 rows are not cases: they have no `action` object"),
        (FINANCE, [BOOKING], "1 of 1 row is not a case: it has no `action` object"),
        (FINANCE, [RAW, {"action": None}, payment(1)], "2 of 3 rows are not cases"),
        (HOTEL, [], "this corpus holds no cases"),
        (HOTEL, [RAW, 5, payment(1)], "3 of 3 rows are not cases: they have no `action` string"),
    ],
)
def test_check_and_diff_say_the_same_when_only_the_corpus_changed(repo, run, findings, files, rows, said):
    repo.commit(files)
    [found] = findings({CORPUS: jsonl(rows)})
    assert (found["file"], found["severity"], found["code"]) == (CORPUS, "warning", "no-cases")
    assert found["message"].startswith(said)
    assert f"Warning: {CORPUS}: {found['message']} ({found['hint']})" in run("diff").stdout
    example = json.loads(found["hint"].removeprefix("a case looks like "))
    assert findings({CORPUS: jsonl([example])}) == []


def test_a_few_such_rows_are_a_note_and_a_case_without_a_kind_is_still_a_case(findings):
    found = findings(FINANCE | {CORPUS: jsonl([RAW, {"action": {}}, {"action": {"amount": 1}}])})
    assert sorted((each["code"], each["message"].partition(":")[0]) for each in found) == [
        ("odd-rows", "1 of 3 rows is not a case"),
        ("odd-rows", "in 2 rows, action.kind is missing"),
    ]


@pytest.mark.parametrize("rows", [[], [RAW]])
def test_the_warning_stands_in_for_the_fields_that_such_rows_leave_unknown(findings, rows):
    files = {POLICY: "deny when action.vip\n", CORPUS: jsonl(rows)}
    assert [each["code"] for each in findings(files, POLICY)] == ["no-cases"]
    waived = {POLICY: "# kernos: ignore no-cases\ndeny when action.vip\n"}
    assert [each["code"] for each in findings(waived)] == ["unknown-field"]


@pytest.mark.parametrize("rows", [[], [RAW]])
def test_a_stray_file_beside_real_cases_hides_no_typo(findings, rows):
    files = {
        POLICY: 'deny when action.vpi or action.cabin == "buisness"\n',
        CORPUS: jsonl([payment(1, vip=True, cabin="business")]),
        "corpora/finance/raw.jsonl": jsonl(rows),
    }
    assert [each["code"] for each in findings(files)] == ["no-cases", "unknown-field", "misspelt-value"]


def test_a_set_without_any_corpus_has_its_unknown_fields_reported(findings):
    assert [each["code"] for each in findings({POLICY: "deny when action.vip\n"})] == ["unknown-field"]


def test_a_comment_waives_only_the_corpora_that_its_policy_replays(findings):
    files = {POLICY: f"# kernos: ignore no-cases\n{limit_policy(5)}", CORPUS: ""}
    other = {"policies/other.policy": limit_policy(5), "corpora/other.jsonl": ""}
    assert [each["file"] for each in findings(files | other)] == ["corpora/other.jsonl"]


@pytest.mark.parametrize(("rows", "said"), [([], "holds no cases"), ([RAW] * 2, "2 of 2 rows are not cases")])
def test_the_gates_report_warns_when_only_the_corpus_changed(tmp_path, rows, said):
    with FakeGitHub(tmp_path / "hub", FINANCE) as hub:
        gate, pull = Gate(hub, tmp_path), hub.open_pull({CORPUS: jsonl(rows)})
        assert gate.judge(pull) == "success"
        assert said in gate.report(pull)
        assert f"::warning file={CORPUS}" in gate.last.log
