"""This module holds what a source is told about the import that it reads for."""

from dataclasses import dataclass

from kernos_gitops.corpus.importing.earlier import EarlierResults
from kernos_gitops.corpus.importing.maps import FieldMap
from kernos_gitops.corpus.importing.paths import RecordPath


@dataclass(frozen=True)
class ImportPlan:
    field_map: FieldMap | None
    earlier: EarlierResults
    within: RecordPath | None = None
    """It leads from a JSON value to its messages or its rows, if the user said where they sit."""
