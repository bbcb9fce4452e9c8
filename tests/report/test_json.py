import io
import json
import re
import subprocess
import sys
from dataclasses import replace

import msgspec
import pytest

from kernos_gitops.core.approvers import Approver
from kernos_gitops.report import html, markdown, text
from kernos_gitops.report.json import write
from kernos_gitops.report.shown_fields import ShownFields
from tests.report.impacts import NOON, changed_set, filled_with, governance, impact_of, review_of
from tests.support.repos import ROOT, payment


def written(impact, review=None, write=write):
    out = io.BytesIO()
    write(impact, out, review)
    return out.getvalue().decode()


def test_every_flip_is_there_with_its_id_place_and_results():
    impact = impact_of(changed_set(), extra=[governance("x")])
    report = json.loads(written(impact))
    first, second = report["items"]
    assert report["schema"] == "kernos-gitops.report/1"
    assert [(s["name"], s["id"], s["cases"]) for s in report["sets"]] == [("finance", impact.sets[0].id, 7)]
    assert [first[key] for key in ("kind", "set", "direction", "count")] == ["flips", "finance", "loosens", 4]
    assert [second[key] for key in ("set", "direction", "count", "flips")] == [None, None, 0, []]
    assert tuple(flip["id"] for flip in first["flips"]) == impact.items[0].flip_ids
    assert first["flips"][0] == {
        "id": impact.items[0].flip_ids[0],
        "corpus": "corpora/finance.jsonl",
        "line": 3,
        "removed": False,
        "fields": {"action.kind": "payment.issue", "action.amount": 5500},
        "a": impact.items[0].flips[0].before.result,
        "b": impact.items[0].flips[0].after.result,
    }


def test_no_items_is_a_whole_document():
    report = json.loads(written(impact_of()))
    assert (report["state"], report["items"], report["counts"]["flips"]) == ("success", [], 0)


def test_the_review_is_counted_and_dated():
    impact = impact_of(changed_set(approver=Approver("role", "cfo")), extra=[governance("x")])
    report = json.loads(written(impact, review_of(impact, [impact.items[0].id], due_at=NOON)))
    approved, waiting = report["items"]
    assert (report["state"], report["counts"]["approved"], report["counts"]["open"]) == ("pending", 1, 1)
    assert approved["approver"] == {"type": "role", "value": "cfo"}
    assert approved["review"]["rulings"][0]["reason"] == "agreed with the CFO"
    assert waiting["review"]["due_at"] == "2026-11-02T12:00:00Z"


def test_the_manual_names_every_key():
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*(keys(v) for k, v in value.items() if k not in ("fields", "context")))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/report.md").read_text(encoding="utf-8")))
    assert keys(json.loads(written(*filled_with("x")))) - documented == set()


@pytest.mark.parametrize(
    "render", [text.render, markdown.render, written, lambda impact: written(impact, write=html.write)]
)
def test_no_format_shows_a_field_that_it_was_not_given(render):
    changed, (item,) = changed_set(cases=[payment(6000, summary="private words")])
    assert "private words" not in render(impact_of((changed, [item])))
    listed = replace(item, shown=(*item.shown, ("action", "summary")))
    assert "private words" in render(impact_of((changed, [listed])))


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ('{"a": {"b": 5500.10}}', "5500.10"),
        ('{"a": {"b": 1e999}}', "1e999"),
        ('{"a": {"b": ' + "9" * 5000 + "}}", "9" * 5000),
        ('{"a": {"b": null}}', "null"),
        ('{"a": {"b": [1,\n "x"]}}', '[1, "x"]'),
        (r'{"a": {"b": "\u652f\ud83d\ude42"}}', '"支🙂"'),
        (r'{"other": "\ud800", "a": {"b": "\ud83d\ude42\\ud800"}}', r'"🙂\\ud800"'),
        (r'{"a": {"b": "\udc00"}}', r'"\\udc00"'),
        ('{"a": {"b": 1, "b": 2}}', "2"),
        ('{"a": {}}', "missing"),
        ('{"a": "b"}', "missing"),
        ("[]", "missing"),
    ],
    ids=lambda value: value[:30],
)
def test_any_valid_row_can_be_shown(row, shown):
    assert ShownFields([("a", "b")]).texts(row.encode()) == [shown]


def test_text_and_json_load_no_template_engine():
    program = "import sys, kernos_gitops.report.text, kernos_gitops.report.json; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout
    assert "kernos_gitops.report.json" in loaded
    assert "jinja2" not in loaded


@pytest.mark.parametrize(
    "odd", ['{"a": {"b": null}, "d": 1e999}', "{}", '{"a": 5}', "[]", '{"d": "\\ud83d"}']
)
def test_many_rows_are_projected_as_one_is(odd):
    rows = [b'{"x": 1, "a": {"c": {"e": [1.0]}, "b": 12345678901234567890123}}'] * 50 + [odd.encode()]
    for paths in ([("a", "b"), ("d",), ("a", "c", "e")], [("a",), ("a", "b")], [("d",)]):
        projection = ShownFields(paths)
        quick, plain = (
            msgspec.json.encode(each) for each in (projection.objects(rows), list(map(projection, rows)))
        )
        assert json.loads(quick, parse_float=str) == json.loads(plain, parse_float=str)
