"""Files as people save them give the flips and ids of the clean file, or a message that names the cause."""

import codecs
import gzip
import json

import pytest

from tests.impact.changes import CORPUS, DIRECTORY, POLICY, RAISED, SETTINGS, change, ids, places, refusal
from tests.support.repos import FINANCE, Repo, jsonl, payment

CASES = [payment(n, summary="Café") for n in (100, 5000, 7000.5)]
CLEAN = jsonl(CASES)
BOM = codecs.BOM_UTF8
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
TEXTS = {
    POLICY: 'policy "finance"\n# Café\n' + FINANCE[POLICY],
    SETTINGS: '# Café\nreview:\n  approver: role("finance_admin")\n',
    DIRECTORY: '{"users": {\n"u-é": {"role": "finance_admin", "github": "lead"}}}\n',
    CORPUS: CLEAN.replace("\\u00e9", "é"),
}
CORPORA = {
    "blank lines": (CORPUS, "\n" + CLEAN.replace("\n", "\n \t\r\n\n")),
    "sorted keys": (
        CORPUS,
        "".join(json.dumps(c, sort_keys=True, separators=(",", ":")) + "\n" for c in CASES),
    ),
    "floats": (CORPUS, CLEAN.replace("5000", "5000.0").replace("7000.5", "7.0005E3")),
    "array": ("corpora/finance.json", BOM + json.dumps(CASES, indent=2).replace("\n", "\r\n").encode()),
    "gzip": ("corpora/finance.jsonl.gz", gzip.compress(BOM + CLEAN.encode())),
    "gzip appended to": (
        "corpora/finance.jsonl.gz",
        b"".join(gzip.compress(jsonl([c]).encode()) for c in CASES),
    ),
    "gzipped array": ("corpora/finance.json.gz", gzip.compress(json.dumps(CASES).encode())),
    "upper case": ("corpora/Finance.JSONL.GZ", gzip.compress(CLEAN.encode())),
    "spaces and accents": ("corpora/finance/März 2026 (1).jsonl", CLEAN),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = ids(change(Repo(tmp_path_factory.mktemp("clean")), FINANCE | {CORPUS: CLEAN}, RAISED))
    assert len(found[1][0][1]) == 2
    return found


@pytest.mark.parametrize("variant", CORPORA)
def test_a_corpus_in_another_form_gives_the_same_ids(repo, clean, variant):
    before = {POLICY: FINANCE[POLICY], **dict([CORPORA[variant]])}
    assert ids(change(repo, before, RAISED)) == clean


@pytest.mark.parametrize("variant", CORPORA)
def test_saving_a_corpus_in_another_form_removes_no_case(repo, clean, variant):
    impact = change(repo, FINANCE | {CORPUS: CLEAN}, RAISED | {CORPUS: None} | dict([CORPORA[variant]]))
    assert (ids(impact), impact.sets[0].cases) == (clean, 3)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: BOM + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        bytes.rstrip,
        lambda data: data + b"\n\n",
    ],
    ids=["byte-order mark", "CRLF", "no final newline", "blank lines"],
)
def test_every_kind_of_file_may_be_saved_by_any_editor(repo, clean, save):
    saved = {path: save(text.encode()) for path, text in TEXTS.items()}
    impact = change(repo, TEXTS, saved | {POLICY: saved[POLICY].replace(b"5000", b"10000")})
    assert ids(impact) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("path", TEXTS)
def test_another_encoding_is_named(repo, path, encoding):
    message = refusal(repo, TEXTS, {path: TEXTS[path].encode(encoding)})
    assert message.startswith(path)
    assert "as UTF-8" in message


@pytest.mark.parametrize("path", [*TEXTS, "corpora/x.jsonl.gz", "corpora/x.json"])
def test_an_lfs_pointer_is_named(repo, path):
    assert refusal(repo, TEXTS, {path: LFS}).startswith(f"{path}: this is a Git LFS pointer")


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (CORPUS, CLEAN[:-30], "finance.jsonl:3: the row is cut off"),
        (CORPUS, json.dumps(CASES[0], indent=2), "finance.jsonl:1: the row is cut off"),
        (CORPUS, CLEAN.replace("\n", ",\n"), "the row is not valid JSON: trailing characters"),
        (CORPUS, CLEAN.replace("5000", "NaN"), "finance.jsonl:2:48: the row is not valid JSON"),
        (CORPUS, CLEAN.replace("5000", "1e999"), "finance.jsonl:2: "),
        (CORPUS, CLEAN.replace("00e9", "d83d"), "finance.jsonl:1:"),
        (CORPUS, CLEAN + "null\n", "finance.jsonl:4: a row must be a JSON object"),
        (CORPUS, json.dumps(CASES), "name a file that holds one JSON array .json"),
        (CORPUS, gzip.compress(CLEAN.encode()), "finance.jsonl"),
        ("corpora/x.json", CLEAN, "name a file with one case a line .jsonl"),
        ("corpora/x.json", "[{}, 5]", "x.json:2: a row must be a JSON object"),
        (CORPUS, '{"s": "cut \\ud83d"}', "half of a surrogate pair"),
        ("corpora/x.jsonl.gz", CLEAN, "not gzip data"),
        ("corpora/x.jsonl.gz", gzip.compress(CLEAN.encode())[:-9], "not whole gzip data"),
    ],
    ids=range(14),
)
def test_a_bad_corpus_is_refused_with_its_place(repo, path, content, message):
    assert message in refusal(repo, FINANCE, RAISED | {path: content})


def test_lines_are_counted_with_the_blank_ones_and_across_batches(repo):
    filler = jsonl([payment(1, summary="x" * 900)]) + "\n"
    impact = change(repo, FINANCE | {CORPUS: filler * 2500 + jsonl([payment(7000)])}, RAISED)
    assert (places(impact.items[0]), impact.sets[0].cases) == ([("b", 5001)], 2501)


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("{", "// exported\n{", "no comments"),
        ("{", "```json\n{", "code fences"),
        ('"role"', "\u201crole\u201d", "straight double quotes"),
        ("null", "None", "in lower case"),
        ("null", "-Infinity,", "no NaN or Infinity"),
        ("null", "null,", "no comma before a closing bracket"),
    ],
)
@pytest.mark.parametrize("path", [CORPUS, "corpora/x.json", DIRECTORY])
def test_a_usual_slip_in_json_is_named(repo, path, old, new, hint):
    row = '{"users": {"# \' None": {"role": null}}}'.replace(old, new, 1)
    assert hint in refusal(repo, FINANCE, {path: f"[\n{row}\n]" if path == "corpora/x.json" else row})


@pytest.mark.parametrize("path", [POLICY, SETTINGS, DIRECTORY])
def test_utf_16_of_plain_letters_is_named(repo, path):
    assert "save it as UTF-8" in refusal(repo, FINANCE, {path: "# a comment".encode("utf-16-le")})


def test_an_empty_corpus_gets_a_warning(repo):
    impact = change(repo, FINANCE, {CORPUS: "\n", "corpora/x.json": ""})
    assert [w.cause for w in impact.warnings] == ["this corpus holds no cases"] * 2
    for command in (["eval", "--policy", POLICY], ["test", "--a", POLICY, "--b", POLICY]):
        assert "holds no cases" in repo.cli(*command, "--corpus", CORPUS).stderr
