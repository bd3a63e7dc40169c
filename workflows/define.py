"""Store a calendar, a notification or an environment under its name."""

from typing import Any, TypeVar

from workflows.locking import authoring
from workflows.models import Calendar, Notification
from workflows.models.named import Named
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.notification_definition import NotificationDefinition
from workflows.rules.references import name_key

Record = TypeVar("Record", bound=Named)


def define_calendar(definition: CalendarDefinition, *, actor: str) -> tuple[Calendar, bool]:
    return define(Calendar, **definition.model_dump(mode="json"))


def define_notification(definition: NotificationDefinition, *, actor: str) -> tuple[Notification, bool]:
    match, urls = definition.match.document(), list(definition.urls)
    return define(Notification, name=definition.name, match=match, urls=urls)


@authoring()
def define(model: type[Record], *, name: str, **columns: Any) -> tuple[Record, bool]:
    """Create or update the record, and say whether that changed anything. It keeps its first spelling."""
    record = model._default_manager.filter(name_key=name_key(name)).first()
    if record is None:
        return model._default_manager.create(name=name, **columns), True
    changes = {column: value for column, value in columns.items() if getattr(record, column) != value}
    for column, value in changes.items():
        setattr(record, column, value)
    record.save(update_fields=changes)
    return record, bool(changes)
