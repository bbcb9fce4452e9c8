"""Guarantees in ``diff``: what is proved, what blocks, and whose review a weakening takes."""

import json

import pytest

import kernos_gitops
from kernos_gitops.core.errors import InputError
from kernos_gitops.languages.guarantor import ClaimProof
from kernos_gitops.languages.rules.guarantees import RULE_GUARANTOR
from tests.support.gate import (
    CORPUS,
    HOSTILE,
    NAMED,
    POLICY,
    SETTINGS,
    TOY,
    TWO_NEEDED,
    assert_inert,
    directory,
    limit,
)
from tests.support.guarantees import EXEMPT, GUARANTEES, GUARDED, NAME, NO_AMOUNT, guarantee, guarantees
from tests.support.releases import booking, stay
from tests.support.repos import FINANCE, Repo, jsonl, limit_policy, payment

DIRECTOR, ADMIN = {"type": "role", "value": "director"}, {"type": "role", "value": "finance_admin"}
EXAMPLE = "examples:\n  - {name: One, case: {action: {kind: payment.issue, amount: 6000.5}}, expect: %s}\n"


def grouped(name, *policies):
    paths = ", ".join(f"policies/{each}.policy" for each in policies)
    review = 'review: {approver: role("finance_admin")}'
    return {SETTINGS: f"sets:\n  {name}:\n    policies: [{paths}]\n    {review}\n"}


@pytest.fixture
def change(tmp_path):
    """Gives the report on a change to a repository that holds these files."""

    def change(files, base=GUARDED, **options):
        repo.commit(base)
        repo.branch("topic")
        repo.commit(files)
        return kernos_gitops.diff("main", "topic", repository=repo.path, **options)

    repo = change.repo = Repo(tmp_path)
    return change


def states(report):
    return [(each["name"], each["set"], each["state"]) for each in report["guarantees"]]


def for_director(report):
    return [item["sentence"] for item in report["items"] if item["approver"] == DIRECTOR]


def test_a_change_within_the_guarantee_is_reviewed_as_usual(change):
    report = change(limit(20000))
    assert (report["state"], states(report)) == ("pending", [(NAME, "finance", "holds")])
    assert report["guarantees"][0]["counterexample"] is None
    assert for_director(report) == []


def test_an_exemption_that_no_row_shows_is_a_failure_with_a_real_counterexample(change):
    report = change(EXEMPT)
    [broken] = report["guarantees"]
    assert (report["state"], broken["state"], broken["count"], report["counts"]["flips"]) == (
        "failure",
        "broken",
        0,
        0,
    )
    case = broken["counterexample"]
    assert (case["run"]["department"], case["action"]["amount"] >= 20000) == ("vip", True)
    assert kernos_gitops.load(change.repo.path / POLICY).decide(case)["decision"] == "allow"
    assert broken["edit"]["summary"] == report["overview"][0]["title"]
    assert change.repo.cli("diff", "--exit-code").returncode == 1


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_every_format_names_the_guarantee_the_edit_and_the_counterexample(change, form):
    change({POLICY: TOY + EXEMPT[POLICY]})
    text = change.repo.cli("diff", "--format", form).stdout
    for words in "Blocked by 1 broken guarantee", NAME, "Edit 1 breaks it: payment.issue", "run.department: ":
        assert words in text
    assert "No recorded case shows this" in text
    assert "takes the approval of the role director" in text


def test_a_name_stays_text(change):
    name = json.dumps(HOSTILE[:90])
    change(EXEMPT, NAMED | guarantees(guarantee(name=name)))
    assert_inert(change.repo.cli("diff", "--format", "markdown").stdout)
    assert "<img src=x>" not in change.repo.cli("diff", "--format", "html").stdout


def test_the_recorded_cases_that_break_it_are_counted(change):
    report = change(limit(10000), NAMED | guarantees(guarantee(7000)))
    assert report["guarantees"][0]["count"] == 3
    assert f"3 of 7 recorded cases break it, first line 4 of {CORPUS}" in change.repo.cli("diff").stdout


@pytest.mark.parametrize("edit", ["", TOY], ids=["by itself", "beside a replay"])
def test_a_recorded_case_outside_the_proofs_domain_breaks_it_too(change, edit):
    text = 'guarantees:\n  - {name: All payments, when: action.kind == "payment.issue", never: allow}\n'
    rules = "".join(f"deny when action.amount {test}\n" for test in ("> 0", "<= 0", "== null"))
    odd = {POLICY: rules, CORPUS: jsonl([payment(5), payment("5", summary="a secret")])}
    [broken] = change({GUARANTEES: text, POLICY: rules + edit}, odd)["guarantees"]
    assert (broken["state"], broken["count"], broken["counterexample"]["action"]["amount"]) == (
        "broken",
        1,
        "5",
    )
    assert "a secret" not in json.dumps(broken)


