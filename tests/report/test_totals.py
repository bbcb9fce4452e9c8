"""What flipped cases are worth, in every format, and when an amount may not be shown."""

import json
import re

import pytest

import kernos_gitops
from tests.impact.changes import CORPUS, POLICY, SETTINGS
from tests.report.rendered import unfolded
from tests.support.repos import jsonl, limit_policy, payment

FORMATS = ["text", "markdown", "json", "html"]
GRANT = """action: hotel.book
constraints:
  # Where we have offices
  - {path: attributes.city, op: in, value: [%s]}
  - {path: payment.amount, op: max, value: %d}
  - {path: payment.currency, op: eq, value: EUR}
"""
BOOKING = {
    "action": "hotel.book",
    "attributes": {"city": "Porto"},
    "payment": {"amount": 73519, "currency": "EUR"},
}
HOTEL = {"corpora/hotel.jsonl": jsonl([BOOKING])}
HOTEL_POLICY = "policies/hotel.constraints.yml"
BY_AMOUNT = "deny when action.amount != 0"


def edit(repo, before, after):
    repo.commit(before)
    repo.write(after)


def printed(repo, form, *more):
    done = repo.cli("diff", "--format", form, *more)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_amount():
    case = payment(1)
    del case["action"]["amount"]
    return case


def test_currencies_are_added_up_apart_and_a_row_without_an_amount_is_counted(repo):
    cases = [payment(0.1), payment(0.2), payment(1000), payment(7, currency="EUR")]
    cases += [payment(5, currency=None), without_amount(), payment("9")]
    edit(repo, {POLICY: BY_AMOUNT, CORPUS: jsonl(cases)}, {POLICY: "allow when true"})
    words = "5 without a currency, EUR 7 and USD 1,000.30, plus 2 cases without an amount"
    for report in printed(repo, "text"), unfolded(printed(repo, "markdown")):
        assert f"Loosens 7 of 7 recorded cases, worth {words}" in report
        assert " each)" not in report
    report = json.loads(printed(repo, "json"))
    totals = report["items"][0]["totals"]
    assert report["overview"][0]["totals"] == totals
    assert (totals["without_amount"], totals["withheld"]) == (2, 0)
    assert [
        [c[key] for key in ("currency", "count", "total", "lowest", "highest")] for c in totals["currencies"]
    ] == [
        ["USD", 3, 1000.3, 0.1, 1000],
        [None, 1, 5, 5, 5],
        ["EUR", 1, 7, 7, 7],
    ]


def test_numeric_currencies_stay_apart_and_a_total_says_that_signs_cancel(repo):
    cases = [payment(500, currency=840), payment(500, currency=392), payment(-500, currency=392)]
    edit(repo, {POLICY: BY_AMOUNT, CORPUS: jsonl(cases)}, {POLICY: "allow when true"})
    assert "worth currency 392 0 and currency 840 500 net of negative amounts" in printed(repo, "text")


def test_where_only_cases_without_an_amount_flip_no_bound_is_claimed(repo):
    edit(repo, {POLICY: "deny when not action.amount <= 100"}, {POLICY: "deny when action.amount > 100"})
    assert "need no approval (amounts missing; none recorded)" in printed(repo, "text")


def test_many_currencies_are_counted_in_words_and_all_listed_in_json(repo):
    cases = [payment(1, currency=f"C{n}") for n in range(30)] + [payment(2, currency="C9")]
    edit(repo, {POLICY: BY_AMOUNT, CORPUS: jsonl(cases)}, {POLICY: "allow when true"})
    assert "C0 1, C1 1, C10 1, C9 3 and sums in 26 more currencies" in printed(repo, "text")
    assert len(json.loads(printed(repo, "json"))["items"][0]["totals"]["currencies"]) == 30


def test_a_total_beyond_any_double_is_exact_in_words_and_null_as_a_number(repo):
    edit(
        repo, {POLICY: BY_AMOUNT, CORPUS: jsonl(map(payment, [1e308, 1e308, 1]))}, {POLICY: "allow when true"}
    )
    [total] = json.loads(printed(repo, "json"))["items"][0]["totals"]["currencies"]
    assert (total["total"], total["text"]) == (None, f"USD {2 * 10**308 + 1:,}")


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("before", "after", "field"),
    [
        (
            {POLICY: 'deny when action.kind == "payment.issue"', CORPUS: jsonl([payment(735.19)])},
            {POLICY: ""},
            "action.amount",
        ),
        (
            HOTEL | {HOTEL_POLICY: GRANT % ("Lisbon", 90000)},
            {HOTEL_POLICY: GRANT % ("Lisbon, Porto", 90000)},
            "payment.amount",
        ),
    ],
    ids=["rules", "constraints"],
)
def test_an_amount_that_no_rule_reads_shows_only_when_asked_for(repo, form, before, after, field):
    edit(repo, before, after)
    assert not re.search(r"735\.?19", printed(repo, form))
    assert "735.19" in printed(repo, form, "--show", field)
    assert "735.19" in printed(repo, form, "--show", field.partition(".")[0])
    repo.git("stash", "-q")
    edit(repo, {SETTINGS: f"show: [{field}]"}, after)
    assert "735.19" in printed(repo, form)


def test_a_total_says_how_many_amounts_it_withholds_and_how_to_show_them(repo):
    rest = "\nrequire approval when action.amount > 100"
    cases = jsonl([payment(500), payment(61.25)])
    edit(repo, {POLICY: 'deny when action.kind == "payment.issue"' + rest, CORPUS: cases}, {POLICY: rest})
    report = printed(repo, "text")
    assert "Loosens 2 of 2 recorded cases, worth USD 500, plus 1 case with the amount not shown" in report
    assert "--show action.amount" in report
    assert "61.25" not in report
    [item] = kernos_gitops.diff(repository=repo.path, show="action.amount")["items"]
    assert (item["totals"]["currencies"][0]["total"], item["totals"]["withheld"]) == (561.25, 0)


def test_minor_units_are_written_as_money_and_a_constraint_has_its_authors_name(repo):
    before = HOTEL | {HOTEL_POLICY: GRANT % ("Lisbon", 90000), SETTINGS: "show: [payment.amount]"}
    edit(repo, before, {HOTEL_POLICY: GRANT % ("Lisbon, Porto", 90000)})
    report = printed(repo, "text")
    assert 'hotel.book: in “Where we have offices”, city may now be "Porto"' in report
    assert "payment.amount: EUR 735.19" in report


def test_a_listed_field_that_a_case_lacks_is_not_called_missing(repo):
    edit(repo, {POLICY: limit_policy(5), CORPUS: jsonl([payment(7)])}, {POLICY: limit_policy(9)})
    report = printed(repo, "text", "--show", "payment.amount", "--show", "action.currency")
    assert 'action.currency: "USD"' in report
    assert "missing" not in report


@pytest.mark.parametrize("field", ["", "action.", "action.amount,action.currency"])
def test_show_takes_one_field_at_a_time(repo, field):
    edit(repo, {POLICY: limit_policy(5)}, {POLICY: limit_policy(9)})
    done = repo.cli("diff", "--show", field)
    assert (done.returncode, done.stdout) == (2, "")
    assert "name each field by itself" in done.stderr
