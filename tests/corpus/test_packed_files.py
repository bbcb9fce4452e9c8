"""A file that is not packed as its name says gets the cure for that, and no advice on encodings."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from tests.impact.changes import CORPUS, DIRECTORY, POLICY, SETTINGS, refusal
from tests.support.repos import FINANCE

ROWS = FINANCE[CORPUS].encode()
GZIP = gzip.compress(ROWS, mtime=0)


def zipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("actions.jsonl", ROWS)
    return data.getvalue()


def tarred():
    entry = tarfile.TarInfo("actions.jsonl")
    entry.size = len(ROWS)
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.addfile(entry, io.BytesIO(ROWS))
    return data.getvalue()


MISNAMED = {
    "gzip": ("corpora/actions.jsonl", GZIP, "is gzip data", "rename it to actions.jsonl.gz"),
    "gzip array": ("corpora/actions.json", gzip.compress(b"[]"), "is gzip data", "to actions.json.gz"),
    "plain": ("corpora/actions.jsonl.gz", ROWS, "is not gzip data", "rename it to actions.jsonl,"),
    "plain array": ("corpora/actions.json.GZ", b"[]", "is not gzip data", "rename it to actions.json,"),
    "twice": ("corpora/actions.jsonl.gz", gzip.compress(GZIP), "unpacks to gzip data", "gzip once"),
    "tar": ("corpora/actions.jsonl.gz", gzip.compress(tarred()), "unpacks to a tar archive", "gzip once"),
    "zip": ("corpora/actions.jsonl.gz", zipped(), "is a zip archive", "unpack it"),
    "bzip2": ("corpora/actions.jsonl", bz2.compress(ROWS), "is bzip2 data", "unpack it"),
    "xz": ("corpora/actions.jsonl.gz", lzma.compress(ROWS), "is xz data", "unpack it"),
    "zstd": ("corpora/actions.jsonl", b"\x28\xb5\x2f\xfd\x20\x03\x19\0\0{}\n", "is zstd data", "unpack it"),
    "cut off": ("corpora/actions.jsonl.gz", GZIP[:-20], "not whole gzip data", "pack it again"),
    "policy": (POLICY, GZIP, "is gzip data", "unpack it"),
    "settings": (SETTINGS, GZIP, "is gzip data", "unpack it"),
    "directory": (DIRECTORY, GZIP, "is gzip data", "unpack it"),
}


@pytest.mark.parametrize("name", MISNAMED)
def test_the_message_names_the_packing_and_the_cure(repo, name):
    path, data, cause, cure = MISNAMED[name]
    headline, hint = refusal(repo, FINANCE, {path: data}).splitlines()
    assert headline.startswith(f"{path}: ")
    assert cause in headline
    assert cure in hint
