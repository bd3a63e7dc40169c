"""A calendar as a file states it."""

from typing import Any

from pydantic import Field, TypeAdapter, field_validator

from workflows.rules.document import Document
from workflows.rules.values import Date, Name, Several, Weekday

_DATES: TypeAdapter[Any] = TypeAdapter(Several[Date])
# The Federal Reserve keeps the federal holidays, but by its own weekend rule.
_OWN_MARKETS = {"FED"}


class CalendarDefinition(Document):
    name: Name
    workweek: Several[Weekday] = ("mon", "tue", "wed", "thu", "fri")
    holidays: str | tuple[Date, ...] = ()
    dates: Several[Date] = ()
    except_dates: Several[Date] = Field(default=(), alias="except")

    @field_validator("workweek")
    @classmethod
    def _has_a_workday(cls, days: tuple[Weekday, ...]) -> tuple[Weekday, ...]:
        if not days:
            raise ValueError("needs at least one day")
        return days

    @field_validator("holidays", mode="before")
    @classmethod
    def _read_holidays(cls, typed: Any) -> Any:
        if not isinstance(typed, str) or typed[:1].isdigit():
            return _DATES.validate_python(typed)
        if not _is_holiday_code(typed):
            raise ValueError("expected a country (US), a region (DE-BY), a market (NYSE, FED, ECB) or dates")
        return typed


def _is_holiday_code(code: str) -> bool:
    import holidays  # Slow to import, and most commands never meet a calendar.

    if code in _OWN_MARKETS or code in holidays.list_supported_financial():
        return True
    country, _, region = code.partition("-")
    if not (country.isupper() and len(country) <= 3):
        return False
    try:
        holidays.country_holidays(country, subdiv=region or None)
    except (NotImplementedError, TypeError):
        return False
    return True
