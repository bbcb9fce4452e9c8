"""This module reads a file of guarantees and examples."""

from typing import Literal

import msgspec

from kernos_gitops.core.documents import Node
from kernos_gitops.core.values import Json
from kernos_gitops.languages.guarantor import Claim
from kernos_gitops.languages.interface import Language

SUFFIXES = (".guarantees.yml", ".guarantees.yaml")


class Example(msgspec.Struct, frozen=True):
    """An example is one case, with the decision that it must get."""

    case: Json
    row: bytes
    """This is the case as JSON that its language can read."""
    expect: str
    """This is the ``Decision.effect`` that it must get."""
    canonical: str
    """This is the case and the decision in normal form. Ids cover it, so never change it."""
    words: str


class Guarantee(msgspec.Struct, frozen=True):
    """This is a guarantee or an example, with its name and the place where that is written."""

    name: str
    says: Claim | Example
    file: str
    line: int
    column: int

    @property
    def kind(self) -> Literal["guarantee", "example"]:
        return "example" if isinstance(self.says, Example) else "guarantee"


class Guarantees(msgspec.Struct, frozen=True):
    """This is all that one file says."""

    entries: tuple[Guarantee, ...]
    review: Node | None
    """This is the value of ``review``, which is valid. ``read_review`` adds the terms that it inherits."""


def parse_guarantees(source: str, file: str, language: Language) -> Guarantees:
    """Returns the guarantees and examples in a text, or raises ``InputError`` with every fault's place."""
    raise NotImplementedError
