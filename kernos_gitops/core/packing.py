"""This module recognises packed data by its first bytes, so that a misnamed file gets the right hint."""

import re

from kernos_gitops.core.errors import InputError

STANDARD_INPUT = "standard input"
"""This stands in the place of a file's name, for what is piped in."""
START_BYTES = 512
"""This much of a file is enough to tell how it is packed."""

_GZIP = "gzip data"
_SIGNATURES = {
    _GZIP: rb"\x1f\x8b",
    "zstd data": rb"\x28\xb5\x2f\xfd",
    "xz data": rb"\xfd7zXZ\0",
    "bzip2 data": rb"BZh[1-9]1AY&SY",
    "a zip archive": rb"PK\x03\x04",
    "a tar archive": rb"(?s:.{257})ustar(  )?\0",
}


def refuse_packed_text(start: bytes, path: str) -> None:
    """Raises ``InputError`` if a file that must be plain text, such as a policy, is packed."""
    if found := _packing(start):
        raise InputError.at(path, f"the file is {found}, not text", hint="unpack it")


def refuse_misnamed_corpus(start: bytes, path: str, *, named_gzip: bool) -> None:
    """Raises ``InputError`` if a corpus is not packed as its name says. A pipe's start can be one byte."""
    found, name = _packing(start), path.rpartition("/")[2]
    if found and path == STANDARD_INPUT:
        raise InputError.at(path, f"this is {found}", hint="unpack it on the way, as `gunzip -c` does")
    if found == _GZIP and not named_gzip:
        cause = "the file is gzip data, but its name does not end in .gz"
        raise InputError.at(path, cause, hint=f"rename it to {name}.gz, or unpack it")
    if found and found != _GZIP:
        hint = "unpack it; a corpus is plain text, or packed with gzip and named .gz"
        raise InputError.at(path, f"the file is {found}", hint=hint)
    if named_gzip and not found and len(start) > 1:
        cause = "the file is not gzip data, but its name ends in .gz"
        raise InputError.at(path, cause, hint=f"rename it to {name[:-3]}, or pack it with gzip")


def refuse_packed_again(unpacked_start: bytes, path: str) -> None:
    if found := _packing(unpacked_start):
        hint = "unpack it, and pack the cases alone with gzip once"
        raise InputError.at(path, f"the file unpacks to {found}, not to cases", hint=hint)


def _packing(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), None)
