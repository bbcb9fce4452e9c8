"""This module writes the files of ``init``, and says what is left to do."""

import json
import re
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from msgspec.structs import replace

from kernos_gitops.config.governed import Snapshot
from kernos_gitops.config.settings import SETTINGS_FILE, settings_schema
from kernos_gitops.config.side_reader import read_member
from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.listing import WorkingTree
from kernos_gitops.git.no_policy import no_policy, outermost_folders, policy_paths
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.registry import language_of

_WORKFLOWS = ".github/workflows"
_SCHEMA = "kernos.schema.json"
_PLACEHOLDER = "OWNER/REPO@REF"
_REVIEW = {False: ("policy-review.yml",), True: ("policy-review-public.yml", "policy-change.yml")}
_PLAIN_YAML = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][A-Za-z0-9_./-]*")
_SAMPLES = re.compile(
    r"tests?|test_?data|fixtures?|examples?|samples?|docs?|vendor|node_modules", re.IGNORECASE
)


class Scaffold:
    def __init__(
        self, repository: Repository, *, action: str | None, branch: str | None, solo: bool, public: bool
    ) -> None:
        self._action, self._solo, self._public = action, solo, public
        self._branch = branch or _default_branch(repository)
        if repository.git.workdir is None:
            raise InputError.at(None, "this repository has no working tree", hint="run this in a clone")
        self._git, self._top = repository.git, Path(repository.git.workdir)
        tree = WorkingTree(repository)
        self._before = snapshot(tree)
        if self._before.settings_problems:
            raise InputError(*self._before.settings_problems)
        self.adopted = _folder_to_govern(repository, tree, self._before)
        """This is the folder that the new settings name, because the policies are there already."""
        self._planned = dict(self._plan())

    def write(self) -> dict[str, bool]:
        """Writes the files and returns, by path, whether each was written. What is there already is kept."""
        for name in self._planned:
            for parent in Path(name).parents[:-1]:
                if (self._top / parent).is_symlink() or (self._top / parent).is_file():
                    raise InputError.at(str(parent), "a link or a file stands where a folder is needed")
        return {name: self._create(self._top / name, text) for name, text in self._planned.items()}

    def steps(self) -> Iterator[str]:
        """Yields the steps that are left for the user."""
        settings = self._before.settings
        if not self._action and not self._reviews(False) and not self._reviews(True):
            yield (
                "Nothing is gated yet: the workflows need the address of your copy of the Action. "
                "Run this again with --action OWNER/REPO@REF."
            )
        elif self._action and self._reviews(not self._public):
            yield f"To switch workflows, delete {_REVIEW[not self._public][0]} and run this again."
        if self._reviews(False) or not (self._public or self._reviews(True)):
            yield self._public_repository_step()
        for path in sorted((self._top / _WORKFLOWS).glob("policy-*.yml")):
            if path.is_file() and f"uses: {_PLACEHOLDER}".encode() in path.read_bytes():
                yield f"In {_WORKFLOWS}/{path.name}, replace {_PLACEHOLDER} with the address of your copy."
        if self._solo and SETTINGS_FILE in self._before.files and not settings.self_review:
            yield f"Set `self_review: true` in {SETTINGS_FILE}, which was kept as it is."
        yield from (f"Stop git from ignoring {n}." for n in self._planned if self._git.path_is_ignored(n))
        yield (
            f"Put your policies in {self.adopted or settings.policies}/ "
            f"and recorded actions in {settings.corpora}/, then run `kernos-gitops check`."
        )
        yield (
            "To make recorded actions of your agent's log, run "
            f"`kernos-gitops import LOG --from openai -o {shlex.quote(f'{settings.corpora}/recent.jsonl')}`. "
            "It also reads Anthropic's messages, OpenTelemetry traces, CSV and JSON."
        )
        yield f"Commit these files and push them to {self._branch}: the gate runs from that branch."
        yield (
            f"Require the status `kernos/flips` on {self._branch}, a pull request for every change, and "
            "branches that are up to date, in a ruleset or branch protection."
        )
        yield "Tag the policies as first versions with `kernos-gitops release --baseline`, and push the tags."

    def _public_repository_step(self) -> str:
        [workflow] = _REVIEW[False]
        delete = f"delete {_WORKFLOWS}/{workflow} and " if self._reviews(False) else ""
        options = ["--public", "--action", self._action or _PLACEHOLDER, "--branch", self._branch]
        return (
            f"If this repository is public, {workflow} does not start unless an admin allows "
            "pull_request_target for it (Settings > Actions > Policies). "
            f"To do without that, {delete}run `kernos-gitops init {shlex.join(options)}`."
        )

    def _reviews(self, public: bool) -> bool:
        return (self._top / _WORKFLOWS / _REVIEW[public][0]).exists()

    def _plan(self) -> Iterator[tuple[str, str]]:
        settings = self._before.settings
        if self._action:
            review = () if self._reviews(not self._public) else _REVIEW[self._public]
            for name in (*review, "policy-release.yml"):
                text = _template(f"workflows/{name}").replace(_PLACEHOLDER, self._action)
                yield f"{_WORKFLOWS}/{name}", text.replace("[main]", f"[{_branch_filter(self._branch)}]")
        yield SETTINGS_FILE, self._settings_text()
        kept = self._before.files.get(SETTINGS_FILE)
        if kept is None or f"$schema={_SCHEMA}" in kept.text(limits.DOCUMENT_BYTES):
            yield f".github/{_SCHEMA}", settings_schema()
        if not self._before.with_role("policy") and not self.adopted:
            yield f"{settings.policies}/starter.policy", _template("authoring/starter/starter.policy")
            guarantees = "starter.guarantees.yml"
            yield f"{settings.policies}/{guarantees}", _template(f"authoring/starter/{guarantees}")
            yield f"{settings.corpora}/starter.jsonl", _template("authoring/starter/starter.jsonl")

    def _settings_text(self) -> str:
        text = _template("authoring/starter/kernos.yml")
        if self._solo:
            text = text.replace("self_review: false", "self_review: true")
        if folder := self.adopted:
            value = folder if _PLAIN_YAML.fullmatch(folder) else json.dumps(folder, ensure_ascii=False)
            text = text.replace("policies/directory.json", f"{folder}/directory.json")
            text += (
                f"\n# The folder of the policies. A policy outside it is not reviewed.\npolicies: {value}\n"
            )
        return text

    @staticmethod
    def _create(path: Path, text: str) -> bool:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(text.encode())
        except FileExistsError:
            return False
        except OSError as error:
            path.unlink(missing_ok=True)  # The next `init` would keep half a file.
            error.filename = str(path)
            raise
        return True


