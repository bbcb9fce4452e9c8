"""This module picks what ``check`` and ``coverage`` look at: governed files, or plain ones."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from kernos_gitops.config.directory import parse_directory
from kernos_gitops.config.governed import Snapshot
from kernos_gitops.config.guarded_sets import owner_of, read_guarantees_of
from kernos_gitops.config.settings import DIRECTORY_FILE, SETTINGS_FILE, ReviewTerms, Settings
from kernos_gitops.config.side import GuaranteesFile, PolicySet, Side
from kernos_gitops.config.side_reader import read_member, read_side
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.core.files import File, stem_of
from kernos_gitops.core.text import listed
from kernos_gitops.corpus import reader
from kernos_gitops.git.leftovers import is_leftover
from kernos_gitops.git.listing import WorkingTree, on_disk
from kernos_gitops.git.no_policy import lacks_policy, no_policy, policy_paths
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.git.versions import Versions
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.registry import LANGUAGES, language_of


@dataclass
class CheckedFiles:
    side: Side
    wanted: set[str]
    """These are the paths to report on. The side's other files are their context."""
    directory_file: File | None = None
    versions: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """These are the released version numbers, by policy name."""

    def bears_on(self, guarantees: GuaranteesFile) -> bool:
        """Whether a wanted file can break these guarantees, or may be why they belong to no set."""
        sets = [self.side.sets[name] for name in guarantees.sets]
        members = [member for each in sets for member in each.members] or self.side.policies.values()
        files = (guarantees.file, *(m.file for m in members), *(c for each in sets for c in each.corpora))
        return SETTINGS_FILE in self.wanted or any(file.path in self.wanted for file in files)


def governed(repository: Repository, files: Snapshot, wanted: set[str]) -> CheckedFiles:
    """Returns the wanted files of a snapshot, with its other files as their context."""
    versions = Versions(repository)
    side = read_side(files, versions.version_of)
    # Of directories whose names differ only in case, the side holds the last that has no fault.
    faulty = {problem.file for problem in side.faults}
    used = (file for file in reversed(files.with_role("directory")) if file.path not in faulty)
    return CheckedFiles(side, wanted, next(used, None), versions.numbers)


def files_to_check(
    names: Sequence[str], corpora: Sequence[File] = (), directory: str | None = None
) -> list[CheckedFiles]:
    """Returns the named files and folders, or else the whole working tree. A governed file keeps its set."""
    for name in (*names, *filter(None, [directory])):
        os.stat(name)
    for corpus in corpora:
        corpus.size()  # A file that is missing fails here, before any work is done.
    if not names:
        return _in_repository(Repository(), [], corpora, directory)[0]
    by_clone: dict[str, list[str]] = defaultdict(list)
    found, ungoverned, clone_of = [], set(), cache(_clone_of)
    for name in names:
        if clone := clone_of(_folder_of(name)):
            by_clone[clone].append(name)
        else:
            ungoverned.add(name)
    for clone, inside in by_clone.items():
        checked, rest = _in_repository(Repository(clone), inside, corpora, directory)
        found += checked
        ungoverned.update(rest)
    plain = [file for name in names if name in ungoverned for file in _expanded(name)]
    return found + _plain(plain, corpora, directory)


def _in_repository(
    repository: Repository, names: Sequence[str], corpora: Sequence[File], directory: str | None
) -> tuple[list[CheckedFiles], list[str]]:
    """Returns the governed files that the names stand for, or all, and the names that stand for none."""
    tree = WorkingTree(repository)
    files = snapshot(tree)
    within = {name: _under(from_top(repository, name), files) for name in names}
    if not names and not files.files:
        raise InputError(no_policy(files, policy_paths(repository, tree)))
    found = []
    if wanted := set().union(*within.values()) if names else set(files.files):
        found.append(_extended(governed(repository, files, wanted), corpora, directory))
        if lacks_policy(files):
            paths, is_whole = policy_paths(repository, tree), wanted == set(files.files)
            if SETTINGS_FILE in files.files or (paths and is_whole):
                found[0].side.faults.append(no_policy(files, paths))
    return found, [name for name in names if not within[name]]


def from_top(repository: Repository, name: str) -> str:
    """Returns a path that was typed in any folder as git has it, from the top of the repository."""
    path = Path(name).absolute()
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return Path(os.path.relpath(path, repository.git.workdir or ".")).as_posix()


