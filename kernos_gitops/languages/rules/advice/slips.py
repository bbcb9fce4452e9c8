"""This module notes each field whose missing or quoted value slips past a limit into an allow."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from kernos_gitops.core.text import clip, counted, listed, some_listed
from kernos_gitops.core.values import Json
from kernos_gitops.languages.advisor import CorpusSurvey, Finding, RowGroup, SlipNote
from kernos_gitops.languages.rules.advice.guards import guard, guard_reach
from kernos_gitops.languages.rules.advice.limits import LimitedField, RuleLimit, limited_fields
from kernos_gitops.languages.rules.fields import AMOUNT, DOCUMENTED
from kernos_gitops.languages.rules.literals import write_string
from kernos_gitops.languages.rules.places import problem_in
from kernos_gitops.languages.rules.syntax import RulePolicy

_FirstPassed: TypeAlias = Callable[[Sequence[RuleLimit], str | None, Json], RuleLimit | bool]
"""This is ``SlipSearch.first_passed``."""

_NULL = type(None)
_MISTYPED: dict[type, tuple[Json, str]] = {float: ("1000", "quoted"), str: (1000.0, "not a string")}
"""This gives, for the type that a field should have, a value of the wrong one and the words for it."""
_MOST_KINDS, _LONGEST_KIND = 4, 60


@dataclass
class _Slips:
    """This is how one sort of odd value gets past the limits on a field."""

    kinds: set[str | None] = field(default_factory=set)
    """The guard must cover these kinds of action. None stands for any kind."""
    passed: set[RuleLimit] = field(default_factory=set)
    """A case of the prover's gets past each of these."""
    rows: Counter[RowGroup] = field(default_factory=Counter)
    """These recorded rows get past."""


class _Opening(NamedTuple):
    """This is all that a note says of one field."""

    limit: RuleLimit
    wanted: type
    ways: str
    reach: tuple[str, ...]
    rows: Counter[RowGroup]


def slip_notes(
    policies: Sequence[RulePolicy], survey: CorpusSurvey, rows: Counter[RowGroup], prove: bool
) -> list[SlipNote]:
    fields = [(each, wanted) for each in limited_fields(policies) if (wanted := _wanted_type(each, survey))]

    def notes(first_passed: _FirstPassed) -> list[SlipNote]:
        openings = (_opening(limited, wanted, rows, first_passed) for limited, wanted in fields)
        return list(map(_note, _grouped(filter(None, openings))))

    if not (prove and fields):
        return notes(lambda limits, kind, value: True)
    from kernos_gitops.languages.rules.advice.slip_search import SlipSearch  # put off, because it loads z3

    search = SlipSearch(policies)
    return search.run(lambda: notes(search.first_passed))


def _wanted_type(limited: LimitedField, survey: CorpusSurvey) -> type | None:
    """Returns None for a field that is unknown or never has the type, since ``lint`` warns of those."""
    if limited.path in DOCUMENTED:
        return limited.wanted
    if (recorded := survey.types.get(limited.path)) is None:
        return None
    options = [limited.wanted] if limited.wanted else [float, str]
    return next((each for each in options if each in recorded or not recorded), None)


def _opening(
    limited: LimitedField, wanted: type, rows: Counter[RowGroup], first_passed: _FirstPassed
) -> _Opening | None:
    groups = {group: count for group, count in rows.items() if group.field == limited.path}
    value, wrong = _MISTYPED[wanted]
    absent = {group: count for group, count in groups.items() if group.type is _NULL}
    odd = {group: count for group, count in groups.items() if group.type not in (_NULL, wanted)}
    missing = _slips(limited, None, _carriers(groups), absent, first_passed)
    mistyped = _slips(limited, value, [None], odd, first_passed)
    slipped = missing.rows + mistyped.rows
    recorded = {limited.limits[group.limit] for group in slipped if group.limit is not None}
    passed = recorded or missing.passed | mistyped.passed
    first = next((each for each in limited.limits if each in passed), None)
    if first is None:
        return None
    kinds = missing.kinds | mistyped.kinds
    limits = [each for each in limited.limits if each.kinds is None or not kinds.isdisjoint(each.kinds)]
    ways = " or ".join(word for word, slips in (("missing", missing), (wrong, mistyped)) if slips.kinds)
    return _Opening(first, wanted, ways, guard_reach(limits, missing.kinds, mistyped.kinds), slipped)


