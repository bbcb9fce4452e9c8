"""This module sets the sizes past which input is refused. docs/limits.md states them."""

MIB = 1 << 20

TEXT_BYTES = 2 * MIB
"""This bounds a policy, in either language."""
DOCUMENT_BYTES = 1 * MIB
"""This bounds the settings, and a file of guarantees."""
GUARANTEES = 1000
"""This bounds the guarantees and examples of one file, taken together."""
GUARANTEE_NAME = 120
"""This bounds the characters in the name of a guarantee or an example."""
DIRECTORY_BYTES = 32 * MIB
NESTING = 64
"""This bounds a condition's brackets and prefix operators, a path's segments, and a document's levels."""
ROW_BYTES = 1 * MIB
"""This bounds one row, without its line end or the byte-order mark before it."""
ROW_NESTING = 400
CORPUS_BYTES = 2048 * MIB
"""This bounds one JSON Lines corpus, unpacked."""
CORPUS_PARTS = 10_000_000
"""This bounds a corpus's lines, or the commas of an array, because tiny rows cost more than their bytes."""
ARRAY_BYTES = 256 * MIB
"""This bounds one corpus that is a JSON array, which has to be held whole."""
HELD_BYTES = 256 * MIB
"""This bounds a corpus that is piped into a command which reads it more than once."""
PACKING_RATIO = 250
"""This bounds how many times its own size a gzip file may unpack to, once past ``PACKING_FLOOR``."""
PACKING_FLOOR = 256 * MIB


def size_in_words(size: int) -> str:
    return f"{size // MIB:,} MiB"
