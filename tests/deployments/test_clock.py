from datetime import date, datetime, timedelta

import pytest

from deployments.rules.clock import day_start, instant_of, schedule_date_at
from workflows.rules.values import parse_time_of_day

NEW_YORK = "America/New_York"
SIX = timedelta(hours=6)


@pytest.mark.parametrize(
    ("day", "time", "day_starts_at", "instant"),
    [
        ("2027-01-15", "22:30", "00:00", "2027-01-16T03:30Z"),
        ("2027-01-15", "26:00", "00:00", "2027-01-16T07:00Z"),
        ("2027-01-15", "26:00", "06:00", "2027-01-16T07:00Z"),
        ("2027-01-15", "02:00", "06:00", "2027-01-16T07:00Z"),
        ("2027-01-15", "06:00", "06:00", "2027-01-15T11:00Z"),
        pytest.param("2027-03-14", "02:30", "00:00", "2027-03-14T07:00Z", id="skipped: just after the gap"),
        pytest.param("2027-03-14", "02:00", "00:00", "2027-03-14T07:00Z", id="first minute of the gap"),
        pytest.param("2027-11-07", "01:30", "00:00", "2027-11-07T05:30Z", id="twice: the first"),
        pytest.param("2027-03-13", "28:00", "00:00", "2027-03-14T08:00Z", id="clock time, not elapsed time"),
    ],
)
def test_a_time_of_day_is_an_instant(day, time, day_starts_at, instant):
    found = instant_of(
        date.fromisoformat(day), parse_time_of_day(time), NEW_YORK, parse_time_of_day(day_starts_at)
    )

    assert (found, found.utcoffset()) == (datetime.fromisoformat(instant), timedelta(0))


@pytest.mark.parametrize("day", [date(2027, 1, 15), date(2027, 3, 14), date(2027, 11, 7)])
def test_it_is_yesterday_until_the_day_starts(day):
    start = day_start(day, NEW_YORK, SIX)

    assert schedule_date_at(start, NEW_YORK, SIX) == day
    assert schedule_date_at(start - timedelta(seconds=1), NEW_YORK, SIX) == day - timedelta(days=1)
