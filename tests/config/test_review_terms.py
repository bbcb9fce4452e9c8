"""Lists of approvers, counts and directions: how they are read, whom they guard, and what `check` says."""

import re

import pytest

from kernos_gitops.config.settings import SETTINGS_FILE, parse_settings
from kernos_gitops.core.errors import InputError
from kernos_gitops.impact.governance import canonical_settings
from kernos_gitops.languages.rules.parser import parse
from tests.support.gate import POLICY, RAISE, SETTINGS, directory
from tests.support.repos import FINANCE, ROOT, Repo

GUARDS = ["{approvals: 2}", "{loosens: {approvals: 2}}", '{loosens: {approver: role("finance_admin")}}']


def read(text):
    return parse_settings(text, SETTINGS_FILE)


def in_a_set(review, name="finance"):
    return f"sets:\n  {name}:\n    policies: [{POLICY}]\n    review: {review}\n"


def test_order_repeats_and_defaults_change_no_id():
    plain = canonical_settings(read('review: {approver: role("a")}'))
    assert (
        canonical_settings(read('review: {approver: [role("a"), role(a)], approvals: 1, loosens: {}}'))
        == plain
    )
    both = ('[team("Acme/T"), user("u")]', "[user(u), team(acme/t)]")
    assert len({read(f"review: {{approver: {each}}}").review for each in both}) == 1


def test_a_set_inherits_as_the_manual_says():
    page = (ROOT / "docs/approvers.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(loosens: .*?)` \| `(.*?)` \| (\d?)(.*) \|$", page, re.MULTILINE)
    assert len(rows) == 5
    for top, own, count, words in rows:
        terms = (
            read(f"review: {{{top}}}\n" + in_a_set(f"{{{own}}}")).sets["finance"].review.for_direction(None)
        )
        named = [name for name in ("support_lead", "u-cfo") if name.replace("_", " ") in words]
        assert (terms.approvals, [each.value for each in terms.approvers]) == (int(count or 1), named)


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        ("approvals: 0", 14, "from 1 to 100"),
        ("approvals: true", 14, "whole number"),
        ('approvals: "2"', 14, "without quotes"),
        ("approver: []", 13, "is empty"),
        ('approver: [role("a"), team("treasury")]', 25, "acme/treasury"),
        ('approver: team("acme/..")', 13, "acme/treasury"),
        ('approver: role("a"), role("b")', 13, "as a list"),
        ('escalate_to: team("acme/treasury")', 16, "cannot escalate to a team"),
        ("loosen: {approvals: 2}", 3, "`loosens`"),
        ("loosens: 2", 12, "keys with values"),
        ("loosens: {sla: 4h}", 13, "approver and approvals"),
    ],
)
def test_a_mistake_has_its_place_and_cure(line, column, words):
    with pytest.raises(InputError) as caught:
        read(f"review:\n  {line}\n")
    [problem] = caught.value.problems
    assert (problem.line, problem.column, words in str(caught.value)) == (2, column, True)


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize("how", ["dropped", "renamed", "directory"])
def test_any_requirement_guards_its_set(tmp_path, guard, how):
    repo = Repo(tmp_path)
    repo.commit(FINANCE | directory() | {SETTINGS: in_a_set(guard)})
    files = {
        "dropped": {SETTINGS: in_a_set("{}")},
        "renamed": {SETTINGS: in_a_set("{}", "money")},
        "directory": directory(friend={"role": "finance_admin", "github": "friend"}),
    }
    repo.write(files[how])
    terms = read(f"review: {guard}").review.for_direction(None)
    asked = [(item["approvals"], len(item["approvers"])) for item in repo.report()["items"]]
    assert asked == [(terms.approvals, len(terms.approvers))] * (2 if how == "renamed" else 1)


def test_the_terminal_says_how_many_are_needed(tmp_path):
    repo = Repo(tmp_path)
    repo.commit(FINANCE | {SETTINGS: "review: {loosens: {approvals: 2}}\n"})
    repo.write(RAISE)
    assert "0 of 2 approvals, waits for any reviewer" in repo.cli("diff").stdout


def test_check_finds_an_absent_approver_anywhere_and_a_count_that_is_too_high(tmp_path):
    settings = (
        "review:\n"
        '  approver: [role("finance_admin"), user("u-1"), role("directr")]\n'
        "  loosens:\n"
        "    approvals: 2\n"
        '  tightens: {approver: [user("u-7"), team("acme/treasury")], approvals: 5}\n'
    )
    repo = Repo(tmp_path)
    repo.commit(FINANCE | directory() | {SETTINGS: settings})
    said = repo.cli("check").stdout
    assert re.findall(r"kernos\.yml:(\d+:\d+)", said) == ["2:50", "4:16", "5:25", "5:73"]
    assert said.count("[weak-loosening]") == 1
    assert "2 people must approve, but the directory has only 1 who may" in said


@pytest.mark.parametrize(
    "terms", ['team("acme/treasury")', 'role("a"), escalate_to: team ("acme/treasury")', '[team("a/b")]']
)
def test_a_team_in_a_rule_is_sent_to_the_settings(terms):
    with pytest.raises(InputError, match=r"belongs in the settings' `review\.approver`"):
        parse(f"require approval when x -> approver: {terms}", "p.policy")


def test_a_team_in_a_condition_is_sent_there_too():
    with pytest.raises(InputError, match=r"belongs in the settings' `review\.approver`"):
        parse('deny when run.requested_by.id in team("acme/treasury")', "p.policy")
