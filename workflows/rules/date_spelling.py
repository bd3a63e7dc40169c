"""A date as people write it."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Literal

from dateutil.parser import parse, parserinfo

Order = Literal["day-first", "month-first"]

_LONGEST = 60
_WORDS = parserinfo()
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001
_NUMBERS = re.compile(r"([0-9]{1,4})[-/.年 ] ?([0-9]{1,2})[-/.月 ] ?([0-9]{1,4})[.日]?")
_COMPACT = re.compile(r"((?:19|20|21)[0-9]{2})([0-9]{2})([0-9]{2})")
_TIME = re.compile(
    r"(?:T|,? )[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)? ?(?:[ap]m)? ?(?:Z|UTC|[+-][0-9:]{2,5})?$", re.I
)
_WORD = re.compile(r"[^\W\d]+")


def readings(text: str, order: Order | None = None) -> set[date]:
    """Every date that the text could mean: none, one, or more when day and month could change places."""
    if len(text) > _LONGEST:
        return set()
    bare = _bare(text)
    if numbers := _NUMBERS.fullmatch(bare) or _COMPACT.fullmatch(bare):
        return _of_numbers(*numbers.groups(), order=order, year_may_lead="-" in bare)
    if not any(map(_WORDS.month, _WORD.findall(bare))):
        return set()
    try:
        # What the text leaves unsaid comes from the default, and so differs between the two.
        first, second = (parse(bare, default=default, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, OverflowError):
        return set()
    return {first.date()} if first == second else set()


def resembles_a_date(text: str) -> bool:
    """Whether it was meant as one, so that a mistyped date is not taken for a title."""
    bare = _bare(text[:_LONGEST])
    numbers, words = re.findall("[0-9]+", bare), _WORD.findall(bare)
    short = sum(len(number) <= 2 for number in numbers)
    opens_like_one = bare[:1].isdigit() or bool(_WORDS.month(bare[:3]))
    return (bare.isdecimal() and len(bare) > 4) or (opens_like_one and short > 0 and len(words) <= 2)


def _bare(text: str) -> str:
    """Without its time of day and its weekday."""
    dated = _TIME.sub("", " ".join(text.split()))
    without_weekday = _WORD.sub(lambda word: word[0] if _WORDS.weekday(word[0]) is None else "", dated)
    return without_weekday.strip(" ,.()'")


def _of_numbers(
    first: str, second: str, third: str, *, order: Order | None, year_may_lead: bool
) -> set[date]:
    if len(first) == 4:
        return _existing((first, second, third))
    by_order = {"day-first": (third, second, first), "month-first": (third, first, second)}
    if order:
        return _existing(by_order[order])
    return _existing(*by_order.values(), *([(first, second, third)] if year_may_lead else []))


def _existing(*candidates: tuple[str, str, str]) -> set[date]:
    found = set()
    for year, month, day in candidates:
        if len(year) in (2, 4):
            with suppress(ValueError):
                found.add(date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day)))
    return found
