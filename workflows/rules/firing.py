"""Whether a frequency fires on a date.

The modifiers are undone from last to first, to find the few dates that could have led to the one asked about.
Nothing searches for a next occurrence, so a rule that has none costs no more than any other.
"""

from calendar import monthrange
from collections.abc import Iterable, Iterator
from datetime import date

from workflows.rules.business_calendar import BusinessCalendar, Calendars
from workflows.rules.frequency import WEEKDAYS, Frequency
from workflows.rules.rrule import read_rrule

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_LAST_ORDINAL = date.max.toordinal()


def fires(
    frequency: Frequency, on: date, calendar: BusinessCalendar, calendars: Calendars, *, by_hand: bool = False
) -> bool:
    """`calendar` says what a workday is; `calendars` holds those that a frequency may name."""
    if not (frequency.first_date or date.min) <= on <= (frequency.last_date or date.max):
        return False
    if frequency.on_request:
        return by_hand
    return any(
        _picks(frequency, day, calendar, calendars)
        for moved in _before_offset(on, frequency.offset, calendar)
        for day in _before_move(moved, frequency.if_not_workday, calendar)
    )


def _before_offset(day: date, offset: int, calendar: BusinessCalendar) -> Iterable[date]:
    if offset == 0:
        return [day]
    origin = calendar.add_workdays(day, -offset) if calendar.is_workday(day) else None
    # One workday after a Friday, a Saturday or a Sunday is the same Monday.
    return _with_days_off(origin, 1 if offset > 0 else -1, calendar) if origin else []


def _before_move(day: date, if_not_workday: str, calendar: BusinessCalendar) -> Iterable[date]:
    if if_not_workday == "run":
        return [day]
    if not calendar.is_workday(day):
        return []
    if if_not_workday == "skip":
        return [day]
    return _with_days_off(day, 1 if if_not_workday == "before" else -1, calendar)


def _with_days_off(workday: date, step: int, calendar: BusinessCalendar) -> Iterator[date]:
    """A workday, and the unbroken run of days off on one side of it."""
    yield workday
    for ordinal in range(workday.toordinal() + step, _LAST_ORDINAL + 1 if step > 0 else 0, step):
        if calendar.is_workday(day := date.fromordinal(ordinal)):
            return
        yield day


def _picks(frequency: Frequency, day: date, calendar: BusinessCalendar, calendars: Calendars) -> bool:
    if frequency.every == "day":
        return True
    if frequency.every == "workday":
        return calendar.is_workday(day)
    if frequency.every:
        return WEEKDAYS[day.weekday()] in frequency.every
    if frequency.rrule:
        return day in read_rrule(frequency.rrule, frequency.first_date)
    if frequency.calendar:
        return day in calendars.named(frequency.calendar).dates_in(day.year)
    nth = frequency.day or frequency.workday or 0
    first, last = _period_around(day, frequency.of or "")
    first, last = (first, day) if nth > 0 else (day, last)
    if frequency.day:
        return (last - first).days + 1 == abs(nth)
    return calendar.is_workday(day) and calendar.count_workdays(first, last) == abs(nth)


def _period_around(day: date, period: str) -> tuple[date, date]:
    if period == "week":
        monday = day.toordinal() - day.weekday()
        return date.fromordinal(monday), date.fromordinal(min(monday + 6, _LAST_ORDINAL))
    months = _MONTHS_IN[period]
    first = day.month - (day.month - 1) % months
    last = first + months - 1
    return date(day.year, first, 1), date(day.year, last, monthrange(day.year, last)[1])
