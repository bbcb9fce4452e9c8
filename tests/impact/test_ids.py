"""Ids stand in approval comments and tags, so they cover what the contract says and never change."""

import base64
import hashlib

import pytest

from kernos_gitops.core import ids as hashes
from kernos_gitops.languages.rules import canonical
from tests.impact.changes import CORPUS, DIRECTORY, POLICY, RAISED, ROWS, SETTINGS, assessed, change, ids
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

GRANT = "policies/grant.constraints.yml"


def grant(cap):
    return f"action: a.b\nconstraints:\n  - {{path: attributes.n, op: max, value: {cap}}}\n"


@pytest.mark.parametrize(
    ("before", "after", "released"),
    [
        ({}, RAISED, "crc7p5x2akrqscsinhll7kllmq w234musiy2vy7tuqgqqyf3xqja eerynsfntsz7dm6tlqngobntqu"),
        ({SETTINGS: "prove: false\n"}, {POLICY: limit_policy(5100)}, "qjjtuwr4bsyeaxmrmjt5n756iu"),
        ({SETTINGS: "prove: false\n"}, {CORPUS: ROWS[0]}, "5zmpnxeqazpy5p67rrfigcc2fi"),
        (
            {},
            {SETTINGS: f'sets:\n  x:\n    policies: [{POLICY}]\n    review: {{approver: role("a")}}\n'},
            "eyd4co46szqpht2qndxmqy6jqi",
        ),
        ({}, {DIRECTORY: '{"users": {"u": {"role": "r", "github": "G"}}}'}, "dt4kdrplm4aqfd2n5jhi6w3vdy"),
        ({POLICY: "deny when"}, RAISED, "elwd4klohyl6ifng2iqhd6lmay"),
        ({SETTINGS: "nonsense: 1\n"}, {SETTINGS: None}, "bcgo5kgy4khp5cbzpvzjgss4yu"),
        (
            {GRANT: grant(1), "corpora/grant.jsonl": '{"action": "a.b", "attributes": {"n": 2}}'},
            {GRANT: grant(2)},
            "6mb44gw4noswm73unkwhwmpbnm rnzmorsprnebdadow6wktcfsf4 bjmntyib2a4l4x2qn4ieajzlbu",
        ),
    ],
    ids=[
        "flips",
        "unproven",
        "removal",
        "settings",
        "directory",
        "mended policy",
        "mended settings",
        "constraints",
    ],
)
def test_ids_of_scheme_1_stay_as_they_are(repo, before, after, released):
    impact = change(repo, FINANCE | before, after).former().impact
    first = impact.items[0]
    assert (
        " ".join([first.id, *first.flip_ids[:1], *[each.id for each in impact.sets if first.flips]])
        == released
    )


def test_an_id_is_128_bits_of_sha256_in_base32():
    cases = [b"%d" % number for number in range(200)]
    digests = [hashlib.sha256(b"flip item " + case).digest()[:16] for case in cases]
    assert hashes.flip_ids("item", cases) == [
        base64.b32encode(d).decode().rstrip("=").lower() for d in digests
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (b'{"b": 5000.0, "a": [5e3, -0.0, 0.10]}\r\n', b'{"a":[5000,0,0.1],"b":5000}'),
        (b'{"n": 9007199254740993, "m": 1e22}', b'{"m":1e+22,"n":9007199254740992}'),
        (b'{"s": "\\u00e9\\/", "t": true, "u": 1}', '{"s":"é/","t":true,"u":1}'.encode()),
    ],
)
def test_the_canonical_case_has_sorted_keys_and_doubles(row, expected):
    assert canonical.case(row) == expected


def test_ids_survive_a_rebase_a_reformat_a_release_and_a_change_to_another_set(repo):
    first = change(repo, FINANCE, RAISED)
    repo.git("checkout", "-q", "main")
    repo.commit({"policies/other.policy": "deny when x", CORPUS: "\n" + "".join(reversed(ROWS))})
    repo.git("tag", "-a", "-m", "v1", "policy/finance/v1")
    repo.branch("change")
    repo.commit({POLICY: "# Agreed\n" + limit_policy("10000.0")})
    later = assessed(repo)
    assert later.items[0].cause[0].clause.label == "finance@1#0"
    assert ids(later) == ids(first)


def test_an_item_has_one_id_whether_the_corpus_or_the_prover_shows_it(repo):
    unseen = change(repo, FINANCE, {POLICY: limit_policy(5100)})
    repo.commit({CORPUS: FINANCE[CORPUS] + jsonl([payment(5050)])})
    seen = assessed(repo)
    assert [unseen.items[0].kind, seen.items[0].kind] == ["unseen", "flips"]
    assert {item.id for item in seen.items} == {item.id for item in unseen.items}
    assert seen.sets[0].id == unseen.sets[0].id


def test_ids_lapse_when_a_limit_moves_again_though_the_same_rows_flip(repo):
    first = change(repo, FINANCE, RAISED)
    repo.commit({POLICY: limit_policy(11000)})
    second = assessed(repo)
    assert [flip.row for flip in first.items[0].flips] == [flip.row for flip in second.items[0].flips]
    every = [{i.sets[0].id, *(item.id for item in i.items), *i.items[0].flip_ids} for i in (first, second)]
    assert not every[0] & every[1]


@pytest.mark.parametrize("before", ["[", "[0,", "[ ", "[\t", "[\r", "[\n", "[-", '[{"a":'])
def test_a_long_integer_is_a_double_wherever_it_stands(before):
    row = f'{{"n":{before}9007199254740993{"}" * ("{" in before)}]}}'
    assert b"9007199254740992" in canonical.case(row.encode())


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, RAISED, "4jwxcq44nppnlpjaf6mgufcmma imxhe7qdcoq7mlh2jkdfqoff7i"),
        ({SETTINGS: "prove: false\n"}, {POLICY: limit_policy(5100)}, "zllk73wtct2qekjlhwpgui4faa"),
        (
            {POLICY: 'deny when x in [1, "é"] or not y\nallow when a.b + 1 > c'},
            {POLICY: 'deny when x == 1 or not y\nallow when a.b + 1 > c\nallow when run.remit.grants("g")'},
            "oa6petpes3rym5pvfc5e2rfbcy uyoq4qh2pozsvzarnya465n4fu",
        ),
        ({GRANT: grant(1)}, {GRANT: grant(2)}, "tssuzs3ydkgnkurrzbks6r25lm"),
    ],
    ids=["flips", "unproven", "several edits", "constraints"],
)
def test_ids_of_scheme_2_are_the_same_on_every_machine(repo, before, after, expected):
    assert " ".join(item.id for item in change(repo, FINANCE | before, after).items) == expected
