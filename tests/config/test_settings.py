"""The settings' reader and their JSON Schema, which both follow from one model."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from kernos_gitops.config.settings import SETTINGS_FILE, parse_settings, settings_schema
from kernos_gitops.core.errors import InputError
from tests.support.repos import ROOT

SCHEMA = json.loads(settings_schema())
VALIDATOR = Draft202012Validator(SCHEMA)
VALUES = [
    *(None, True, False, 0, 24, [], {}, [[]], [None], [1], {"unknown": 1}, "", " ", "yes"),
    *("p", "p/q/", "./p", ".p", "..p", "p\\q", " p ", "**/*.policy", "/p", "\\p", ".", "./", "..", "../p"),
    *(["p", "q"], ["p", ""], ["p", "../q"], "action.summary"),
    *("a" * 64, ["sha256:" + "a" * 64], "a" * 63, "A" * 64),
    *('role("a b")', "user('u-1')", " role ( a.b@c ) ", "role(préposé)", "role()", 'role("")', "role(a b)"),
    *('team("a")', 'role("a") or user("b")', "role(\u201ca\u201d)", "reporting_line", " reporting_line"),
    *("0s", "90m", "1.5h", "366d", "24", "24H", "24 h", "-1h", "1h30m", ".5h"),
    *({"sla": "1h"}, {"sla_seconds": 60}, {"policies": "p"}, {"s": {"policies": "p"}}),
    *({" ": {"policies": "p"}}, {"s": None}, {"s": {"prove": True}}),
]


def keys(schema, path=()):
    """Yields the path and the schema of every key. A set is named ``s``."""
    if isinstance(each_set := schema.get("additionalProperties"), dict):
        yield from keys(each_set, (*path, "s"))
    for key, inner in schema.get("properties", {}).items():
        yield (*path, key), inner
        yield from keys(inner, (*path, key))


def with_value(path, value):
    for depth in reversed(range(len(path))):
        value = ({"policies": "p"} if path[:depth] == ("sets", "s") else {}) | {path[depth]: value}
    return value


def is_read(document):
    try:
        parse_settings(json.dumps(document), SETTINGS_FILE)
    except InputError:
        return False
    return True


def test_the_shipped_schema_is_current():
    shipped = (ROOT / "schemas/settings.schema.json").read_text()
    assert shipped == settings_schema(), "run scripts/write-settings-schema"
    Draft202012Validator.check_schema(SCHEMA)


def test_every_key_is_described_in_the_schema_and_named_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text()
    for path, schema in keys(SCHEMA):
        assert schema["description"].endswith(".")
        assert f"{path[-1]}`" in manual


@pytest.mark.parametrize("path", [(), ("sets", "s"), *dict(keys(SCHEMA))], ids=".".join)
def test_schema_and_reader_agree(path):
    documents = [with_value(path, value) for value in VALUES]
    assert [each for each in documents if VALIDATOR.is_valid(each) != is_read(each)] == []
    assert set(map(is_read, documents)) == {True, False}


@pytest.mark.parametrize("text", ["review: {sla: 367d}", "policies: p/../.."])
def test_what_the_manual_says_that_the_schema_misses(text):
    document = yaml.safe_load(text)
    assert (VALIDATOR.is_valid(document), is_read(document)) == (True, False)


@pytest.mark.parametrize(
    ("text", "headline", "hint"),
    [
        ("prove: 1\nshwo: a", "1:8: expected true or false", None),
        ("Shwo: a\nprove: 1", "1:1: unknown key `Shwo`", "did you mean `show`?"),
        (
            "review: {x: 1}",
            "1:10: unknown key `x`",
            "the keys here are approver, sla, escalate_to, approvals, loosens, tightens and reroutes",
        ),
    ],
)
def test_the_first_error_is_reported(text, headline, hint):
    with pytest.raises(InputError) as caught:
        parse_settings(text, SETTINGS_FILE)
    [problem] = caught.value.problems
    assert (problem.headline, problem.hint) == (f"{SETTINGS_FILE}:{headline}", hint)


def test_a_set_inherits_terms_that_are_stated_after_it():
    text = "sets: {s: {policies: p, review: {sla: 1h}}}\nreview: {approver: role(a)}"
    terms = parse_settings(text, SETTINGS_FILE).sets["s"].review
    assert (terms.approvers[0].value, terms.sla_seconds) == ("a", 3600)