@pytest.mark.parametrize("where", ["base", "change", "flag"])
def test_turning_the_prover_off_does_not_get_past_it(change, where):
    off = {SETTINGS: "prove: false\n" + NAMED[SETTINGS]}
    base, files = GUARDED | (off if where == "base" else {}), EXEMPT | (off if where == "change" else {})
    assert change(files, base, prove=where != "flag")["state"] == "failure"


ALONE = FINANCE | directory() | {"policies/toy.policy": TOY} | guarantees()
RENAMED = {POLICY: None, "policies/money.policy": FINANCE[POLICY]}


@pytest.mark.parametrize("files", [{POLICY: None}, RENAMED, {POLICY: f'policy "money"\n{FINANCE[POLICY]}'}])
def test_guarantees_whose_policy_is_gone_are_an_error(change, files):
    with pytest.raises(InputError, match="no set or policy is named `finance`"):
        change(files, ALONE)


@pytest.mark.parametrize(
    "files",
    [
        {POLICY: None, GUARANTEES: None},
        RENAMED | {GUARANTEES: None} | guarantees(path="policies/money.guarantees.yml"),
        {GUARANTEES: None, "policies/finance.guarantees.txt": ALONE[GUARANTEES]},
        {SETTINGS: "policies: rules\n", "rules/finance.policy": FINANCE[POLICY]},
    ],
    ids=["deleted", "renamed", "no longer read", "left in the old folder"],
)
def test_guarantees_that_go_need_their_own_reviewer(change, files):
    assert "The guarantees of finance are removed" in for_director(change(files, ALONE))


MONEY = FINANCE | directory() | {"policies/toy.policy": TOY} | grouped("money", "finance", "toy")
OF_MONEY = guarantees(path="policies/money.guarantees.yml")


def test_taking_the_policy_out_of_its_set_breaks_the_sets_guarantee(change):
    report = change(grouped("money", "toy"), MONEY | OF_MONEY)
    assert (report["state"], states(report)) == ("failure", [(NAME, "money", "broken")])
    assert report["guarantees"][0]["edit"]["b"] is None


def test_a_policy_that_leaves_needs_the_guarantees_reviewer_even_if_they_still_hold(change):
    report = change(grouped("money", "finance"), MONEY | OF_MONEY)
    assert states(report) == [(NAME, "money", "holds")]
    assert for_director(report) == ["toy no longer falls under the guarantees of money"]


def test_a_policys_own_guarantees_follow_it_into_any_set(change):
    decoy = {"policies/toy.policy": "deny when true\n"} | grouped("finance", "toy")
    decoy[SETTINGS] += "  other: {policies: [policies/finance.policy]}\n"
    report = change(decoy | EXEMPT, ALONE)
    assert states(report) == [(NAME, "finance", "holds"), (NAME, "other", "broken")]


def test_a_policy_cannot_leave_by_a_rename_of_its_set(change):
    report = change(
        {"policies/money.policy": FINANCE[POLICY]} | grouped("pay", "finance", "toy", "money"),
        MONEY | OF_MONEY,
    )
    assert for_director(report) == ["finance and toy no longer fall under the guarantees of money"]


def test_a_set_that_is_dissolved_is_blamed_and_not_the_base(change):
    shielded = ALONE | EXEMPT | {"policies/toy.policy": "deny when true\n"} | grouped("pay", "finance", "toy")
    [broken] = change({SETTINGS: None}, shielded)["guarantees"]
    assert (broken["set"], broken["state"], broken["cause"]) == ("finance", "broken", "regrouping")


@pytest.mark.parametrize(
    "settings", [{}, grouped("finance", "finance")], ids=["by itself", "in a set of one"]
)
def test_a_policy_cannot_hide_behind_another_without_the_guarantees_reviewer(change, settings):
    report = change(
        {"policies/toy.policy": "deny when true\n"} | grouped("finance", "finance", "toy") | EXEMPT,
        ALONE | settings,
    )
    assert for_director(report) == ["The guarantees of finance are no longer proved of that policy by itself"]


@pytest.mark.parametrize(
    "entries",
    [
        [guarantee(name="Renamed")],
        [guarantee(15000)],
        [guarantee(says="always: approval_required")],
        [guarantee(says='never: allow\n    approver: role("finance_admin")')],
        [guarantee(), guarantee(9000, "Another")],
        [guarantee().replace("action.amount >= 20000", "20000 <= action.amount")],
    ],
    ids=["renamed", "wider", "stricter", "with an approver", "added", "respelt"],
)
def test_a_guarantee_that_gets_no_weaker_needs_no_review(change, entries):
    report = change(guarantees(*entries))
    assert (report["state"], report["items"]) == ("success", [])
    assert {each["state"] for each in report["guarantees"]} == {"holds"}


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([guarantee(30000)], "changes, and is not proved to be as strong"),
        ([guarantee(says="never: deny")], "changes, and is not proved to be as strong"),
        ([guarantee(30000, "Another")], "is removed"),
        (["  []\n"], "is removed"),
    ],
)
def test_a_weaker_one_goes_to_the_bases_reviewer(change, entries, words):
    report = change(guarantees(*entries, review='review: {approver: role("director")}\n'))
    [item] = report["items"]
    assert (item["kind"], item["approver"]) == ("governance", DIRECTOR)
    assert item["sentence"] == f"The guarantee “{NAME}” of finance {words}"


