"""A misspelt value in a field that the kernel does not document."""

import json

import pytest

from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.registry import language_of
from kernos_gitops.languages.vocabulary import MOST_LABELS
from tests.support.repos import jsonl, payment

POLICY, CONSTRAINTS, CORPUS = "policies/p.policy", "policies/p.constraints.json", "corpora/p.jsonl"
CABINS = ["business", "economy", "basic_economy"]
BOOKINGS = jsonl(payment(1, booking={"cabin": cabin}, tags=["priority", 7]) for cabin in [*CABINS, None, 3])
WORDS = [f"word{a}{b}{c}" for a in "abcdefghijkl" for b in "abcdefghijkl" for c in "abcdefghijkl"]


def rule_files(name, recorded, written):
    rows = jsonl(payment(1, **{name: value}) for value in recorded)
    return {POLICY: f'deny when action.{name} == "{written}"', CORPUS: rows}


def constraint_files(name, recorded, written):
    policy = {
        "action": "a.b",
        "constraints": [{"path": f"attributes.{name}", "op": "in", "value": [written]}],
    }
    rows = jsonl({"action": "a.b", "attributes": {name: value}} for value in recorded)
    return {CONSTRAINTS: json.dumps(policy), CORPUS: rows}


@pytest.mark.parametrize(
    ("test", "meant"),
    [
        ('action.booking.cabin == "buisness"', "business"),
        ('action.booking.cabin != "busines"', "business"),
        ('"buisness" == action.booking.cabin', "business"),
        ('action.booking.cabin in ["economy", "basic-economy"]', "basic_economy"),
        ('not action.booking.cabin == "Business"', "business"),
        ('action.booking != null and action.booking.cabin == "ECONOMY"', "economy"),
        ('"priorty" in action.tags', "priority"),
    ],
)
def test_a_slip_from_a_recorded_label_is_a_warning(findings, test, meant):
    [found] = findings({POLICY: f"deny when {test}", CORPUS: BOOKINGS})
    assert (found["severity"], found["code"]) == ("warning", "misspelt-value")
    assert found["hint"] == f'did you mean "{meant}"?'
    assert findings({POLICY: f"deny when {test}  # kernos: ignore misspelt-value"}) == []


@pytest.mark.parametrize("files", [rule_files, constraint_files])
@pytest.mark.parametrize(
    ("name", "recorded", "written", "meant"),
    [
        ("cabin", CABINS, "buisness", "business"),
        ("tool_name", ["search"], "serach", "search"),
        ("zone", ["eu-west-1", "us-east-1"], "eu-wset-1", "eu-west-1"),
        ("city", ["Lisbon", "Porto", "New York"], "Lsibon", "Lisbon"),
        ("sort", ["business", *WORDS[:500]] * 2, "buisness", "business"),
        ("cabin", ["Premium Economy"], "Premium Econmy", "Premium Economy"),
        ("fare", ["Premium Economy", "Basic Economy", "Business"], "Premium Econmy", "Premium Economy"),
        ("cabin", ["first"], "firsst", "first"),
        ("tier", ["gold"], "glod", "gold"),
        ("channel", ["email"], "e-mail", "email"),
        ("scheme", ["https"], "http", None),
        ("scheme", ["plain_http"], "plain_https", None),
        ("mode", ["sync"], "async", None),
        ("who", ["Maria Silva", *(f"Omar {word.title()}" for word in WORDS[:20])] * 2, "Maria Sliva", None),
        ("cabin", CABINS, "first", None),
        ("cabin", CABINS, "premium_economy", None),
        ("cabin", [*CABINS, "Business"], "Business", None),
        ("country", ["Ireland", "France"], "Iceland", None),
        ("booking", ["XEWRDA", "OBUT9V", "ZFA04Y"], "XEWRDB", None),
        ("voucher", ["gift_card_4643416"], "gift_crad_4643416", None),
        ("accountId", ["abcdef"], "abcdeg", None),
        ("last_name", ["Johnson"], "Jonhson", None),
        ("traveller", ["Maria Silva", "Omar Davis"], "Maria Sliva", None),
        ("contact", ["none", "unknown", "maria@example.com"], "maria@exampel.com", None),
        ("why", ["my mother is very ill today"], "my mother is very ill todya", None),
        ("note", ["divorce"], "divorec", None),
        ("sort", ["business", *WORDS[:50]], "buisness", None),
        ("sort", ["business", *WORDS] * 2, "buisness", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_a_field_of_labels_suggests_a_value(findings, files, name, recorded, written, meant):
    hints = [each["hint"].replace("`", '"') for each in findings(files(name, recorded, written))]
    assert hints == ([f'did you mean "{meant}"?'] if meant else [])


def test_a_value_in_any_corpus_of_the_set_is_recorded(findings):
    files = rule_files("cabin", CABINS, "Business")
    assert findings(files | {"corpora/p.more.jsonl": jsonl([payment(1, cabin="Business")])}) == []


@pytest.mark.parametrize("files", [rule_files, constraint_files])
def test_the_survey_keeps_a_bounded_part_of_many_long_values(files):
    (path, source), (_, rows) = files("sort", [word * 50 for word in WORDS], "business").items()
    language, survey = language_of(path), CorpusSurvey()
    ADVISORS[language.name].surveyor([language.parse(source, path)], survey)(rows.encode().splitlines())
    [kept] = survey.vocabularies.values()
    assert len(kept.counts) == MOST_LABELS + 1 < len(WORDS)
    assert max(map(len, kept.counts)) < 100
