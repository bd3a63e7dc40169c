"""A calendar as a file states it."""

from typing import Any

from pydantic import Field, TypeAdapter, field_validator

from workflows.rules.document import Document
from workflows.rules.holiday_codes import check_holiday_code
from workflows.rules.values import Date, Name, Several, Weekday

_DATES: TypeAdapter[Any] = TypeAdapter(Several[Date])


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
        check_holiday_code(typed)
        return typed
