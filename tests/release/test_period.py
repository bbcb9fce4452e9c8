"""The ends of a period, as people type them."""

from datetime import UTC, datetime, timedelta

import pytest

from kernos_gitops.core.errors import InputError
from kernos_gitops.release.period import period_of

NOW = datetime(2026, 10, 2, 8, 15, tzinfo=UTC)
FIRST_OF_OCTOBER = (
    *("2026-10-01", "2026/10/01", "2026.10.1", "20261001", " 2026-10-1 ", "2026-Oct-01", "yesterday"),
    *("1 Oct 2026", "01-OCT-2026", "1st of October, 2026", "1. Oct. 2026", "01Oct2026"),
    *("October 1, 2026", "Oct. 1st 2026", "Thursday, October 1, 2026"),
    *("2026-10-01 UTC", "2026-10-01Z", "1 Oct 2026 GMT"),
)
SPANS = {
    **dict.fromkeys(FIRST_OF_OCTOBER, ("2026-10-01", "2026-10-02")),
    **dict.fromkeys(("31.12.2026", "12/31/2026", "31-12-2026"), ("2026-12-31", "2027-01-01")),
    **dict.fromkeys(("2026-10", "2026/10", "10/2026", "Oct 2026"), ("2026-10-01", "2026-11-01")),
    **dict.fromkeys(("2026-Q4", "2026q4", "Q4 2026"), ("2026-10-01", "2027-01-01")),
    **dict.fromkeys(
        (
            *("2026-10-01 14:30", "2026-10-01T14:30Z", "2026-10-01 14:30 UTC", "2026-10-01T16:30+02:00"),
            *("2026-10-01 09:00 -0530", "Oct 1, 2026 at 2:30 PM", "2 Oct 2026 00:30 GMT+10"),
        ),
        ("2026-10-01T14:30", "2026-10-01T14:31"),
    ),
    "Thu, 01 Oct 2026 14:30:05 +0000": ("2026-10-01T14:30:05", "2026-10-01T14:30:06"),
    "2026-10-01T14:30:05.000Z": ("2026-10-01T14:30:05", "2026-10-01T14:30:06"),
    "2026-10-01 12:00 am": ("2026-10-01T00:00", "2026-10-01T00:01"),
    **dict.fromkeys(
        ("Thu Dec 31 18:02:28 2026 +0000", "Thu Dec 31 13:02:28 2026 -0500", "Thu Dec 31 18:02:28 UTC 2026"),
        ("2026-12-31T18:02:28", "2026-12-31T18:02:29"),
    ),
    **dict.fromkeys(("1 Oct 2026 9am", "2026-10-01 11 AM +02:00"), ("2026-10-01T09:00", "2026-10-01T09:01")),
    "2026-10-01 +02:00": ("2026-09-30T22:00", "2026-10-01T22:00"),
    "2026-10-01 -05:00": ("2026-10-01T05:00", "2026-10-02T05:00"),
    "now": ("2026-10-02T08:15", "2026-10-02T08:15:00.000001"),
    "03/03/2026": ("2026-03-03", "2026-03-04"),
    "Sept 2026": ("2026-09-01", "2026-10-01"),
    "2028-02": ("2028-02-01", "2028-03-01"),
    "2026": ("2026-01-01", "2027-01-01"),
    "today": ("2026-10-02", "2026-10-03"),
}


@pytest.mark.parametrize("typed", SPANS)
def test_both_ends_count_in_full_and_nothing_beyond_them(typed):
    start, end = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in SPANS[typed])
    period, tick = period_of(typed, typed, NOW), timedelta(microseconds=1)
    assert [each in period for each in (start - tick, start, end - tick, end)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("01/02/2026", "could mean 1 February or 2 January\n  hint: write 2026-02-01 or 2026-01-02"),
        ("1.2.2026 10:00", "could mean"),
        ("01/02/26", "no year of four digits"),
        ("1 Oct", "no year of four digits"),
        ("2026-02-30", "does not exist"),
        ("2026-13", "does not exist"),
        ("2026-10-00", "does not exist"),
        ("13/13/2026", "does not exist"),
        ("2026-10-01 24:00", "does not exist"),
        ("2026-10-01 13:00 pm", "does not exist"),
        ("0001-01-01 00:00+05:00", "does not exist"),
        ("2026-10-01 09:00 CST", "not an offset"),
        ("2026-10-01 09:00+99:00", "not an offset"),
        ("Thu Dec 31 18:02:28 CST 2026", "not an offset"),
        ("1 Oct 2026 9", "is not a date"),
        ("2026-10 09:00", "no day"),
        ("1 Okt 2026", "`okt` is no month's name"),
        ("3 months ago", "is not a date"),
        ("", "is not a date"),
        ("9" * 5000, "is not a date"),
    ],
    ids=lambda text: text[:24],
)
def test_what_is_unclear_is_refused_with_its_cause(typed, cause):
    with pytest.raises(InputError, match=r"^--until `") as refused:
        period_of(None, typed, NOW)
    assert cause in str(refused.value)


def test_a_period_cannot_end_before_it_starts():
    with pytest.raises(InputError, match="--since `2026-11` is after --until `2026-10-31`"):
        period_of("2026-11", "2026-10-31", NOW)
    assert datetime(2026, 10, 31, 23, tzinfo=UTC) in period_of("2026-10-31 22:00", "2026-10", NOW)
    assert datetime.max.replace(tzinfo=UTC) in period_of(None, "9999", NOW)
