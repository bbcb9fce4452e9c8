"""Reads the ends of a period as people type them, and refuses what could mean two things."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.text import clip

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_WITH_TIME = re.compile(
    r"""(?P<day>.+?)(?:,?\ (?:at\ )?|(?<=\d)t)(?P<hour>\d\d?)
    (?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|(?=\ ?[ap]m))
    \ ?(?P<half>[ap]m)?\ ?(?P<zone>\S*)""",
    re.VERBOSE | re.ASCII,
)
_YEAR_AFTER_TIME = re.compile(r"^([a-z]+ \d\d?) (\d\d?:[\d:]+)( \S+)? (\d{4})\b", re.ASCII)
"""Git and `date` print a moment so."""
_WITH_ZONE = re.compile(r"(?P<day>.*\d)(?P<zone> ?z| (?:utc|gmt)\S*| ?\+\S+| -\d\d:?\d\d)", re.ASCII)
_ZONE = re.compile(r"z|(?:utc|gmt)?(?:(?P<sign>[-+])(?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)?")
_YEAR, _DAY, _NAME = r"(?P<year>\d{4})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]{3,})"
_GAP = r"[-/., ]+"
_FORMS = (
    rf"{_YEAR}(?:{_GAP}(?:(?P<month>\d\d?)|{_NAME})(?:{_GAP}{_DAY})?)?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?:{_DAY}[-/., ]*(?:of )?)?{_NAME}[-/., ]*{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"(?P<month>\d\d?)[-/.]{_YEAR}",
    rf"(?P<one>\d\d?){_GAP}(?P<other>\d\d?){_GAP}{_YEAR}",
    rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
)
_EXAMPLES = (
    "write a day as 2026-10-01, a month as 2026-10, a quarter as 2026-Q4, or a time as 2026-10-01T09:30Z"
)
_LONGEST = 80


@dataclass(frozen=True)
class Period:
    """Both ends belong to the period. Without one, it is open on that side."""

    since: datetime | None = None
    until: datetime | None = None

    def __contains__(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment <= self.until)


def period_of(since: str | None, until: str | None, now: datetime) -> Period:
    """Returns the time from the first moment that ``since`` names to the last that ``until`` names."""
    first = None if since is None else _span("--since", since, now)[0]
    last = None if until is None else _span("--until", until, now)[1]
    if first and last and first > last:
        cause = f"--since `{since}` is after --until `{until}`"
        raise InputError.at(None, cause, hint="give the earlier date to --since")
    return Period(first, last)


class _NoDate(Exception):
    def __init__(self, cause: str, hint: str = _EXAMPLES) -> None:
        super().__init__(cause)
        self.hint = hint


def _span(option: str, typed: str, now: datetime) -> tuple[datetime, datetime]:
    """Returns the first and the last moment of what was typed, such as a quarter or a minute, in UTC."""
    text = _WEEKDAY.sub("", " ".join(typed.lower().split()))
    try:
        if len(text) > _LONGEST:
            raise _NoDate("is not a date")
        if text == "now":
            return now, now
        text = _YEAR_AFTER_TIME.sub(r"\1 \4 \2\3", text)
        if timed := _WITH_TIME.fullmatch(text):
            return _time_of_day(timed, now.date())
        zoned = _WITH_ZONE.fullmatch(text)
        first, last = _days(zoned["day"] if zoned else text, now.date())
        zone = _zone(zoned["zone"].strip()) if zoned else UTC
        start, end = datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)
        return start.astimezone(UTC), end.astimezone(UTC)
    except _NoDate as error:
        cause, hint = str(error), error.hint
    except (ValueError, OverflowError) as error:
        cause, hint = f"does not exist: {error}", _EXAMPLES
    raise InputError.at(None, f"{option} `{clip(typed, _LONGEST)}` {cause}", hint=hint)


def _days(text: str, today: date) -> tuple[date, date]:
    if text in ("today", "yesterday"):
        day = today - timedelta(days=text == "yesterday")
        return day, day
    found = next(filter(None, (re.fullmatch(form, text, re.ASCII) for form in _FORMS)), None)
    if found is None:
        lacks_year = re.search(r"\d\W+\w|\w\W+\d", text) and not re.search(r"\d{4}|ago", text)
        raise _NoDate("has no year of four digits" if lacks_year else "is not a date")
    parts = {key: value for key, value in found.groupdict().items() if value}
    numbers = {key: int(value) for key, value in parts.items() if key != "name"}
    year = numbers["year"]
    if "name" in parts:
        numbers["month"] = _month_named(parts["name"])
    if "one" in numbers:
        numbers["month"], numbers["day"] = _month_and_day(numbers["one"], numbers["other"], year)
    if "day" in numbers:
        day = date(year, numbers["month"], numbers["day"])
        return day, day
    first, last = numbers.get("month", 1), numbers.get("month", 12)
    if quarter := numbers.get("quarter"):
        first, last = 3 * quarter - 2, 3 * quarter
    return date(year, first, 1), date(year, last, monthrange(year, last)[1])


def _month_named(name: str) -> int:
    for number, month in enumerate(_MONTHS, 1):
        if month.lower().startswith(name):
            return number
    raise _NoDate(f"is not a date: `{name}` is no month's name in English")


def _month_and_day(one: int, other: int, year: int) -> tuple[int, int]:
    month, day = sorted((one, other))
    if 0 < month < day <= len(_MONTHS):
        cause = f"could mean {one} {_MONTHS[other - 1]} or {other} {_MONTHS[one - 1]}"
        raise _NoDate(cause, f"write {year}-{other:02}-{one:02} or {year}-{one:02}-{other:02}")
    return month, day


def _time_of_day(found: re.Match[str], today: date) -> tuple[datetime, datetime]:
    day, last_day = _days(found["day"], today)
    if day != last_day:
        raise _NoDate("has a time, but no day")
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"an hour with {found['half']} must be in 1..12")
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0), microsecond)
    first = datetime.combine(day, clock, _zone(found["zone"])).astimezone(UTC)
    # An hour alone, such as 9am, means its first minute.
    return first, first.replace(second=first.second if found["second"] else 59, microsecond=999_999)


def _zone(text: str) -> timezone:
    found = _ZONE.fullmatch(text)
    if found is None:
        raise _NoDate("has a time zone that is not an offset", "give one such as +02:00, or none for UTC")
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)
