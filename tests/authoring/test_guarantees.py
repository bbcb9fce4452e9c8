"""``check`` proves guarantees, and finds those that cannot do their work."""

import pytest

from kernos_gitops.languages.guarantor import ClaimProof
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.support.gate import CORPUS, POLICY, directory
from tests.support.guarantees import EXEMPT, GUARANTEES, NAME, NO_AMOUNT, guarantee, guarantees
from tests.support.repos import FINANCE, jsonl, payment, run_cli

CLEAN = FINANCE | guarantees(review="") | {POLICY: FINANCE[POLICY] + NO_AMOUNT}
BROKEN = CLEAN | {POLICY: EXEMPT[POLICY] + NO_AMOUNT}


def places(found):
    return [(each["code"], each["severity"], each["file"], each["line"]) for each in found]


def test_guarantees_that_hold_have_no_findings(findings):
    assert findings(CLEAN) == []


@pytest.mark.parametrize("arguments", [(), (POLICY,), (GUARANTEES,), ("--no-prove",)])
def test_a_broken_one_is_an_error_with_its_counterexample(findings, arguments):
    [found] = findings(BROKEN, *arguments)
    assert places([found]) == [("guarantee-broken", "error", GUARANTEES, 2)]
    assert NAME in found["message"]
    assert '"department": "vip"' in found["message"]


def test_no_comment_silences_a_broken_one(findings):
    text = BROKEN[GUARANTEES].replace(NAME, f"{NAME} # kernos: ignore guarantee-broken")
    assert [each["code"] for each in findings(BROKEN | {GUARANTEES: text})] == ["guarantee-broken"]


def test_guarantees_on_one_missing_field_share_a_note_that_a_comment_can_silence(findings):
    files = FINANCE | guarantees(guarantee(), guarantee(50000, "Another"), review="")
    assert places(findings(files)) == [("guarantee-gap", "note", GUARANTEES, 2)]
    text = files[GUARANTEES].replace(NAME, f"{NAME} # kernos: ignore guarantee-gap")
    assert findings({GUARANTEES: text}) == []


def test_a_when_that_can_never_hold_is_a_warning(findings):
    files = CLEAN | guarantees(guarantee("9 and action.amount < 5"), review="")
    assert places(findings(files)) == [("guarantee-never-applies", "warning", GUARANTEES, 2)]


def test_a_misspelt_value_in_a_when_is_found_at_its_place(findings):
    files = CLEAN | guarantees(guarantee('20000 and action.cabin == "buisness"'), review="")
    [found] = findings(files | {CORPUS: jsonl([payment(5, cabin="business")] * 3)})
    assert places([found]) == [("misspelt-value", "warning", GUARANTEES, 3)]
    assert found["column"] == files[GUARANTEES].split("\n")[2].index('"buisness"') + 1


def test_one_that_the_prover_cannot_decide_is_a_warning(findings, monkeypatch):
    proof = ClaimProof("unknown", unknown_reason="it is hard")
    monkeypatch.setattr(type(RULE_GUARANTOR), "prove", lambda *_: [proof])
    assert places(findings(CLEAN)) == [("guarantee-unproven", "warning", GUARANTEES, 2)]


@pytest.mark.parametrize("files", [{POLICY: "deny when"}, {CORPUS: "{\n"}])
def test_a_file_that_cannot_be_read_has_only_its_own_error(findings, files):
    assert [(each["code"], each["file"]) for each in findings(CLEAN | files)] == [("invalid", *files)]


@pytest.mark.parametrize(
    "review", ['{approver: role("directr")}', '{approver: role("director"), approvals: 2}']
)
def test_reviewers_whom_the_directory_lacks_are_a_warning(findings, review):
    found = findings(CLEAN | directory() | guarantees(review=f"review: {review}\n"))
    assert places(found) == [("unknown-approver", "warning", GUARANTEES, 1)]


def test_a_name_that_matches_nothing_is_an_error(findings):
    found = findings(CLEAN | {POLICY: f'policy "money"\n{CLEAN[POLICY]}'})
    assert places(found) == [("invalid", "error", GUARANTEES, None)]
    assert "call this file money.guarantees.yml" in found[0]["hint"]


def test_plain_files_need_no_repository(tmp_path):
    (tmp_path / "finance.policy").write_text(BROKEN[POLICY])
    (tmp_path / "finance.guarantees.yml").write_text(BROKEN[GUARANTEES])
    assert "[guarantee-broken]" in run_cli("check", ".", cwd=tmp_path).stdout
    alone = run_cli("check", "finance.guarantees.yml", cwd=tmp_path)
    assert (alone.returncode, "name its file too" in alone.stdout) == (1, True)


def test_the_starters_guarantee_stops_a_raised_limit(repo, run):
    run("init")
    policy = repo.path / "policies/starter.policy"
    policy.write_text(policy.read_text().replace(">= 5000", ">= 90000"))
    assert "“Large payments need a person” is broken" in run("check").stdout
