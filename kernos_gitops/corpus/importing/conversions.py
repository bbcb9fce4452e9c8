"""This module converts a value as a map's ``as`` says."""

import hmac
import re

import msgspec

from kernos_gitops.core.documents import quoted
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.importing.maps import MappedField
from kernos_gitops.corpus.importing.numbers import DecimalMarks, EitherNumber
from kernos_gitops.corpus.importing.records import LogPlace, result_value

CONVERSIONS = ("text", "number", "integer", "boolean", "list", "pseudonym")

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux", "falso", "onwaar"), False),
}
"""A spreadsheet saves its booleans in the language of its user."""
_LIST_SEPARATORS = re.compile(r"[,;|\n]")
_KINDS = {bool: "a boolean", int: "a number", float: "a number", list: "a list", dict: "an object"}


def converted(value: Json, field: MappedField, place: LogPlace, marks: DecimalMarks, key: bytes) -> Json:
    """Returns the value as the field's type. Blank text is a missing value, which is None."""
    wanted = field.conversion
    if type(value) is str:
        return _from_text(value.strip(), field, place, marks, key) if value.strip() else None
    if type(value) is list and wanted == "list":
        return value
    if type(value) is list and wanted == "pseudonym":
        return [each if each is None else converted(each, field, place, marks, key) for each in value]
    if type(value) in (int, float) and wanted in ("number", "integer"):
        return whole_if_wanted(value, field, place)
    if type(value) in (list, dict) or (type(value) is bool and wanted in ("number", "integer")):
        raise place.error(
            f"{quoted(field.origin)} is {_KINDS[type(value)]}, which cannot be read as {wanted}"
        )
    if wanted == "list":
        return [value]
    whole = int(value) if type(value) is float and value.is_integer() else value
    return _from_text(msgspec.json.encode(whole).decode(), field, place, marks, key)


def whole_if_wanted(number: int | float, field: MappedField, place: LogPlace) -> int | float:
    if field.conversion != "integer" or type(number) is int:
        return number
    if not float(number).is_integer():
        raise place.error(f"{number} in {quoted(field.origin)} is not an integer", "map it `as: number`")
    return int(number)


def _from_text(text: str, field: MappedField, place: LogPlace, marks: DecimalMarks, key: bytes) -> Json:
    match field.conversion:
        case "number" | "integer":
            number = marks.read(text, field.origin, place)
            return number if isinstance(number, EitherNumber) else whole_if_wanted(number, field, place)
        case "boolean":
            if text.lower() not in _BOOLEANS:
                hint = "write true or false, yes or no, or 1 or 0"
                raise place.error(f"{quoted(text)} in {quoted(field.origin)} is not a boolean", hint)
            return _BOOLEANS[text.lower()]
        case "list":
            return _list(text, field, place)
        case "pseudonym":
            return pseudonym(text, key)
    return text


def _list(text: str, field: MappedField, place: LogPlace) -> list[Json]:
    if text[0] == "[" and text[-1] == "]" and not field.separator:
        if type(items := result_value(text)) is list:
            return items
        hint = "write a JSON array, with double quotes, or leave the brackets out"
        raise place.error(f"{quoted(text)} in {quoted(field.origin)} is not a list", hint)
    parts = text.split(field.separator) if field.separator else _LIST_SEPARATORS.split(text)
    return [part for part in map(str.strip, parts) if part]


def pseudonym(text: str, key: bytes) -> str:
    """Returns what stands for a value under this key. Users store pseudonyms, so the recipe is fixed."""
    return "p_" + hmac.digest(key, text.encode(), "sha256")[:12].hex()