def _grouped(openings: Iterable[_Opening]) -> Iterable[list[_Opening]]:
    """Lets a rule's custom fields share a note, if no row slips and one guard will do for all of them."""
    groups: dict[object, list[_Opening]] = defaultdict(list)
    for each in openings:
        path = each.limit.place.segments
        shares = not each.rows and each.wanted is float and path != AMOUNT
        groups[(each.limit.decider.rule, each.ways, each.reach) if shares else path].append(each)
    return groups.values()


def _note(openings: Sequence[_Opening]) -> SlipNote:
    limit, wanted, ways, reach, rows = openings[0]
    names = [".".join(each.limit.place.segments) for each in openings]
    rules = "this rule or a later one" if len({group.limit for group in rows}) > 1 else "this rule"
    cause = (
        f"if {listed([f'`{name}`' for name in names], 'or')} is {ways}, a case slips past {rules} "
        f"into an allow ({_rows_in_words(rows)})"
    )
    hint = f"add the rule: {guard(reach, names, wanted)}"
    problem = problem_in(limit.decider.policy, limit.decider.rule, limit.place.span, cause, hint)
    # Without a row that slips the rule is not quoted, so that a sound policy's notes stay short.
    problem = problem if rows else replace(problem, excerpt=None)
    return SlipNote(limit.place.segments, rows.total(), Finding("unguarded-field", problem, "note"))


def _rows_in_words(rows: Counter[RowGroup]) -> str:
    """Counts the rows and names their kinds, with the most frequent first."""
    kinds = Counter[str]()
    for group, count in rows.items():
        kinds["null" if group.kind is None else write_string(clip(group.kind, _LONGEST_KIND))] += count
    names = some_listed(sorted(kinds, key=lambda name: (-kinds[name], name)), _MOST_KINDS, "or")
    return counted(rows.total(), "recorded row") + (f" of kind {names}" if rows else "")


def _carriers(groups: Collection[RowGroup]) -> Sequence[str | None]:
    """Returns the kinds that must have the field, under a rule that names no kind. None is any kind.

    A look-up has no amount, and that is no slip. So if only some recorded kinds have the field, it is those.
    """
    kinds = {group.kind for group in groups if group.limit is None and group.kind}
    carriers = {g.kind for g in groups if g.limit is None and g.kind and g.type is not _NULL}
    return sorted(carriers) if carriers and carriers != kinds else [None]


def _slips(
    limited: LimitedField,
    value: Json,
    any_kind: Sequence[str | None],
    groups: dict[RowGroup, int],
    first_passed: _FirstPassed,
) -> _Slips:
    """Returns how this value gets past. A rule that names no kind is taken to be for ``any_kind``."""
    found, by_kind = _Slips(), defaultdict[str | None, list[RuleLimit]](list)
    for limit in limited.limits:
        for kind in any_kind if limit.kinds is None else sorted(limit.kinds):
            by_kind[kind].append(limit)
    for group, count in groups.items():
        if group.limit is not None:
            limit = limited.limits[group.limit]
            kind = None if limit.kinds is None and None in any_kind else group.kind
            if kind in by_kind:
                found.kinds.add(kind)
                found.rows[group] = count
    for kind, limits in by_kind.items():
        if answer := first_passed(limits, kind, value):
            found.kinds.add(kind)
            found.passed.update([answer] if isinstance(answer, RuleLimit) else [])
    return found
