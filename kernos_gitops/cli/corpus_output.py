"""This module writes a corpus whole or not at all, and always as the same bytes."""

import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.corpus.piped import CUT_SHORT
from kernos_gitops.corpus.reader import is_array, size_limit
from kernos_gitops.corpus.unpacking import is_packed, unpacks_too_far
from kernos_gitops.git.listing import on_disk

_PIECE_BYTES = 1 << 16
_GZIP_LEVEL = 6


def print_corpus(rows: Iterable[bytes]) -> None:
    """Writes the rows to standard output.

    A pipeline hides the exit code of all but its last command. So after a failure the rows end in a line that
    is not JSON, at which the next command fails too.
    """
    has_begun = False
    try:
        for piece in _pieces(rows, "standard output"):
            has_begun = True
            sys.stdout.buffer.write(piece)
    except BaseException:
        if has_begun:
            with suppress(OSError):
                sys.stdout.buffer.write(CUT_SHORT)
        raise
    sys.stdout.buffer.flush()


def write_corpus(rows: Iterable[bytes], path: str) -> None:
    """Writes the rows beside the file, and puts them in its place once all are there."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".import-{secrets.token_hex(8)}.tmp")
    new_folders = [folder for folder in target.parents if not folder.exists()]
    try:
        with ExitStack() as stack:
            target.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(draft.open("xb"))
            if os.path.lexists(target):
                shutil.copymode(target, draft)
            # A name and a time in the gzip header would make every export differ.
            packed = (
                stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, 0))
                if is_packed(path)
                else None
            )
            size = sum(map((packed or file).write, _pieces(rows, path)))
        if unpacks_too_far(on_disk(draft), size):
            cause = f"the corpus would unpack to more than the limit of {limits.PACKING_RATIO} times its size"
            raise InputError.at(path, cause, hint="import less at a time, or leave out the .gz")
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink(missing_ok=True)
            for folder in new_folders:
                folder.rmdir()
        if isinstance(error, OSError) and error.filename in (
            None,
            os.fspath(draft),
            os.fspath(target.parent),
        ):
            raise OutsideError(f"cannot write {path}: {error.strerror}") from None
        raise


def _pieces(rows: Iterable[bytes], path: str) -> Iterator[bytes]:
    """Yields the text of the corpus, with a case on each line. It stops at what could not be read again."""
    array, size, parts = is_array(path), 0, 0
    for piece in _as_array(rows) if array else (b"\n".join(batch) + b"\n" for batch in _batches(rows)):
        size, parts = size + len(piece), parts + piece.count(b"," if array else b"\n")
        if size > size_limit(path) or parts > limits.CORPUS_PARTS:
            limit = f"{limits.CORPUS_PARTS:,} {'commas' if array else 'lines'}"
            limit = limits.size_in_words(size_limit(path)) if size > size_limit(path) else limit
            hint = "write a .jsonl file, which may be larger" if array else "import into several files"
            raise InputError.at(path, f"the corpus would be past the limit of {limit}", hint=hint)
        yield piece


def _as_array(rows: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for number, batch in enumerate(_batches(rows)):
        yield (b",\n" if number else b"\n") + b",\n".join(batch)
    yield b"\n]\n"


def _batches(rows: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + len(row)) > _PIECE_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