def test_an_approval_of_one_weakening_covers_no_other(change):
    first = change(guarantees(guarantee(30000)))["items"][0]["id"]
    change.repo.commit(guarantees(guarantee(90000)))
    assert change.repo.report()["items"][0]["id"] != first
    change.repo.commit(guarantees(guarantee(30000), guarantee(40000, "Another")))
    assert change.repo.report()["items"][0]["id"] == first


def test_without_a_review_of_its_own_the_sets_approver_decides(change):
    report = change({GUARANTEES: None}, NAMED | guarantees(review=""))
    assert [item["approver"] for item in report["items"]] == [ADMIN]


@pytest.mark.parametrize(
    "files",
    [
        guarantees(review=""),
        guarantees(review='review: {approver: role("finance_admin")}\n'),
        directory(**{"u-9": {"role": "director", "github": "author"}}),
        {SETTINGS: "self_review: true\n" + NAMED[SETTINGS]},
        {SETTINGS: NAMED[SETTINGS] + '      sla: 1s\n      escalate_to: user("u-1")\n'},
    ],
    ids=["review dropped", "review changed", "role given", "self-review", "escalation inherited"],
)
def test_nobody_else_can_change_who_may_weaken_it(change, files):
    assert len(for_director(change(files))) == 1


@pytest.mark.parametrize(
    ("review", "approvers"),
    [
        ('{approver: role("director")}', []),
        ('{approver: [role("director"), role("admin")], approvals: 2}', []),
        ('{approver: role("director"), approvals: 2}', []),
        ('{approver: role("director"), approvals: 3}', [ADMIN]),
        ("{approvals: 20}", [ADMIN]),
        ('{approver: team("acme/tresury")}', [ADMIN]),
    ],
)
def test_first_terms_need_a_review_only_if_perhaps_nobody_can_meet_them(change, review, approvers):
    report = change(guarantees(review=f"review: {review}\n"), NAMED)
    assert [item["approver"] for item in report["items"]] == approvers


def test_an_inherited_count_can_make_first_terms_too_hard(change):
    report = change(guarantees(review='review: {approver: role("directr")}\n'), TWO_NEEDED)
    assert [item["approver"] for item in report["items"]] == [ADMIN]


def test_the_way_out_names_the_count(change):
    change(EXEMPT, TWO_NEEDED | guarantees(review=""))
    assert "which takes the approval of 2 different people, as the role" in change.repo.cli("diff").stdout


def test_a_new_row_that_breaks_one_is_a_warning(change):
    base = NAMED | {POLICY: FINANCE[POLICY] + "deny when action.amount == null\n"}
    base |= {GUARANTEES: GUARDED[GUARANTEES].replace("action.amount >= 20000", "not action.amount < 20000")}
    report = change({CORPUS: FINANCE[CORPUS] + jsonl([payment("90000")])}, base)
    assert report["state"] == "success"
    assert [each["file"] for each in report["warnings"] if "breaks a guarantee" in each["message"]] == [
        GUARANTEES
    ]


def test_an_unrelated_change_of_the_directory_does_not_ask_the_guarantees_reviewer(change):
    assert for_director(change(directory(**{"u-9": {"role": "clerk"}}))) == []


def test_an_example_is_held_like_a_guarantee(change):
    report = change(limit(10000), NAMED | {GUARANTEES: EXAMPLE % "approval_required"})
    [broken] = report["guarantees"]
    assert (report["state"], broken["kind"], broken["outcome"]["decision"]) == ("failure", "example", "allow")
    assert broken["counterexample"] == {"action": {"kind": "payment.issue", "amount": 6000.5}}
    change.repo.commit({GUARANTEES: EXAMPLE % "allow"})
    report = change.repo.report()
    assert (report["state"], report["items"][0]["kind"]) == ("pending", "governance")


BROKEN = GUARDED | EXEMPT | {"policies/toy.policy": TOY}


def test_one_that_is_broken_on_the_base_leaves_other_sets_alone(change):
    report = change({"policies/toy.policy": TOY.replace("toy", "game")}, BROKEN)
    assert (report["state"], report["guarantees"]) == ("pending", [])


