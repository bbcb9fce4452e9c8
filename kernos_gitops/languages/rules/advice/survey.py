"""This module records what the corpora say of the fields that rules read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from kernos_gitops.core.values import FieldPath, Json
from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.advisor import CorpusSurvey
from kernos_gitops.languages.rules import fields, syntax
from kernos_gitops.languages.rules.frame import Projection
from kernos_gitops.languages.rules.places import paths_in
from kernos_gitops.languages.rules.syntax import Compare, Constant, Path, RulePolicy, paths_read, walk

PARENT_OBJECTS = frozenset(path[:depth] for path in fields.DOCUMENTED for depth in range(1, len(path)))
"""These are the objects that hold the documented fields."""
NAME_FIELDS = frozenset(
    {
        *(fields.KIND, fields.CURRENCY, fields.AUTONOMY, fields.REQUESTER_ROLE),
        *(("action", "data_classes"), ("run", "remit", "grants"), ("run", "bundle", "name")),
        *(("run", "department"), ("run", "workflow")),
    }
)
"""These fields take their strings from a short list, so that a near miss is a typo."""

_SAMPLED_OBJECTS, _SAMPLED_DEPTH, _MOST_SAMPLED_FIELDS = 100, 4, 500
"""Fields that no rule reads serve only for suggestions, so a sample of them will do."""
_decode = msgspec.json.Decoder(float_hook=float).decode


class Surveyor:
    """Adds rows to a survey. Its work grows with the size of the rows, and not with the number of rules."""

    def __init__(self, policies: Sequence[RulePolicy], survey: CorpusSurvey) -> None:
        rules = [rule for policy in policies for rule in policy.rules]
        self._read = {path for rule in rules for path in paths_read(rule.condition)}
        self._read |= {path.segments for rule in rules for path in paths_in(rule)}
        undocumented = self._read - fields.DOCUMENTED.keys() - PARENT_OBJECTS
        self._sought = {path[: depth + 1] for path in undocumented for depth in range(len(path))}
        custom = [rule for rule in rules if undocumented and undocumented & set(paths_read(rule.condition))]
        sought = (each for rule in custom for node in walk(rule.condition) for each in sought_by(node))
        self._worded = undocumented & {path for path, constant in sought if type(constant.value) is str}
        self._projection, self._survey = Projection(self._read), survey

    def __call__(self, rows: Rows) -> Counter[str]:
        frame = self._projection.frame(rows)
        for path in self._read & NAME_FIELDS:
            values = frame.column(path)
            if fields.DOCUMENTED[path] is list:
                values = [item for value in values if type(value) is list for item in value]
            self._survey.words[path].update(value for value in values if type(value) is str)
        for path in self._worded:
            items = (
                item for value in frame.column(path) for item in (value if type(value) is list else [value])
            )
            self._survey.vocabularies[path].add(Counter(item for item in items if type(item) is str))
        if self._sought:
            self._record((), list(_decoded(rows)))
        return frame.type_warnings(self._read)

    def _record(self, parent: FieldPath, objects: list[Json]) -> None:
        types = self._survey.types
        found = {(key, type(value)) for each in objects for key, value in each.items()}
        for key, kind in sorted(found, key=lambda pair: pair[0]):
            path = (*parent, key)
            sought = path in self._sought
            if sought or (len(types) < _MOST_SAMPLED_FIELDS and len(path) <= _SAMPLED_DEPTH):
                types[path] |= {float if kind is int else kind} - {type(None)}
                if kind is dict:
                    inner = (each.get(key) for each in (objects if sought else objects[:_SAMPLED_OBJECTS]))
                    self._record(path, [value for value in inner if type(value) is dict])


def sought_by(node: syntax.Expr) -> Iterator[tuple[FieldPath, Constant]]:
    """Yields the constants that this node looks for in a field."""
    match node:
        case syntax.Call(arguments=(Constant() as constant, *_)):
            yield syntax.CALLS[node.name], constant
        case Compare(operator="in", left=Path(segments=path), right=syntax.ListOf(items=items)):
            yield from ((path, item) for item in items if isinstance(item, Constant))
        case (
            Compare(operator="==" | "!=", left=Path(segments=path), right=Constant() as constant)
            | Compare(operator="==" | "!=" | "in", left=Constant() as constant, right=Path(segments=path))
        ):
            yield path, constant


def _decoded(rows: Rows) -> Iterator[Json]:
    for row in rows:
        with suppress(msgspec.DecodeError):  # half a surrogate pair, in a field that no rule reads
            yield _decode(row)
