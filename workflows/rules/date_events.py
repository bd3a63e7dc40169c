"""The days that the events of an iCalendar file cover."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from icalendar import Calendar

from workflows.rules.date_table import Found
from workflows.rules.errors import Invalid
from workflows.rules.rrule import read_rrule

YEARS_AHEAD = 10
MAX_EVENTS = 10_000
MAX_RECURRING = 200
MAX_EVENT_DAYS = 366


def read_events(text: str, today: date) -> Found:
    if text.upper().count("BEGIN:VEVENT") > MAX_EVENTS or text.count("\n") > 30 * MAX_EVENTS:
        raise Invalid(f"An iCalendar file is limited to {MAX_EVENTS:,} events of ordinary length.")
    try:
        events = [event for part in Calendar.from_ical(text, multiple=True) for event in part.walk("VEVENT")]
    except ValueError as error:
        raise Invalid(f"The file cannot be read as iCalendar: {str(error)[:200]}.") from None
    recurring = sum("RRULE" in event for event in events)
    if recurring > MAX_RECURRING:
        raise Invalid(f"An iCalendar file is limited to {MAX_RECURRING} recurring events.")
    years = date(today.year - 1, 1, 1), date(today.year + YEARS_AHEAD, 12, 31)
    replaced = {(event.get("UID"), day) for event in events for day in _listed(event, "RECURRENCE-ID")}
    dates = {day for event in events for day in _checked_days(event, years, replaced)}
    if not dates:
        raise Invalid("The file has no events, or is cut short.")
    note = f"Recurring events were worked out from {years[0].year} to {years[1].year}."
    return Found(dates, [note] if recurring else [])


def _checked_days(event: Any, years: tuple[date, date], replaced: set[tuple[Any, date]]) -> set[date]:
    if str(event.get("STATUS", "")).upper() == "CANCELLED":
        return set()
    try:
        length = _length(event)
        starts = set(_starts(event, *years)).difference(_listed(event, "EXDATE"))
        if "RECURRENCE-ID" not in event:
            starts = {day for day in starts if (event.get("UID"), day) not in replaced}
        return {start + timedelta(days) for start in starts for days in range(length)}
    except (ValueError, OverflowError) as error:
        name = event.get("SUMMARY") or event.get("UID", "")
        raise Invalid(f"The event '{name}' cannot be read: {error}.") from None


def _length(event: Any) -> int:
    """In days. An event's end is the first moment after it."""
    start, end = event.start, event.end
    last = _day(end - (timedelta(seconds=1) if isinstance(end, datetime) else timedelta(days=1)))
    days = max((last - _day(start)).days + 1, 1)
    if isinstance(start, datetime) and start.tzname() == "UTC" and days > 1 and (start.hour or start.minute):
        raise ValueError(
            "it runs past midnight in UTC, so its local date is unclear; make it an all-day event"
        )
    if days > MAX_EVENT_DAYS:
        raise ValueError(f"it lasts more than the limit of {MAX_EVENT_DAYS} days")
    return days


def _starts(event: Any, first: date, last: date) -> Iterator[date]:
    start = _day(event.start)
    yield start
    yield from _listed(event, "RDATE")
    for recurrence in _each(event, "RRULE"):
        rule = read_rrule(recurrence.to_ical().decode(), start)
        days = map(date.fromordinal, range(max(start, first).toordinal(), last.toordinal() + 1))
        yield from (day for day in days if day in rule)


def _listed(event: Any, name: str) -> list[date]:
    values = [value.dt for line in _each(event, name) for value in getattr(line, "dts", [line])]
    return [_day(value[0] if isinstance(value, tuple) else value) for value in values]


def _each(event: Any, name: str) -> list[Any]:
    lines = event.get(name, [])
    return lines if isinstance(lines, list) else [lines]


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
