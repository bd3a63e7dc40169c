import random
from datetime import date, datetime, time, timedelta

import pytest
from dateutil.rrule import rrulestr

from tests.workflows.reading import definition_of, problems_of
from workflows.rules.business_calendar import Calendars
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.firing import fires
from workflows.rules.rrule import read_rrule

YEAR = [date(2027, 1, 1) + timedelta(days) for days in range(365)]
CALENDARS = Calendars(
    lambda: [
        CalendarDefinition(name="US", holidays="US"),
        CalendarDefinition(name="Bank", dates=[date(2027, 3, 6), date(2027, 9, 1)]),
        CalendarDefinition(name="Shut", dates=YEAR),
    ]
)


def workflow(rule):
    return f"{{name: W, frequencies: {{{rule}}}, jobs: {{name: A, noop: true}}}}"


def fired(rule, calendar="US"):
    [frequency] = definition_of(workflow(rule)).frequencies
    return " ".join(
        f"{day:%m-%d}" for day in YEAR if fires(frequency, day, CALENDARS.named(calendar), CALENDARS)
    )


@pytest.mark.parametrize(
    ("rule", "dates"),
    [
        ("every: day, until: 2027-01-03", "01-01 01-02 01-03"),
        ("every: workday, until: 2027-01-05", "01-04 01-05"),
        ("every: [mon, thu], from: 2027-12-23", "12-23 12-27 12-30"),
        ("day: 31, of: month, until: 2027-06-30", "01-31 03-31 05-31"),
        ("day: -1, of: quarter", "03-31 06-30 09-30 12-31"),
        ("day: 60, of: year", "03-01"),
        ("workday: 1, of: week, until: 2027-01-20", "01-04 01-11 01-19"),
        ("workday: -1, of: year", "12-30"),
        ("rrule: FREQ=MONTHLY;BYDAY=2TU, until: 2027-03-01", "01-12 02-09"),
        ("rrule: FREQ=WEEKLY;INTERVAL=2;COUNT=3, from: 2026-12-23", "01-06 01-20"),
        ("rrule: FREQ=DAILY;UNTIL=20270102T000000Z", "01-01 01-02"),
        ("rrule: 'FREQ=MONTHLY;BYDAY=MO,2TU', until: 2027-01-15", "01-04 01-11 01-12"),
        ("rrule: FREQ=WEEKLY, until: 2027-01-15", "01-04 01-11"),
        ("rrule: FREQ=YEARLY", "01-01"),
        ("calendar: Bank", "03-06 09-01"),
        ("calendar: Bank, ifNotWorkday: skip", "09-01"),
        ("onRequest: true", ""),
        ("day: 1, of: year, ifNotWorkday: before", "12-30"),
        ("day: 1, of: year, ifNotWorkday: after", "01-04"),
        ("day: 1, of: year, offset: 1", "01-04"),
        ("day: 1, of: year, ifNotWorkday: after, offset: 1, from: 2027-01-05", "01-05"),
    ],
)
def test_a_frequency_fires_on_its_dates(rule, dates):
    assert fired(rule) == dates


@pytest.mark.parametrize(
    ("rule", "calendar"),
    [
        ("rrule: FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "US"),
        ("rrule: FREQ=WEEKLY;BYDAY=MO;BYSETPOS=2", "US"),
        ("workday: 25, of: month", "US"),
        ("every: day, ifNotWorkday: after, offset: 2", "Shut"),
    ],
)
def test_a_rule_that_cannot_fire_looks_no_further_than_the_years_nearby(rule, calendar, monkeypatch):
    import dateutil.rrule

    rebuild, years = dateutil.rrule._iterinfo.rebuild, set()
    monkeypatch.setattr(
        dateutil.rrule._iterinfo,
        "rebuild",
        lambda info, year, month: (years.add(year), rebuild(info, year, month)),
    )
    assert fired(rule, calendar) == ""
    assert years <= {2026, 2027, 2028}


def test_rrules_agree_with_dateutil_iterating_from_the_start():
    dice = random.Random(1)
    shapes = [
        "DAILY", "DAILY;BYDAY=MO,FR;BYMONTH=1,6", "WEEKLY", "WEEKLY;BYDAY=SU,TU;WKST=SU",
        "WEEKLY;BYDAY=MO,WE,SA;BYSETPOS=-1", "MONTHLY", "MONTHLY;BYDAY=-1FR,2TU", "MONTHLY;BYMONTHDAY=-1,15",
        "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-2", "YEARLY", "YEARLY;BYMONTH=3,9", "YEARLY;BYDAY=20MO",
        "YEARLY;BYWEEKNO=1,-1;BYDAY=MO,SU", "YEARLY;BYYEARDAY=-1,100",
    ]  # fmt: skip
    for shape in shapes * 4:
        start = date(2024, 1, 1) + timedelta(dice.randrange(700))
        text = f"FREQ={shape};INTERVAL={dice.randint(1, 3)}" + dice.choice(["", ";COUNT=9"])
        days = [start + timedelta(count) for count in range(-10, 1500)]
        first, end = (datetime.combine(day, time()) for day in (start, days[-1]))
        expected = [moment.date() for moment in rrulestr(text, dtstart=first).between(first, end, inc=True)]
        rule = read_rrule(text, start)
        assert [day for day in reversed(days) if day in rule] == expected[::-1], (text, start)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("every: wrokday", "not 'wrokday'. Did you mean 'workday'?"),
        ("every: [mon, thursday]", "not 'thursday'. Did you mean 'thu'?"),
        ("every: monthly", "Did you mean `workday: 1, of: month`?"),
        ("evry: day", "unknown key 'evry'. Did you mean 'every'?"),
        ("day: 1, of: mnth", "not 'mnth'. Did you mean 'month'?"),
        ("every: day, ifNotWorkday: befor", "not 'befor'. Did you mean 'before'?"),
        ("rrule: FREQ=MONTLY", "Did you mean 'MONTHLY'?"),
        ("rrule: FREQ=DAILY;BYDAYS=MO", "unknown part 'BYDAYS'. Did you mean 'BYDAY'?"),
        ("rrule: FREQ=MONTHLY;BYDAY=9MO", "counts to 5 at most"),
        ("rrule: FREQ=MONTHLY;BYMONTHDAY=32", "BYMONTHDAY is 1 to 31"),
    ],
)
def test_a_wrong_word_is_named_with_the_nearest_right_one(rule, words):
    assert words in problems_of(workflow(rule))[0]
