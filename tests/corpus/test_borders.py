"""Input of exactly a stated limit is within it, and one more is not."""

import codecs
import gzip

import pytest

from kernos_gitops.core import limits
from kernos_gitops.core.documents import read_json, read_yaml
from kernos_gitops.core.errors import InputError
from kernos_gitops.corpus import reader
from kernos_gitops.git.listing import on_disk
from kernos_gitops.languages.rules.parser import parse
from tests.impact.changes import DIRECTORY, POLICY, RAISED, SETTINGS, assessed, change
from tests.support.repos import FINANCE

BLOCK = reader._CHUNK_BYTES


@pytest.fixture
def rows(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(gzip.compress(data, 1) if name.endswith(".gz") else data)
        found = reader.batches(on_disk(tmp_path / name, name))
        return [(n, row.strip()) for batch in found for n, row in zip(batch.lines, batch.rows, strict=True)]

    return read


def row_of(size):
    return b'{"a":"' + b"x" * (size - 8) + b'"}'


@pytest.mark.parametrize("name", ["c.jsonl", "c.jsonl.gz"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8], ids=["plain", "mark"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("start", [0, BLOCK - 2, BLOCK - 1, BLOCK, BLOCK + 1])
def test_a_rows_line_end_does_not_count(rows, name, mark, end, start):
    before = mark + (row_of(start - len(mark) - len(end)) + end if start else b"")
    line, longest = 2 if start else 1, row_of(limits.ROW_BYTES)
    for after in (b"", end, end + b"{}" + end):
        following = [(line + 1, b"{}")] if b"{}" in after else []
        assert rows(name, before + longest + after)[line - 1 :] == [(line, longest), *following]
        for longer in (row_of(limits.ROW_BYTES + 1), longest + b"\r\r{}"):
            with pytest.raises(InputError, match=f":{line}: the row is longer than the limit of 1 MiB"):
                rows(name, before + longer + after)


def test_a_row_in_an_array(rows):
    assert len(rows("c.json", b"[\r\n %s ,\r\n %s\r\n]" % ((row_of(limits.ROW_BYTES),) * 2))) == 2
    with pytest.raises(InputError, match="limit of 1 MiB"):
        rows("c.json", b"[%s]" % row_of(limits.ROW_BYTES + 1))


@pytest.mark.parametrize(
    ("limit", "name", "made"),
    [
        ("CORPUS_PARTS", "c.jsonl", lambda n: b"{}\n" * n),
        ("CORPUS_PARTS", "c.jsonl", lambda n: b"{}\n" * (n - 1) + b"{}"),
        ("CORPUS_PARTS", "c.jsonl", lambda n: b"\n" * n),
        ("CORPUS_PARTS", "c.json", lambda n: b"[" + b"{}," * n + b"{}]"),
        ("CORPUS_BYTES", "c.jsonl", row_of),
        ("CORPUS_BYTES", "c.jsonl.gz", row_of),
        ("ARRAY_BYTES", "c.json", lambda n: b"[%s]" % row_of(n - 2)),
        ("ARRAY_BYTES", "c.json.gz", lambda n: b"[%s]" % row_of(n - 2)),
        ("PACKING_FLOOR", "c.jsonl.gz", row_of),
        ("ROW_NESTING", "c.jsonl", lambda n: b"[" * n + b"]" * n),
    ],
)
def test_a_limit_of_a_corpus(rows, monkeypatch, limit, name, made):
    monkeypatch.setattr(limits, "PACKING_RATIO", 1)
    monkeypatch.setattr(limits, limit, 400)
    rows(name, made(400))
    with pytest.raises(InputError, match="the limit of"):
        rows(name, made(401))


@pytest.mark.parametrize(
    "read",
    [
        lambda n: parse("deny when " + "(" * n + "a" + ")" * n, "p.policy"),
        lambda n: parse("deny when " + "not " * n + "a", "p.policy"),
        lambda n: parse("deny when " + ".".join("a" * n), "p.policy"),
        lambda n: read_yaml("[" * n + "1" + "]" * n, "a.yml"),
        lambda n: read_json("[" * n + "1" + "]" * n, "a.json"),
    ],
)
def test_nesting(read):
    read(limits.NESTING)
    with pytest.raises(InputError, match="the limit of 64"):
        read(limits.NESTING + 1)


@pytest.mark.parametrize(
    ("path", "text", "limit"),
    [
        (POLICY, RAISED[POLICY], limits.TEXT_BYTES),
        (SETTINGS, "prove: true\n", limits.DOCUMENT_BYTES),
        (DIRECTORY, '{"users": {}}', limits.DIRECTORY_BYTES),
    ],
    ids=["policy", "settings", "directory"],
)
def test_the_size_of_a_file(repo, path, text, limit):
    assert change(repo, FINANCE, RAISED | {path: text.ljust(limit)}, prove=False).items
    repo.commit({path: text.ljust(limit + 1)})
    with pytest.raises(InputError, match="larger than the limit"):
        assessed(repo)