def test_one_that_is_broken_on_the_base_blocks_its_set_and_blames_no_edit(change):
    report = change({POLICY: EXEMPT[POLICY] + TOY}, BROKEN)
    [broken] = report["guarantees"]
    assert (report["state"], broken["cause"], broken["edit"]) == ("failure", "base", None)
    assert "already broken on the base" in change.repo.cli("diff").stdout
    change.repo.commit(limit(5000))
    assert change.repo.report()["state"] == "pending"


def test_a_new_guarantee_that_does_not_hold_fails_with_no_item(change):
    report = change(guarantees(guarantee(100)), NAMED)
    assert (report["state"], report["items"]) == ("failure", [])
    done = change.repo.cli("diff", "--exit-code")
    assert (done.returncode, "It is new" in done.stdout) == (1, True)


def test_the_report_points_out_a_case_without_the_amount_until_a_rule_stops_it(change):
    report = change(limit(6000))
    [warning] = report["warnings"]
    assert (warning["file"], warning["line"]) == (GUARANTEES, 3)
    assert "without action.amount would be allowed" in warning["message"]
    change.repo.commit({POLICY: limit_policy(6000) + NO_AMOUNT})
    assert change.repo.report()["warnings"] == []


def test_one_that_cannot_be_decided_is_an_item_for_its_own_reviewer(change, monkeypatch):
    def gives_up(self, policies, claims):
        return [ClaimProof("unknown", unknown_reason="it is too hard") for _ in claims]

    monkeypatch.setattr(type(RULE_GUARANTOR), "prove", gives_up)
    report = change(limit(6000))
    assert states(report) == [(NAME, "finance", "unknown")]
    assert [item["approver"] for item in report["items"] if item["kind"] == "unproven"] == [DIRECTOR]
    change.repo.branch("comment")
    change.repo.commit({POLICY: "# A remark.\n" + FINANCE[POLICY]})
    assert kernos_gitops.diff("main", repository=change.repo.path)["items"] == []


TYPO = {GUARANTEES: GUARDED[GUARANTEES].replace("never", "nevr")}


def test_a_typo_is_an_error_with_its_place(change):
    with pytest.raises(InputError, match=f"{GUARANTEES}:5:5: unknown key `nevr`"):
        change(TYPO)


@pytest.mark.parametrize(
    "text",
    [
        TYPO[GUARANTEES],
        GUARDED[GUARANTEES] + "  - [\n",
        'guarantees: [\nreview:\r\n\r\n  # Who.\r\n  approver: role("director")\r\n',
    ],
)
def test_a_file_that_is_broken_on_the_base_blocks_its_set_until_its_reviewer_mends_it(change, text):
    with pytest.raises(InputError, match=GUARANTEES):
        change(limit(6000), GUARDED | {GUARANTEES: text})
    change.repo.commit(guarantees(review=""))
    assert len(for_director(change.repo.report())) == 1


def test_a_file_that_is_broken_on_the_base_is_only_a_warning_for_other_sets(change):
    report = change({"policies/toy.policy": TOY}, GUARDED | TYPO)
    assert "leaves a broken file of guarantees alone" in report["warnings"][0]["message"]


def test_two_files_for_one_name_are_an_error(change):
    with pytest.raises(InputError, match="two files hold the guarantees of `finance`"):
        change(guarantees(path="policies/more/finance.guarantees.yaml"))


def test_a_misspelt_name_gets_the_nearest(change):
    with pytest.raises(InputError, match=r"did you mean finance\.guarantees\.yml"):
        change(guarantees(path="policies/finanse.guarantees.yml"), NAMED)


def within(cap):
    constraint = f"{{path: payment.amount, op: max, value: {cap}}}"
    constraint += ", {path: payment.currency, op: eq, value: EUR}"
    return {"policies/booking.guarantees.yml": f"guarantees:\n  - name: A cap\n    within: [{constraint}]\n"}


BOOKING = booking(15000) | within(20000) | {"corpora/booking.jsonl": jsonl(map(stay, (100, 25000, 90000)))}


@pytest.mark.parametrize(
    ("files", "state", "kinds"),
    [
        (booking(20000), "pending", ["unseen"]),
        (booking(30000), "failure", ["flips"]),
        (within(16000), "success", []),
        (within(30000), "pending", ["governance"]),
    ],
)
def test_a_constraint_policy_has_guarantees_too(change, files, state, kinds):
    report = change(files, BOOKING)
    assert (report["state"], [item["kind"] for item in report["items"][:1]]) == (state, kinds)
    if state == "failure":
        [broken] = report["guarantees"]
        assert (broken["count"], broken["edit"]["summary"]) == (1, report["overview"][0]["title"])
        assert 20000 < broken["counterexample"]["payment"]["amount"] <= 30000
