"""Put the dates of a file on a calendar, which is created if it is new."""

from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from workflows.define import define_calendar
from workflows.locking import authoring
from workflows.models import Calendar
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.date_files import read_dates
from workflows.rules.date_table import Choices
from workflows.rules.errors import Invalid
from workflows.rules.parsing import parse
from workflows.rules.references import name_key


@dataclass(frozen=True)
class Imported:
    calendar: Calendar
    created: bool
    dates: list[date]
    added: list[date]
    removed: list[date]
    warnings: list[str]

    def __str__(self) -> str:
        read = "1 date" if len(self.dates) == 1 else f"{len(self.dates):,} dates"
        removed = f" and removed {len(self.removed):,}" if self.removed else ""
        return (
            f"Read {read}, from {self.dates[0]} to {self.dates[-1]}. "
            f"Added {len(self.added):,} to {'the new ' if self.created else ''}calendar '{self.calendar}'{removed}."
        )


def import_calendar(name: str, content: bytes, choices: Choices, *, replace: bool, actor: str) -> Imported:
    """With `replace`, the calendar's earlier `dates` go. Its holidays, work week and exceptions always stay."""
    blank, problems = parse(CalendarDefinition, {"name": name})
    if blank is None:
        raise Invalid(f"The calendar's {problems[0].message}.")
    dates, warnings = read_dates(content, choices, today=timezone.now().date())
    with authoring():
        stored = Calendar.objects.filter(name_key=name_key(name)).first()
        before = stored.definition if stored else blank
        had = set(before.dates)
        after = dates if replace else dates | had
        calendar, _ = define_calendar(before.model_copy(update={"dates": tuple(sorted(after))}), actor=actor)
    warnings += [
        f"{day} stays off the calendar, because it is among its exceptions."
        for day in sorted(dates.intersection(before.except_dates))
    ]
    return Imported(calendar, not stored, sorted(dates), sorted(after - had), sorted(had - after), warnings)
