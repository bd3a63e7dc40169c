"""The holidays of a country, a region or a market. The library is slow to import, so it waits until needed."""

from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from workflows.rules.spelling import did_you_mean

if TYPE_CHECKING:
    from holidays import HolidayBase


@lru_cache(maxsize=512)
def holidays_in(code: str, year: int) -> dict[date, str]:
    """The full days of closure, with their names. A market's half days are working days."""
    return {day: name for day, name in _load(code, year).items() if day.year == year}


def read_holiday_code(typed: str) -> str:
    # Not always capitals: some regions go by name, as `DE-Augsburg` does.
    for code in (typed, typed.upper()):
        with suppress(NotImplementedError):
            _load(code, None)
            return code
    raise ValueError(
        f"'{typed}' is not a holiday code; expected a country (US), a region (DE-BY), "
        f"a market (NYSE, FED, ECB) or a date.{_suggestion(typed)}"
    )


def _load(code: str, year: int | None) -> "HolidayBase":
    from holidays import country_holidays, financial_holidays
    from holidays.registry import EntityLoader

    if code in EntityLoader.get_financial_codes():
        return financial_holidays(code, years=year, language="en_US")
    country, _, region = code.partition("-")
    if country not in EntityLoader.get_country_codes():
        raise NotImplementedError(code)
    return country_holidays(country, subdiv=region or None, years=year, language="en_US")


def _suggestion(code: str) -> str:
    from holidays.registry import COUNTRIES, EntityLoader

    country, _, region = code.upper().partition("-")
    countries = list(EntityLoader.get_country_codes())
    if region and country in countries:
        regions = [f"{country}-{each}" for each in _load(country, None).subdivisions]
        return did_you_mean(code, regions or [country]) or did_you_mean(country, [country])
    if by_name := COUNTRIES.get(code.lower().replace(" ", "_")):
        return f" Did you mean '{by_name[1]}'?"
    return did_you_mean(code, [*countries, *EntityLoader.get_financial_codes()])
