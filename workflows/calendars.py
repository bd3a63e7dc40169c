"""Read the stored calendars."""

from collections.abc import Iterator

from workflows.models import Calendar
from workflows.rules.business_calendar import Calendars
from workflows.rules.calendar_definition import CalendarDefinition


def load_calendars() -> Calendars:
    """Costs one query, and none until a calendar is needed."""
    return Calendars(_definitions)


def _definitions() -> Iterator[CalendarDefinition]:
    return (calendar.definition for calendar in Calendar.objects.all())
