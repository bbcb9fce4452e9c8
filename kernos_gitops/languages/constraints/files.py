"""This module says which files hold constraint policies, which every run has to know."""

from kernos_gitops.core.files import stem_of


class ConstraintFiles:
    """This is the part of a ``Language`` that parses nothing."""

    name = "constraints"
    suffixes: tuple[str, ...] = (".constraints.yml", ".constraints.yaml", ".constraints.json")
    combines = False

    def name_of(self, source: str, file: str) -> str:
        stem = stem_of(file, self.suffixes)
        return file.rpartition("/")[2] if stem is None else stem
