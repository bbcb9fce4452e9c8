"""This module opens a corpus or a log, and unpacks it if its name ends in .gz."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from kernos_gitops.core import limits, packing
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File, refuse_lfs_pointer


def is_packed(path: str) -> bool:
    return path.lower().endswith(".gz")


@contextmanager
def unpacked(file: File) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Yields a stream of the file's content. Gzip data that turns out to be broken raises ``InputError``."""
    packed = is_packed(file.path)
    with file.open() as stream:
        start = stream.peek(packing.START_BYTES)
        refuse_lfs_pointer(start, file.path)
        packing.refuse_misnamed_corpus(start, file.path, named_gzip=packed)
        try:
            content = gzip.GzipFile(fileobj=stream) if packed else stream
            if packed:
                packing.refuse_packed_again(content.peek(packing.START_BYTES), file.path)
            yield content
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            cause = f"the file is not whole gzip data: {error}"
            raise InputError.at(file.path, cause, hint="pack it again") from None


def unpacks_too_far(file: File, unpacked_size: int) -> bool:
    """Whether that is more than a file of its size may unpack to."""
    return unpacked_size > limits.PACKING_FLOOR and unpacked_size > file.size() * limits.PACKING_RATIO


def check_packing_ratio(file: File, unpacked_size: int) -> None:
    """Raises ``InputError`` once a gzip file has unpacked to too many times its size."""
    if is_packed(file.path) and unpacks_too_far(file, unpacked_size):
        cause = f"the file unpacks to more than the limit of {limits.PACKING_RATIO} times its size"
        raise InputError.at(file.path, cause, hint="remove repeated rows, or split it")