def _folder_of(name: str) -> Path:
    path = Path(name).absolute()
    return path if path.is_dir() else path.parent


def _clone_of(folder: Path) -> str | None:
    """Returns the top of the working tree that holds a folder, which need not be the current one."""
    try:
        top: str | None = Repository(folder).git.workdir
    except InputError:
        return None
    return top


def _under(path: str, files: Snapshot) -> set[str]:
    return {each for each in files.files if path == "." or f"{each}/".startswith(f"{path}/")}


def _is_read(name: str) -> bool:
    return bool(language_of(name) or owner_of(name)) or stem_of(name, reader.SUFFIXES) is not None


def _is_hidden(folder: Path) -> bool:
    return any(part.startswith(".") for part in folder.parts)


def _expanded(name: str) -> list[str]:
    """Returns the files that a name stands for. A folder stands for all below it, but for hidden folders."""
    paths = [name]
    if os.path.isdir(name):
        below = (each for each in sorted(Path(name).rglob("*")) if each.is_file())
        files = (str(each) for each in below if not _is_hidden(each.parent.relative_to(name)))
        paths = [path for path in files if not is_leftover(on_disk(path))]
    if found := [path for path in paths if _is_read(path)]:
        return found
    suffixes = listed([*(suffix for each in LANGUAGES for suffix in each.suffixes), *reader.SUFFIXES], "or")
    raise InputError.at(name, "no policy, corpus or directory is named here", hint=f"they end in {suffixes}")


def _plain(names: Sequence[str], corpora: Sequence[File], directory: str | None) -> list[CheckedFiles]:
    """Returns files that are not governed. Each policy is a set, named by its path, with all the corpora."""
    if not names:
        return []
    side = Side({}, Settings())
    for name in filter(language_of, names):
        member = side.policies[name] = replace(read_member(on_disk(name), lambda *_: DRAFT), name=name)
        side.sets[name] = PolicySet(name, member.language, (member,), (), ReviewTerms(), True, ())
    side.guarantees = [_plain_guarantees(side, name) for name in names if owner_of(name)]
    others = [name for name in names if not (language_of(name) or owner_of(name))]
    directories = [name for name in others if Path(name).name.lower().endswith(DIRECTORY_FILE)]
    rows = [*corpora, *(on_disk(name) for name in others if name not in directories)]
    usual = os.path.join(os.environ.get("KERNOS_DATA", ""), DIRECTORY_FILE)
    if directory is None:
        directory = next(
            iter(directories), usual if usual != DIRECTORY_FILE and os.path.exists(usual) else None
        )
    rest = [
        _extended(CheckedFiles(Side({}, Settings()), set()), (), n) for n in directories if n != directory
    ]
    return [_extended(CheckedFiles(side, set(names)), rows, directory), *rest]


def _plain_guarantees(side: Side, path: str) -> GuaranteesFile:
    """Reads guarantees that are not governed. They belong to the policy of their name that is named too."""
    name = owner_of(path)
    sets = [
        each
        for each in side.sets.values()
        if read_member(each.members[0].file, lambda *_: DRAFT).name == name
    ]
    found = read_guarantees_of(sets, on_disk(path), side)
    if sets:
        return found
    cause = f"these guarantees belong to the policy `{name}`, which is not among the files to check"
    return replace(found, misplaced=Problem(cause, path, hint="name its file too"))


def _are_one(typed: File, own: File) -> bool:
    """Whether they are one file. A path that is typed in another folder can look like a governed one."""
    if typed.path != own.path:
        return False
    top = _clone_of(_folder_of(typed.path))
    return top is not None and Path(top, own.path).resolve() == Path(typed.path).resolve()


def _extended(checked: CheckedFiles, corpora: Sequence[File], directory: str | None) -> CheckedFiles:
    """Adds the corpora to every set, and puts the directory in place of the side's own."""
    side, files = checked.side, list(dict.fromkeys(corpora))
    side.corpora += files
    for name, each in side.sets.items():
        further = (file for file in files if not any(_are_one(file, own) for own in each.corpora))
        side.sets[name] = replace(each, corpora=(*each.corpora, *further))
    checked.wanted |= {file.path for file in files}
    if directory:
        file = on_disk(directory)
        try:
            side.directory = parse_directory(file.text(limits.DIRECTORY_BYTES), directory)
        except InputError as error:
            side.faults += error.problems
        else:
            checked.directory_file, checked.wanted = file, checked.wanted | {directory}
    return checked
