"""Sizes past which input is refused. docs/limits.md states them."""

MIB = 1 << 20

TEXT_BYTES = 2 * MIB
"""A policy, in either language."""
DOCUMENT_BYTES = 1 * MIB
"""The settings."""
DIRECTORY_BYTES = 32 * MIB
NESTING = 64
"""Brackets and prefix operators in a condition; segments of a path; levels in a YAML or JSON document."""
ROW_BYTES = 1 * MIB
"""One row, without its line end or the byte-order mark before it."""
ROW_NESTING = 400
CORPUS_BYTES = 2048 * MIB
"""One JSON Lines corpus, unpacked."""
CORPUS_PARTS = 10_000_000
"""The lines of one JSON Lines corpus, or the commas of an array. Tiny rows cost more than their bytes."""
ARRAY_BYTES = 256 * MIB
"""One corpus that is a JSON array, which has to be held whole."""
PACKING_RATIO = 250
"""How many times its own size a gzip file may unpack to, once past ``PACKING_FLOOR``."""
PACKING_FLOOR = 256 * MIB


def size_in_words(size: int) -> str:
    return f"{size // MIB:,} MiB"
