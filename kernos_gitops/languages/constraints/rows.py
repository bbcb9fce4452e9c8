"""This module reads rows for this language: integers are exact at any size, and no float is an integer."""

import json
import re

import msgspec

from kernos_gitops.core.integers import from_digits, to_digits
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import BadRow, Rows, decode_rows

_DECODE = msgspec.json.Decoder().decode
_ENCODE = msgspec.json.Encoder(order="sorted").encode
_FLOAT = re.compile(r"(-?)([0-9]+)\.?([0-9]*)(?:[eE]\+?(.*))?")


def decode(row: bytes) -> Json:
    """Returns any JSON value. Raises ``msgspec.DecodeError`` only for what is not JSON."""
    try:
        return _DECODE(row)
    except msgspec.DecodeError as error:
        # msgspec also refuses some valid JSON: 1e999, an integer of 4,301 digits, half a surrogate pair.
        try:
            return json.loads(row.decode(), parse_int=from_digits, parse_constant=_refuse)
        except ValueError:
            raise error from None


def decode_at(rows: Rows, indexes: list[int]) -> dict[int, Json]:
    """Decodes some rows of a batch, and returns them by index. Raises ``BadRow``."""
    try:
        return dict(zip(indexes, decode_rows(decode, [rows[index] for index in indexes]), strict=True))
    except BadRow as bad:
        raise BadRow(indexes[bad.index], bad.cause, bad.column) from None


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _spell_float(text: str) -> msgspec.Raw:
    """Spells a float by its exact value, never like an integer: ``150.0`` and ``1.5E2`` are both ``15e1``."""
    parts = _FLOAT.fullmatch(text)
    assert parts is not None
    sign, whole, fraction, exponent = parts.groups()
    digits = (whole + fraction).rstrip("0")
    if not digits:
        return msgspec.Raw("0e0")
    power = from_digits(exponent or "0") + len(whole) - len(digits)
    return msgspec.Raw(f"{sign}{digits.lstrip('0')}e{to_digits(power)}")


_DECODE_SPELT = msgspec.json.Decoder(float_hook=_spell_float).decode


def canonical_case(row: bytes) -> bytes:
    """Returns compact JSON with sorted keys, the fewest escapes, and floats in a spelling of our own."""
    try:
        return _ENCODE(_DECODE_SPELT(row))
    except (msgspec.DecodeError, ValueError):
        case = json.loads(row.decode(), parse_int=from_digits, parse_float=_spell_float)
        return _write(case).encode(errors="surrogatepass")


def _write(value: Json) -> str:
    """Returns what ``_ENCODE`` writes, also for the values that it refuses."""
    if type(value) is dict:
        keys = sorted(value)
        members = map("{}:{}".format, map(_write, keys), map(_write, map(value.get, keys)))
        return "{" + ",".join(members) + "}"
    if type(value) is list:
        return "[" + ",".join(map(_write, value)) + "]"
    if type(value) is msgspec.Raw:
        return bytes(value).decode()
    return to_digits(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
