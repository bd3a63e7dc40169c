"""RFC 5545 recurrence rules, worked out a year at a time.

Left to itself, dateutil searches to the year 9999 for a rule that never fires. So it is asked only which dates
of one year match the BY parts; INTERVAL, BYSETPOS, COUNT and UNTIL are applied here.
"""

import re
from datetime import MAXYEAR, MINYEAR, date, datetime, time
from functools import lru_cache
from itertools import groupby
from typing import Any

from dateutil.rrule import YEARLY, rrule, weekday

from workflows.rules.spelling import did_you_mean
from workflows.rules.values import MAX_INTEGER

_FREQUENCIES = ("DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_LARGEST = {"BYMONTH": 12, "BYMONTHDAY": 31, "BYYEARDAY": 366, "BYWEEKNO": 53, "BYSETPOS": 366}
_PARTS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", *_LARGEST)
_NTH_DAY = re.compile(rf"([+-]?[1-9][0-9]?)?({'|'.join(_DAYS)})")
# A rule with no start takes what it leaves unsaid from here: a Monday, the 1st, January.
_DEFAULT_START = date(MINYEAR, 1, 1)


@lru_cache(maxsize=1024)
def read_rrule(text: str, start: date | None) -> "Rrule":
    """Raises `ValueError`, with a message for the rule's author."""
    pairs = [part.partition("=")[::2] for part in text.strip().upper().removeprefix("RRULE:").split(";")]
    parts = dict(pairs)
    if parts.get("FREQ") not in _FREQUENCIES or parts.keys() & {"BYHOUR", "BYMINUTE", "BYSECOND"}:
        typed = parts.get("FREQ", "")
        hint = "" if typed in _FREQUENCIES else did_you_mean(typed, _FREQUENCIES)
        raise ValueError(
            f"an rrule picks dates: FREQ is DAILY, WEEKLY, MONTHLY or YEARLY, with no times.{hint}"
        )
    if parts.keys() & {"INTERVAL", "COUNT"} and not start:
        raise ValueError("an rrule with INTERVAL or COUNT needs 'from', the date it counts from")
    try:
        if len(parts) < len(pairs):
            raise ValueError("a part is given twice")
        for key in parts:
            if key not in _PARTS:
                raise ValueError(f"unknown part '{key}'.{did_you_mean(key, _PARTS)}")
        return Rrule(parts, start or _DEFAULT_START)
    except ValueError as error:
        raise ValueError(f"not a valid rrule: {error}") from None


class Rrule:
    def __init__(self, parts: dict[str, str], start: date) -> None:
        self._frequency = parts["FREQ"]
        self._start = start
        self._until = _until(parts["UNTIL"]) if "UNTIL" in parts else date.max
        self._interval = _number("INTERVAL", parts.get("INTERVAL", "1"))
        self._count = _number("COUNT", parts["COUNT"]) if "COUNT" in parts else None
        self._week_start = _weekday("WKST", parts.get("WKST", "MO"), 0).weekday
        self._by = {
            key.lower(): {_number(key, each) for each in parts[key].split(",")}
            for key in _LARGEST
            if key in parts
        }
        self._positions = self._by.pop("bysetpos", None)
        if self._frequency == "MONTHLY":
            self._by.setdefault("bymonth", set(range(1, 13)))
        most = 0 if self._frequency in ("DAILY", "WEEKLY") else 5 if "bymonth" in self._by else 53
        self._days = (
            {_weekday("BYDAY", each, most) for each in parts["BYDAY"].split(",")}
            if "BYDAY" in parts
            else set()
        )
        if not self._days and self._by.keys() <= {"bymonth"}:
            self._take_days_from(start)
        self._years: dict[int, frozenset[date]] = {}
        self._counts_before = {start.year: 0}

    def __contains__(self, day: date) -> bool:
        if not self._start <= day <= self._until or day not in self._dates_in(day.year):
            return False
        return self._count is None or self._count_through(day) <= self._count

    def _take_days_from(self, start: date) -> None:
        if self._frequency == "DAILY":
            self._days = {weekday(index) for index in range(7)}
        elif self._frequency == "WEEKLY":
            self._days = {weekday(start.weekday())}
        else:
            self._by = {"bymonth": {start.month}, "bymonthday": {start.day}} | self._by

    def _count_through(self, day: date) -> int:
        before = self._counts_before
        for year in range(max(before), day.year):
            before[year + 1] = before[year] + len(self._dates_in(year))
        return before[day.year] + sum(each <= day for each in self._dates_in(day.year))

    def _dates_in(self, year: int) -> frozenset[date]:
        if year not in self._years:
            # A week can straddle the new year, and BYSETPOS counts in the whole of it.
            reach = int(self._frequency == "WEEKLY" and bool(self._positions))
            years = range(max(year - reach, MINYEAR), min(year + reach, MAXYEAR) + 1)
            matching = sorted(day for each in years for day in self._matching(each))
            self._years[year] = frozenset(
                day
                for period, days in groupby(matching, self._period)
                if (period - self._period(self._start)) % self._interval == 0
                for day in self._at_positions(list(days))
                if day.year == year and day >= self._start
            )
        return self._years[year]

    def _matching(self, year: int) -> set[date]:
        new_year = datetime.combine(date(year, 1, 1), time())
        by: dict[str, Any] = self._by
        # Given MO and 2TU together dateutil wants both at once, where the RFC means either.
        groups = [[day for day in self._days if bool(day.n) is numbered] for numbered in (False, True)]
        return {
            moment.date()
            for days in [group for group in groups if group] or [[]]
            # The interval puts the second year out of range, which ends the search.
            for moment in rrule(YEARLY, new_year, MAXYEAR, self._week_start, byweekday=days or None, **by)
        }

    def _period(self, day: date) -> int:
        match self._frequency:
            case "DAILY":
                return day.toordinal()
            case "WEEKLY":
                return (day.toordinal() - 1 - self._week_start) // 7
            case "MONTHLY":
                return day.year * 12 + day.month
        return day.year

    def _at_positions(self, days: list[date]) -> list[date]:
        if not self._positions:
            return days
        return [days[nth - 1 if nth > 0 else nth] for nth in self._positions if abs(nth) <= len(days)]


def _number(key: str, text: str) -> int:
    largest = _LARGEST.get(key, MAX_INTEGER)
    signed = key in _LARGEST and key != "BYMONTH"
    if (
        not re.fullmatch(r"[+-]?[0-9]{1,10}", text)
        or not 1 <= (abs(int(text)) if signed else int(text)) <= largest
    ):
        raise ValueError(f"{key} is 1 to {largest}{f' or -1 to -{largest}' if signed else ''}, not '{text}'")
    return int(text)


def _weekday(key: str, text: str, most: int) -> weekday:
    found = _NTH_DAY.fullmatch(text)
    if not found:
        raise ValueError(f"{key} takes {', '.join(_DAYS)}, not '{text}'.{did_you_mean(text, _DAYS)}")
    nth = int(found[1] or 0)
    if abs(nth) > most:
        raise ValueError(
            f"in '{text}', {key} " + (f"counts to {most} at most" if most else "takes no number here")
        )
    return weekday(_DAYS.index(found[2]), nth or None)


def _until(text: str) -> date:
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        raise ValueError(f"UNTIL is a date such as 20271231, not '{text}'") from None
