"""Workday arithmetic, against numpy's business-day functions."""

import random
from datetime import date, timedelta

import holidays
import numpy as np
import pytest

from workflows.rules.business_calendar import BusinessCalendar, Calendars
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.firing import fires
from workflows.rules.frequency import WEEKDAYS, Frequency

WIDE = [date(2019, 1, 1) + timedelta(days) for days in range(12 * 365)]
DECADE = [day for day in WIDE if 2020 <= day.year < 2030]


@pytest.fixture(params=range(6))
def drawn(request):
    """A random calendar, the same one for numpy, and the dice."""
    dice = random.Random(request.param)
    workweek = dice.sample(WEEKDAYS, dice.randint(2, 7))
    code = dice.choice(["US", "DE", "JP"])
    shutdown = dice.randrange(len(WIDE))
    dates = dice.sample(WIDE, 400) + WIDE[shutdown : shutdown + 45]
    closed = {*dates, *holidays.country_holidays(code, years=range(2018, 2032))}
    excepted = dice.sample(sorted(closed), 60)
    ours = CalendarDefinition(name="C", workweek=workweek, holidays=code, dates=dates, except_dates=excepted)
    theirs = np.busdaycalendar([day in workweek for day in WEEKDAYS], sorted(closed - set(excepted)))
    return BusinessCalendar(ours), theirs, dice


def fired(calendar, **rule):
    frequency = Frequency(**rule)
    return [day for day in DECADE if fires(frequency, day, calendar, Calendars())]


def in_decade(days):
    return sorted(set(days.tolist()).intersection(DECADE))


def test_workdays_are_told_added_and_counted_alike(drawn):
    ours, theirs, dice = drawn
    assert list(map(ours.is_workday, DECADE)) == np.is_busday(DECADE, busdaycal=theirs).tolist()
    for day in dice.sample(DECADE, 300):
        count, last = dice.choice([-1, 1]) * dice.randint(1, 120), dice.choice(DECADE)
        roll = "backward" if count > 0 else "forward"
        assert ours.add_workdays(day, count) == np.busday_offset(day, count, roll, busdaycal=theirs).item()
        first, last = sorted([day, last])
        assert ours.count_workdays(first, last) == np.busday_count(
            first, last + timedelta(1), busdaycal=theirs
        )


@pytest.mark.parametrize("period", ["week", "month", "quarter", "year"])
def test_the_nth_workday_is_the_same(drawn, period):
    ours, theirs, dice = drawn
    if period == "week":
        edges = np.array([day for day in WIDE if day.weekday() == 0], "datetime64[D]")
    else:
        months = {"month": 1, "quarter": 3, "year": 12}[period]
        edges = np.arange("2019-01", "2031-02", months, "datetime64[M]").astype("datetime64[D]")
    starts, ends = edges[:-1], edges[1:]
    nth = dice.randint(1, 3 if period == "week" else 12)
    for signed, origin, steps in [(nth, starts, nth - 1), (-nth, ends, -nth)]:
        days = np.busday_offset(origin, steps, "forward", busdaycal=theirs)
        assert fired(ours, workday=signed, of=period) == in_decade(days[(starts <= days) & (days < ends)])


@pytest.mark.parametrize("move", ["run", "skip", "before", "after"])
def test_moves_and_offsets_land_on_the_same_dates(drawn, move):
    ours, theirs, dice = drawn
    for offset in (0, dice.randint(1, 30), -dice.randint(1, 30)):
        nth = dice.randint(1, 31)
        days = np.array([day for day in WIDE if day.day == nth], "datetime64[D]")
        if move == "skip":
            days = days[np.is_busday(days, busdaycal=theirs)]
        elif move != "run":
            days = np.busday_offset(days, 0, "backward" if move == "before" else "forward", busdaycal=theirs)
        if offset:
            days = np.busday_offset(days, offset, "backward" if offset > 0 else "forward", busdaycal=theirs)
        assert fired(ours, day=nth, of="month", if_not_workday=move, offset=offset) == in_decade(days)
