"""This module decodes files, and has the small turns of phrase that messages share."""

import difflib
from collections.abc import Iterable, Sequence

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.limits import size_in_words

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"


def decode(data: bytes, file: str, limit: int) -> str:
    """Returns the text of a UTF-8 file of at most ``limit`` bytes, without its byte-order mark."""
    if len(data) > limit:
        raise too_large(file, limit)
    refuse_lfs_pointer(data, file)
    if b"\0" in data[:2]:  # UTF-16 without a mark is valid UTF-8
        raise not_utf8(file, 1)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(file, data.count(b"\n", 0, error.start) + 1) from None


def not_utf8(file: str, line: int) -> InputError:
    return InputError.at(file, "the file is not UTF-8 text", line=line, hint="save it as UTF-8")


def too_large(file: str, limit: int) -> InputError:
    return InputError.at(
        file, f"the file is larger than the limit of {size_in_words(limit)}", hint="split it"
    )


def refuse_lfs_pointer(start: bytes, file: str) -> None:
    if start.startswith(LFS_POINTER):
        raise InputError.at(
            file,
            "this is a Git LFS pointer, not the file's content",
            hint="commit the file itself; a large corpus can be split and gzipped",
        )


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Returns a count with its noun, such as ``1 case`` or ``1,200 cases``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    """Joins words as in ``a, b and c``."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Returns the known word that a typo probably meant."""
    matches = difflib.get_close_matches(word[:200], sorted(known), n=1, cutoff=0.7)
    return matches[0] if matches else None


def printable(text: str) -> str:
    """Returns one line in which control, direction and other invisible characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
