import re
from datetime import date

import pytest

from deployments.rules.environment_definition import EnvironmentDefinition
from workflows.rules.business_calendar import BusinessCalendar
from workflows.rules.calendar_definition import CalendarDefinition


@pytest.mark.parametrize(
    ("code", "day", "is_workday"),
    [
        ("US", "2027-12-24", False),
        ("FED", "2027-12-24", True),  # Christmas is on the Saturday.
        ("FED", "2027-07-05", False),  # The Fourth is on the Sunday.
        ("NYSE", "2027-03-26", False),
        ("NYSE", "2027-11-26", True),  # A half day.
        ("ECB", "2027-03-29", False),
        ("DE-BY", "2027-01-06", False),
        ("DE", "2027-01-06", True),
        ("de-by", "2027-01-06", False),
        (["US", "ECB", "2027-02-02"], "2027-07-05", False),
        (["US", "ECB", "2027-02-02"], "2027-03-29", False),
        (["US", "ECB", "2027-02-02"], "2027-02-02", False),
    ],
)
def test_each_code_keeps_its_own_holidays(code, day, is_workday):
    calendar = BusinessCalendar(CalendarDefinition(name="C", holidays=code))
    assert calendar.is_workday(date.fromisoformat(day)) is is_workday


@pytest.mark.parametrize(("typed", "meant"), [("NYCE", "NYSE"), ("DE-BYY", "DE-BY"), ("Germany", "DE")])
def test_a_wrong_holiday_code_suggests_the_nearest(typed, meant):
    with pytest.raises(ValueError, match=f"'{typed}' is not a holiday code.*Did you mean '{meant}'"):
        CalendarDefinition(name="C", holidays=typed)


@pytest.mark.parametrize("typed", ["America/New_Yrok", "New York", "US/New_York"])
def test_a_wrong_time_zone_suggests_the_nearest(typed):
    with pytest.raises(ValueError, match=f"'{typed}' is not a time zone.*Did you mean 'America/New_York'"):
        EnvironmentDefinition(name="E", time_zone=typed)


@pytest.fixture
def bank(night):
    night.apply("{kind: Calendar, name: Bank, holidays: FED, dates: 2027-12-23, except: 2027-10-11}")


def test_show_marks_and_names_the_holidays(bank, cli):
    shown = cli("calendars", "show", "bank", "--year", 2027).stdout
    assert re.search(r"22  23\* 24  25\* 26", shown)
    assert "* Thu 2027-11-25  Thanksgiving Day" in shown


def test_show_gives_the_dates_as_json(bank, cli):
    dates = cli("calendars", "show", "Bank", "--year", 2027, "--json").json
    assert dates[-3:] == ["2027-11-25", "2027-12-23", "2027-12-25"]
    assert "2027-10-11" not in dates


def test_calendars_are_listed_and_a_wrong_name_is_refused(bank, cli):
    assert [each["name"] for each in cli("calendars", "list", "--json").json] == ["Bank"]
    assert "FED" in cli("calendars", "list").stdout
    assert "Did you mean 'Bank'?" in cli("calendars", "show", "Bnk").stderr
