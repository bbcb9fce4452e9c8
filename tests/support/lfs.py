"""Pointers and stores as git-lfs leaves them. The tests on Gitea hold these to the real program."""

import hashlib
from pathlib import Path

TRACKED = {".gitattributes": "corpora/** filter=lfs diff=lfs merge=lfs -text\n"}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def oid_of(content):
    return hashlib.sha256(as_bytes(content)).hexdigest()


def pointer_to(content, size=None):
    size = size or len(as_bytes(content))
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid_of(content)}\nsize {size}\n"


class Store:
    def __init__(self, folder):
        self.folder = Path(folder)

    def place(self, oid):
        return self.folder / "objects" / oid[:2] / oid[2:4] / oid

    def put(self, content, instead=None):
        """Stores the content, or other bytes under its name, and gives its pointer."""
        place = self.place(oid_of(content))
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(as_bytes(content if instead is None else instead))
        return pointer_to(content)

    def lose(self, content):
        self.place(oid_of(content)).unlink()
