import math

import pytest

from kernos_gitops.impact.amounts import shown_amounts
from kernos_gitops.report.plot import plots_of
from tests.report.impacts import changed_set
from tests.support.repos import limit_policy, payment


def plots(**change):
    _, (item,) = changed_set(**change)
    return plots_of(item, shown_amounts(item.flips, item.language, item.shown))


def plotted(**change):
    (only,) = plots(**change)
    return only


def test_amounts_lie_between_the_old_and_the_new_limit():
    plot = plotted(cases=[payment(n) for n in (5000, 7500, 7501, 9999)])
    assert [(x.age, x.amount, x.position) for x in plot.limits] == [
        ("old", "5,000", 0),
        ("new", "10,000", 100),
    ]
    assert [(round(bar.left), bar.count, bar.height) for bar in plot.bars] == [
        (0, 1, 50),
        (50, 2, 100),
        (98, 1, 50),
    ]


def test_a_wide_range_is_logarithmic():
    plot = plotted(old=limit_policy(10), new=limit_policy(100_000), cases=[payment(1100)])
    assert plot.logarithmic
    assert plot.bars[0].left == 50


@pytest.mark.parametrize("amounts", [[5], [-1.7e308, 1.7e308], [5e-324, 1.7e308]])
def test_extreme_amounts_stay_on_the_axis(amounts):
    rule = "deny when action.amount <= 5 or action.amount > 5"
    plot = plotted(old=rule, new="deny when false", cases=map(payment, amounts))
    assert sum(bar.count for bar in plot.bars) == len(amounts)
    assert all(math.isfinite(bar.left) and 0 <= bar.left < 100 for bar in plot.bars)


def test_amounts_that_no_deciding_rule_reads_are_not_plotted():
    assert plots(old='deny when action.kind == "payment.issue"', new="deny when false") == []


def test_each_currency_has_a_plot_of_its_own():
    cases = [payment(6000), payment(7000, currency="JPY"), payment(9000, currency="JPY")]
    assert [(plot.lowest, plot.highest) for plot in plots(cases=cases)] == [
        ("JPY 7,000", "JPY 9,000"),
        ("USD 6,000", "USD 6,000"),
    ]
