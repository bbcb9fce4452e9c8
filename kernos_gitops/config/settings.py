"""This module declares every key of ``.github/kernos.yml``, and derives its reader and its JSON Schema.

After a change here, run ``scripts/write-settings-schema``. Ids cover the fields' names and values.
"""

import json
from functools import lru_cache
from typing import Annotated, Any, get_args

import msgspec

from kernos_gitops.config import setting_types as types
from kernos_gitops.config.setting_types import Setting, SettingError
from kernos_gitops.core.approvers import REPORTING_LINE, Approver, Escalation
from kernos_gitops.core.documents import Node, Source, read_yaml
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.values import FieldPath
from kernos_gitops.languages.interface import Direction

SETTINGS_FILE = ".github/kernos.yml"
DIRECTORY_FILE = "directory.json"
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)

_APPROVERS = Setting(
    types.APPROVERS,
    'Who may approve: role("name"), user("id"), team("org/slug"), or a list. By default, any writer.',
    key="approver",
)
_APPROVALS = Setting(types.COUNT, "How many different people must approve. By default, one.")


class DirectionTerms(msgspec.Struct, frozen=True):
    """These replace the general terms for the items of one direction. What is None stays as it is there."""

    approvers: Annotated[tuple[Approver, ...] | None, _APPROVERS] = None
    approvals: Annotated[int | None, _APPROVALS] = None


_DIRECTION = types.section(DirectionTerms)


class ReviewTerms(msgspec.Struct, frozen=True):
    approvers: Annotated[tuple[Approver, ...], _APPROVERS] = ()
    sla_seconds: Annotated[
        int, Setting(types.DURATION, "When an item falls due: 24h by default, and at most 366d.", key="sla")
    ] = 86400
    escalate_to: Annotated[
        Escalation, Setting(types.ESCALATION, "Who may also decide once an item is overdue.")
    ] = REPORTING_LINE
    approvals: Annotated[int, _APPROVALS] = 1
    loosens: Annotated[
        DirectionTerms, Setting(_DIRECTION, "What a loosening takes, and an unproven or governance item.")
    ] = DirectionTerms()
    tightens: Annotated[DirectionTerms, Setting(_DIRECTION, "What a tightening takes.")] = DirectionTerms()
    reroutes: Annotated[DirectionTerms, Setting(_DIRECTION, "What a rerouting takes.")] = DirectionTerms()

    def for_direction(self, direction: Direction | None) -> "ReviewTerms":
        """Returns the terms for one direction, with no parts for others. None stands for loosening."""
        own: DirectionTerms = getattr(self, direction or "loosens")
        approvers, approvals = own.approvers or self.approvers, own.approvals or self.approvals
        return ReviewTerms(approvers, self.sla_seconds, self.escalate_to, approvals)

    @property
    def in_each_direction(self) -> list["ReviewTerms"]:
        return [self.for_direction(direction) for direction in DIRECTIONS]

    @property
    def differs_by_direction(self) -> bool:
        """Whether an item's direction bears on who must approve it, or how many."""
        return len(set(self.in_each_direction)) > 1

    @property
    def is_guarded(self) -> bool:
        """Whether some change takes more than the approval of any one writer."""
        return any(each.approvers or each.approvals > 1 for each in self.in_each_direction)


# A set can state these three again.
_REVIEW = Setting(types.section(ReviewTerms), "Who approves a change, and by when.")
_PROVE = Setting(types.FLAG, "Whether to prove what the corpora miss. If not, removing cases needs review.")
_SHOW = Setting(types.FIELDS, "Fields that a report shows beside those that the rules read.")


class SetSettings(msgspec.Struct, frozen=True):
    """These are the settings of a named set. What is None comes from the top level or the files' names."""

    policies: Annotated[
        tuple[str, ...], Setting(types.ORDERED_PATTERNS, "Paths or patterns of its policies, in their order.")
    ]
    corpora: Annotated[
        tuple[str, ...] | None, Setting(types.PATTERNS, "What it replays. By default, corpora go by name.")
    ] = None
    review: Annotated[ReviewTerms | None, _REVIEW] = None
    prove: Annotated[bool | None, _PROVE] = None
    show: Annotated[tuple[FieldPath, ...] | None, _SHOW] = None


_SET = types.section(SetSettings)


class Settings(msgspec.Struct, frozen=True):
    policies: Annotated[str, Setting(types.FOLDER, "The folder of the policies.")] = "policies"
    corpora: Annotated[str, Setting(types.FOLDER, "The folder of the recorded actions.")] = "corpora"
    review: Annotated[ReviewTerms, _REVIEW] = ReviewTerms()
    prove: Annotated[bool, _PROVE] = True
    show: Annotated[tuple[FieldPath, ...], _SHOW] = ()
    self_review: Annotated[bool, Setting(types.FLAG, "Whether authors may approve their own change.")] = False
    sets: Annotated[
        dict[str, SetSettings],
        Setting(types.by_name(_SET), "Named sets of policies, which are replayed and approved together."),
    ] = {}
    lost_objects: Annotated[
        tuple[str, ...],
        Setting(types.OBJECT_IDS, "Git LFS objects that are gone for good, so that their corpora can go."),
    ] = ()

    @property
    def directory_file(self) -> str:
        return f"{self.policies}/{DIRECTORY_FILE}"

    @property
    def proves_every_set(self) -> bool:
        return self.prove and all(each.prove is not False for each in self.sets.values())


_TOP_LEVEL = types.section(Settings)


@lru_cache(maxsize=4)  # Most commits share their settings, which are long where there are many sets.
def parse_settings(source: str, file: str) -> Settings:
    """Returns the settings in a text, or raises ``InputError``."""
    try:
        stated = _TOP_LEVEL.read(read_yaml(source, file))
        review = stated["review"] = _over(ReviewTerms(), stated.get("review", {}))
        stated["sets"] = {name: _set(name, node, review) for name, node in stated.get("sets", {}).items()}
    except SettingError as error:
        problem = Source(source, file).problem(error.node.line, error.node.column, error.cause, error.hint)
        raise InputError(problem) from None
    return Settings(**stated)


def settings_schema() -> str:
    """Returns the text of the JSON Schema, for editors."""
    about = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "kernos-gitops settings"}
    return json.dumps(about | _TOP_LEVEL.schema, indent=2) + "\n"


def read_review(node: Node, inherited: ReviewTerms) -> ReviewTerms:
    """Returns the terms that a ``review`` key states, with the inherited ones for what it leaves out."""
    return _over(inherited, _REVIEW.type.read(node))


def _over(inherited: ReviewTerms, stated: dict[str, Any]) -> ReviewTerms:
    """Inherits key by key, also inside a direction. An inherited count never lowers one that is stated."""
    directions = {}
    for direction in DIRECTIONS:
        part: DirectionTerms = getattr(inherited, direction)
        if part.approvals and part.approvals < stated.get("approvals", 1):
            part = DirectionTerms(part.approvers)
        directions[direction] = msgspec.structs.replace(part, **stated.get(direction, {}))
    return msgspec.structs.replace(inherited, **stated | directions)


def _set(name: str, node: Node, inherited: ReviewTerms) -> SetSettings:
    if not name.strip():
        raise SettingError(node, "a set needs a name")
    stated = _SET.read(node)
    if not stated.get("policies"):
        raise SettingError(node, "a set needs `policies`", "write `policies: [policies/NAME.policy]`")
    if "review" in stated:  # A set that states only an SLA must not shed the approver of the top level.
        stated["review"] = _over(inherited, stated["review"])
    return SetSettings(**stated)
