"""This module holds the governed files of one side of a change, read and sorted into sets."""

from dataclasses import dataclass, field

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.guarantees import Guarantee
from kernos_gitops.config.patterns import FileIndex
from kernos_gitops.config.settings import ReviewTerms, Settings
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.interface import Language, Policy


@dataclass(frozen=True)
class PolicyFile:
    """Holds a policy's file and what was read from it."""

    name: str
    language: Language
    file: File
    policy: Policy | None
    """It is None if the file is broken."""
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class PolicySet:
    name: str
    language: Language
    members: tuple[PolicyFile, ...]
    corpora: tuple[File, ...]
    review: ReviewTerms
    prove: bool
    show: tuple[FieldPath, ...]
    patterns: tuple[str, ...] | None = None
    """These patterns choose its corpora. They are None if the corpora go by name."""


@dataclass(frozen=True)
class GuaranteesFile:
    """Holds a file of guarantees, and what was read from it."""

    name: str
    """This is the name of the set or policy that it belongs to."""
    file: File
    sets: tuple[str, ...]
    """Its guarantees are proved of each of these sets."""
    review: tuple[ReviewTerms, ...]
    """To weaken them takes an approval on each of these terms. There are several only if its sets differ."""
    states_review: bool
    entries: tuple[Guarantee, ...]
    problems: tuple[Problem, ...] = ()
    misplaced: Problem | None = None
    """This says why it cannot be told what the file belongs to."""

    @property
    def said(self) -> list[str]:
        """Returns all that it says, in normal form and without names or order. Ids cover this."""
        return sorted({each.says.canonical for each in self.entries})

    @property
    def faults(self) -> tuple[Problem, ...]:
        return (self.misplaced, *self.problems) if self.misplaced else self.problems


@dataclass
class Side:
    files: dict[str, File]
    """It holds the governed files, and those that look meant for us, by path."""
    settings: Settings
    settings_broken: bool = False
    directory: Directory = field(default_factory=Directory)
    policies: dict[str, PolicyFile] = field(default_factory=dict)
    corpora: list[File] = field(default_factory=list)
    corpora_by_name: dict[str | None, list[File]] = field(default_factory=dict)
    """It lists each corpus under every policy name that would claim it, and under None if no policy does."""
    corpora_by_pattern: FileIndex = field(default_factory=lambda: FileIndex(()))
    sets: dict[str, PolicySet] = field(default_factory=dict)
    guarantees: list[GuaranteesFile] = field(default_factory=list)
    faults: list[Problem] = field(default_factory=list)
    """It lists what is wrong, other than with a policy, a corpus or a file of guarantees."""
    faulty_sets: set[str] = field(default_factory=set)
    """These named sets have a pattern that matches nothing, so they may lack some policies or all."""
    split_sets: set[str] = field(default_factory=set)
    """These named sets have policies that cannot stand together, so each policy is a set of its own."""
    warnings: list[Problem] = field(default_factory=list)
