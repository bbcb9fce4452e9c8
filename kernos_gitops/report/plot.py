"""This module plots an item's flipped amounts against the old and new limits. Positions are percentages."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernos_gitops.core.money import Money, ShownAmount, Unit
from kernos_gitops.impact.model import Item
from kernos_gitops.languages.interface import Clause

BINS = 60
_MOST_LIMITS = 4
_MOST_PLOTS = 4
_LOGARITHMIC_FROM = 200
"""Past this ratio of the highest amount to the lowest, a linear axis would put most amounts in one bar."""
LimitAge: TypeAlias = Literal["old", "new", "unchanged"]


@dataclass(frozen=True)
class Bar:
    left: float
    height: float
    count: int


@dataclass(frozen=True)
class Limit:
    age: LimitAge
    amount: str
    position: float


@dataclass(frozen=True)
class Plot:
    """A plot is a histogram of the amounts in one currency."""

    bars: tuple[Bar, ...]
    limits: tuple[Limit, ...]
    lowest: str
    highest: str
    """These are the least and the greatest of the flipped amounts."""
    logarithmic: bool


def plots_of(item: Item, amounts: Iterable[ShownAmount]) -> list[Plot]:
    """Returns a plot for each of the most common currencies, since no two may share an axis."""
    by_unit: dict[Unit, list[Money]] = defaultdict(list)
    for each in amounts:
        if isinstance(each, Money) and math.isfinite(each.amount):
            by_unit[each.unit].append(each)
    common = [each.unit for each in item.totals.currencies if each.unit in by_unit][:_MOST_PLOTS]
    # Limits are in whole units, so they have no place among minor ones.
    return [_plot(by_unit[unit], {} if unit.minor else _limits(item)) for unit in common]


def _plot(amounts: Sequence[Money], ages: Mapping[float, LimitAge]) -> Plot:
    known = [float(each.amount) for each in amounts]
    lowest, highest = min(known), max(known)
    nearest = sorted(ages, key=lambda n: (ages[n] == "unchanged", max(lowest - n, n - highest), n))
    # An unchanged limit far from the amounts would only squeeze them into a corner.
    span = [lowest, highest, *(limit for limit in ages if ages[limit] != "unchanged")]
    near = [limit for limit in nearest if min(span) / 2 <= limit <= max(span) * 2 or limit in span]
    limits = sorted(near[:_MOST_LIMITS])
    start, end = min([lowest, *limits]), max([highest, *limits])
    logarithmic = start > 0 and end > start * _LOGARITHMIC_FROM
    position = _axis(start, end, logarithmic)
    bins = Counter(min(BINS - 1, int(position(amount) * BINS)) for amount in known)
    tallest = max(bins.values())
    return Plot(
        tuple(Bar(100 * index / BINS, 100 * n / tallest, n) for index, n in sorted(bins.items())),
        tuple(Limit(ages[limit], _number(limit), 100 * position(limit)) for limit in limits),
        str(amounts[known.index(lowest)]),
        str(amounts[known.index(highest)]),
        logarithmic,
    )


def _axis(start: float, end: float, logarithmic: bool) -> Callable[[float], float]:
    scale: Callable[[float], float] = math.log if logarithmic else lambda n: n / 2  # halves never overflow
    origin, length = scale(start), scale(end) - scale(start)
    return lambda amount: (scale(amount) - origin) / length if length else 0.5


def _limits(item: Item) -> dict[float, LimitAge]:
    def of(clauses: Iterable[Clause | None]) -> set[float]:
        return {limit for clause in clauses if clause for limit in clause.limits if math.isfinite(limit)}

    old, new = of(edit.before for edit in item.edits), of(edit.after for edit in item.edits)
    return {
        limit: "unchanged" if (limit in old) == (limit in new) else "old" if limit in old else "new"
        for limit in old | new | of(decision.clause for decision in item.cause or ())
    }


def _number(amount: float) -> str:
    return f"{amount:,.15g}"
