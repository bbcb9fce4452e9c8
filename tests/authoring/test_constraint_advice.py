import json

import pytest

from tests.support.repos import jsonl

CASE = {"action": "hotel.book", "attributes": {"city": "Lisbon", "floor": "3"}}


def policy(path="attributes.city", value="Lisbon", action="hotel.book"):
    return {"action": action, "constraints": [{"path": path, "op": "eq", "value": value}]}


@pytest.mark.parametrize("suffix", ["yml", "json"])
@pytest.mark.parametrize(
    ("document", "said", "underlined"),
    [
        (policy(action="hotel.boook"), "warning: no recorded case has the action", '"hotel.boook"'),
        (policy(path="attributes.ctiy"), "did you mean `attributes.city`?", '"attributes.ctiy"'),
        (policy(path="attributes.board"), "note: no recorded case of `hotel.book` has", '"attributes.board"'),
        (policy(path="attributes.floor", value=30), "warning: this takes an integer", "30"),
        (policy(value="lisbon"), "note: no recorded case has `lisbon`", '"lisbon"'),
        (policy(value="Lisb\u043en"), "which looks like `o`", '"Lisb\u043en"'),
    ],
)
def test_a_mistake_is_underlined(repo, run, suffix, document, said, underlined):
    text = json.dumps(document, ensure_ascii=False, indent=1)
    repo.write({f"policies/h.constraints.{suffix}": text, "corpora/h.jsonl": jsonl([CASE])})
    output = run("check").stdout
    _, excerpt, carets, _, _ = output.splitlines()
    assert said in output
    assert excerpt[carets.index("^") : len(carets)] == underlined


@pytest.mark.parametrize("document", [policy(), policy(value="Porto"), policy("attributes.x", 1, "car.rent")])
def test_a_sound_policy_raises_no_alarm(findings, document):
    files = {"policies/h.constraints.json": "\ufeff" + json.dumps(document), "corpora/h.jsonl": jsonl([CASE])}
    assert findings(files) == []


def test_an_unknown_currency_and_ill_formed_rows_are_only_noted(findings):
    text = (
        "action: hotel.book\nconstraints:\n"
        "- {path: payment.amount, op: max, value: 5}\n- {path: payment.currency, op: eq, value: EUO}\n"
    )
    found = findings({"policies/h.constraints.yml": text, "corpora/h.jsonl": jsonl([CASE, {"action": 1}])})
    assert [(f["severity"], f["code"]) for f in found] == [("note", "odd-rows"), ("note", "unknown-currency")]
