"""This module reads released versions: the tag ``policy/NAME/vN`` and the file that it stands for."""

import re
from collections import defaultdict
from functools import cache, cached_property

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.registry import language_of

_TAG = re.compile(r"refs/tags/policy/(.+)/v([1-9][0-9]{0,17})")


def tag_name(name: str, number: int) -> str:
    return f"policy/{name}/v{number}"


class Versions:
    """Holds the tags as they were when first asked for."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._tree = tree = cache(repository.tree)
        self._files = cache(lambda commit: snapshot(tree(commit)).with_role("policy"))
        self._name = cache(_policy_name)

    @cached_property
    def numbers(self) -> dict[str, list[int]]:
        """Returns the version numbers of each policy, ascending."""
        found = defaultdict(list)
        for tag in filter(None, map(_TAG.fullmatch, self._repository.git.references)):
            found[tag[1]].append(int(tag[2]))
        return {name: sorted(numbers) for name, numbers in sorted(found.items())}

    def commit(self, name: str, number: int) -> str:
        return self._repository.resolve(f"refs/tags/{tag_name(name, number)}")

    def file(self, name: str, number: int) -> File | None:
        """Returns the file of a version, or None for the last, empty version of a deleted policy."""
        return self.file_at(self.commit(name, number), name)

    def file_at(self, commit: str, name: str) -> File | None:
        return next((file for file in self._files(commit) if self._name(file) == name), None)

    def version_of(self, name: str, file: File) -> str:
        """Returns the highest version that holds these bytes, else ``draft``."""
        for number in reversed(self.numbers.get(name, [])):
            commit = self.commit(name, number)
            # Most files are where they were released, which spares listing all the policies of that commit.
            if self._tree(commit).under(file.path).get(file.path) == file or any(
                each.digest == file.digest and self._name(each) == name for each in self._files(commit)
            ):
                return str(number)
        return DRAFT


def _policy_name(file: File) -> str:
    language = language_of(file.path)
    assert language is not None
    try:
        source = file.text(limits.TEXT_BYTES)
    except InputError:
        source = ""
    return language.name_of(source, file.path)
