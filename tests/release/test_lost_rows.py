"""While the prover is off, a push that may take rows away holds back every policy."""

import json

from tests.support.gate import CORPUS, SETTINGS, directory
from tests.support.lfs import oid_of, pointer_to
from tests.support.releases import booking, denial, stay
from tests.support.repos import FINANCE, jsonl, payment

ROWS, TOYS = FINANCE[CORPUS], denial("toys", "toy")
OFF = FINANCE | TOYS | {SETTINGS: "prove: false\n"}


def assert_holds_another_policy(releases):
    releases.hub.merge(releases.hub.open_pull({path: f"# A comment.\n{text}" for path, text in TOYS.items()}))
    assert releases.refused() == []


def test_rows_that_are_dropped_and_then_called_lost_still_need_an_approval(start):
    releases, hub = start(OFF | {CORPUS: pointer_to(ROWS)})
    hub.commit({CORPUS: jsonl([payment(1)])})
    releases.land({SETTINGS: f"prove: false\nlost_objects: [{oid_of(ROWS)}]\n"})
    assert_holds_another_policy(releases)
    (issue,) = releases.issues
    assert releases.approve_late(issue) == ["toys/v2"]
    releases.assert_confirmed()


def test_a_corpus_cannot_be_replaced_by_way_of_a_name_that_makes_it_unreadable(start):
    releases, hub = start(OFF)
    hub.commit({CORPUS: None, f"{CORPUS}.gz": ROWS})
    hub.commit({f"{CORPUS}.gz": None, CORPUS: jsonl([payment(1)])})
    assert_holds_another_policy(releases)


def test_a_rename_that_changes_how_a_corpus_is_read_is_a_step(start):
    rows = json.dumps([stay(100), stay(200), stay(300)]) + "\n"
    releases, hub = start(OFF | booking(250) | {"corpora/booking.json": rows})
    hub.commit({"corpora/booking.json": None, "corpora/booking.jsonl": rows})
    assert_holds_another_policy(releases)


def test_the_rows_of_a_set_that_changes_its_language_go_to_its_own_approver(start):
    rules, rows = "policies/booking.policy", "corpora/booking.jsonl"
    settings = (
        "prove: false\nsets:\n  booking:\n    policies: [policies/booking.*]\n"
        '    review: {approver: role("finance_admin")}\n'
    )
    base = {SETTINGS: settings, rules: 'deny when action.kind == "hotel.book"\n'}
    releases, hub = start(directory() | base | {rows: jsonl(map(stay, (100, 20000, 90000)))})
    pull = hub.open_pull({rules: None, rows: jsonl([stay(100)])} | booking(15000))
    releases.judge(pull)
    items = releases.last.report["items"]
    (removal,) = (item["id"] for item in items if "removes 2 cases" in item["sentence"])
    others = " ".join(item["id"] for item in items if item["id"] != removal)
    releases.say(pull, f"/kernos approve {others} agreed with treasury")
    assert releases.say(pull, f"/kernos approve {removal} old rows", "colleague") == "pending"
    assert releases.say(pull, f"/kernos approve {removal} these are old") == "success"
    hub.merge(pull)
    assert releases.release() == ["booking/v2"]
    releases.assert_confirmed()
