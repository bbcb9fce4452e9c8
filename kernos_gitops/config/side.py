"""The governed files of one side of a change, read and sorted into sets."""

from dataclasses import dataclass, field

from kernos_gitops.config.directory import Directory
from kernos_gitops.config.patterns import FileIndex
from kernos_gitops.config.settings import ReviewTerms, Settings
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.interface import Language, Policy


@dataclass(frozen=True)
class PolicyFile:
    """A policy file."""

    name: str
    language: Language
    file: File
    policy: Policy | None
    """None if the file is broken."""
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
    """Of its corpora; None if they go by name."""


@dataclass
class Side:
    files: dict[str, File]
    """By path: the governed files, and those that look meant for us."""
    settings: Settings
    settings_broken: bool = False
    directory: Directory = field(default_factory=Directory)
    policies: dict[str, PolicyFile] = field(default_factory=dict)
    corpora: list[File] = field(default_factory=list)
    corpora_by_name: dict[str | None, list[File]] = field(default_factory=dict)
    """Under each name that they could be named after; under None too, if no policy has one of them."""
    corpora_by_pattern: FileIndex = field(default_factory=lambda: FileIndex(()))
    sets: dict[str, PolicySet] = field(default_factory=dict)
    faults: list[Problem] = field(default_factory=list)
    """What is wrong, other than inside a policy or a corpus."""
    faulty_sets: set[str] = field(default_factory=set)
    """Named sets with a pattern that matches nothing, which may lack some of their policies or all."""
    split_sets: set[str] = field(default_factory=set)
    """Named sets whose policies cannot stand together, so that each is a set of its own."""
    warnings: list[Problem] = field(default_factory=list)
