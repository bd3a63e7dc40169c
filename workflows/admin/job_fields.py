"""Form fields for the lists that both a workflow and a job have."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from workflows.admin.fields import RowsField, TextField, choice

# A value may hold line breaks, so each of its further lines is indented.
_CONTINUATION = "\n "


class PropertyLinesField(TextField):
    """A mapping in one box, for where rows cannot nest: a `NAME=value` on each line."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{name}={each}".replace("\n", _CONTINUATION) for name, each in value.items())

    def clean(self, value: Any) -> dict[str, str]:
        properties: dict[str, str] = {}
        name = ""
        for line in filter(None, super().clean(value).split("\n")):
            if name and line.startswith(" "):
                properties[name] += f"\n{line[1:]}"
                continue
            typed, equals, each = line.partition("=")
            if not equals:
                raise ValidationError(f"Write '{line}' as NAME=value.")
            if (name := typed.strip()) in properties:
                raise ValidationError(f"'{name}' is listed twice.")
            properties[name] = each
        return properties


class InstancesField(RowsField):
    def __init__(self, **options: Any) -> None:
        columns = {
            "name": forms.CharField(label="Instance name", required=False),
            "properties": PropertyLinesField(label="Properties, NAME=value on each line"),
        }
        super().__init__(columns, noun="instance", **options)


class EventsField(RowsField):
    def __init__(self, **options: Any) -> None:
        moments = {
            "failure": "It fails",
            "success": "It succeeds",
            "start": "It starts",
            "late": "It is late",
        }
        columns = {"when": choice("When", moments), "do": TextField(label="Send this event")}
        super().__init__(columns, noun="event", **{"help_text": "Such as $SCHEDULE:BUILD,,Cleanup"} | options)
