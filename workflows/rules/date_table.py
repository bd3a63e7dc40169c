"""Finds the column of dates in a table as people keep it, with titles above and notes below."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from workflows.rules.date_spelling import Order, readings, resembles_a_date
from workflows.rules.errors import Invalid
from workflows.rules.references import name_key

_HEADING = re.compile(r"(?:\w+[ _])?(?:date|datum|data|fecha)s?", re.IGNORECASE)
_NOTE = re.compile(r"[#*]|(?:total|source|note)s?\b", re.IGNORECASE)


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Choices:
    """What the file cannot say by itself."""

    order: Order | None = None
    column: str = ""
    sheet: str = ""


class Undecided(Invalid):
    """The file can be read in more than one way. Each surface has its own words for making the choice."""

    code = "ambiguous"

    def __init__(self, message: str, choice: str) -> None:
        super().__init__(message)
        self.choice = choice


class Found(NamedTuple):
    dates: set[date]
    warnings: list[str]


def dates_by_column(rows: list[Row]) -> Counter[int]:
    return Counter(column for row in rows for column, text in enumerate(row.cells) if readings(text))


def read_table(rows: list[Row], choices: Choices) -> Found:
    """`rows` are those that are not empty."""
    column = _chosen_column(rows, choices.column) if choices.column else _only_column(rows)
    headings = [row for row in rows if _HEADING.fullmatch(row.cell(column))]
    body = [row for row in rows if not headings or row.number > headings[0].number]
    dated = [row.number for row in body if readings(row.cell(column)) or resembles_a_date(row.cell(column))]
    if not dated:
        raise Invalid(f"Column {column + 1} has no dates.")
    found, above, among_notes = Found(set(), []), 0, False
    for row in body:
        text = row.cell(column)
        among_notes = among_notes or (above >= dated[-1] and row.number > above + 1)
        # A fuller row may be a holiday with no date yet.
        is_note = among_notes and sum(map(bool, row.cells)) == 1
        is_title = row.number < dated[0] and not (headings and text)
        if (
            is_title
            or is_note
            or _HEADING.fullmatch(text)
            or (_NOTE.match(row.cells[0]) and not readings(text))
        ):
            pass
        elif text and not among_notes:
            found.dates.add(_date_in(row, text, choices.order))
        else:
            found.warnings.append(
                f"Row {row.number} has no date, and was left out: {' '.join(row.cells).strip()[:60]}"
            )
        above = row.number
    return found


def _date_in(row: Row, text: str, order: Order | None) -> date:
    possible = sorted(readings(text, order))
    if len(possible) > 1:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in possible)
        raise Undecided(f"Row {row.number}: '{text}' could be {either}.", "order")
    if not possible:
        how = f" when read {order.replace('-', ' ')}" if order and readings(text) else ""
        raise Invalid(f"Row {row.number}: '{text[:60]}' is not a date{how}. Write it like 2027-12-24.")
    return possible[0]


def _only_column(rows: list[Row]) -> int:
    counts = dates_by_column(rows) or Counter(
        column for row in rows for column, text in enumerate(row.cells) if resembles_a_date(text)
    )
    if not counts:
        raise Invalid(
            "The file has no dates. Give a CSV (UTF-8), xlsx or iCalendar file with dates like 2027-12-24."
        )
    fullest = counts.most_common(1)[0][0]
    # A date beside the title, such as that of printing, makes no column.
    top = next((row.number for row in rows if readings(row.cell(fullest))), 0)
    columns = sorted(dates_by_column([row for row in rows if row.number >= top])) or [fullest]
    if len(columns) > 1:
        raise Undecided(
            f"Columns {' and '.join(str(each + 1) for each in columns)} each hold dates.", "column"
        )
    return fullest


def _chosen_column(rows: list[Row], wanted: str) -> int:
    for row in rows:
        for column, text in enumerate(row.cells):
            if name_key(text) == name_key(wanted) and not re.fullmatch("[0-9]{1,2}", wanted):
                return column
    if re.fullmatch("0?[1-9]|[1-9][0-9]", wanted):
        return int(wanted) - 1
    raise Invalid(f"No column is headed '{wanted}'. Give a heading, or a number from 1.")