def _default_branch(repository: Repository) -> str:
    """Returns the default branch, by the name that it has on the forge."""
    git = repository.git
    if git.head_is_unborn and not list(git.branches):
        return str(git.references["HEAD"].target).removeprefix("refs/heads/")
    try:
        name = repository.default_branch()
    except InputError as error:
        raise InputError.at(None, error.problems[0].cause, hint="name it with --branch") from None
    return name if name in git.branches.local else name.partition("/")[2]


def _folder_to_govern(repository: Repository, tree: WorkingTree, files: Snapshot) -> str | None:
    """Returns the folder that new settings must name, or None if no policy is misplaced.

    Raises ``InputError`` if that would be a guess. A starter policy must not be written then, because it
    would make the repository look governed while the real policies are not.
    """
    if files.with_role("policy"):
        return None
    paths = [p for p in policy_paths(repository, tree) if not p.startswith(f"{files.settings.policies}/")]
    if not paths:
        return None
    folder, *others = outermost_folders(paths)
    if not others and SETTINGS_FILE not in files.files and _suits(folder, files) and _is_ours(folder, tree):
        return folder
    problem = no_policy(files, paths)
    hint = (
        f"{problem.hint}. If none of them needs review, add a first policy to {files.settings.policies}/. "
        "Then run this again; nothing was written"
    )
    raise InputError(replace(problem, hint=hint))


def _suits(folder: str, files: Snapshot) -> bool:
    """Whether the settings can name the folder, and it does not look meant for something else."""
    if not folder.isprintable() or folder != folder.strip() or "\\" in folder:
        return False
    is_taken = folder in ("", ".github") or f"{folder}/".startswith(f"{files.settings.corpora}/")
    return not is_taken and not any(map(_SAMPLES.fullmatch, folder.split("/")))


def _is_ours(folder: str, tree: WorkingTree) -> bool:
    """Whether any of its policies parses. Other programs, such as Java, have ``.policy`` files too."""
    files = (file for path, file in tree.under(folder).items() if file.kind == "file" and language_of(path))
    return any(read_member(file, lambda *_: DRAFT).policy for file in files)


def _template(name: str) -> str:
    return files("kernos_gitops").joinpath(name).read_text(encoding="utf-8")


def _branch_filter(branch: str) -> str:
    """Quotes a branch for a workflow's filter. Of that filter's special characters, git allows only two."""
    escaped = re.sub(r"[+!]", r"\\\g<0>", branch)
    return branch if _PLAIN_YAML.fullmatch(branch) else json.dumps(escaped, ensure_ascii=False)
