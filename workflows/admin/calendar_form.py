from typing import Any

from django import forms

from workflows.admin.fields import WordsField
from workflows.admin.named_form import NamedForm
from workflows.models import Calendar
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.frequency import WEEKDAYS


def _dates(label: str, help_text: str) -> WordsField:
    return WordsField(label=label, help_text=help_text, widget=forms.Textarea({"rows": 1}))


class CalendarForm(NamedForm):
    shape = CalendarDefinition

    workweek = forms.MultipleChoiceField(
        label="Work week",
        choices=[(day, day.capitalize()) for day in WEEKDAYS],
        initial=WEEKDAYS[:5],
        widget=forms.CheckboxSelectMultiple({"class": "weekdays"}),
    )
    holidays = _dates("Holidays", "A country (US), a region (DE-BY), a market (NYSE, FED, ECB), or dates.")
    dates = _dates("Further dates", "Such as 2027-12-24, separated by commas or spaces.")
    except_dates = _dates("Except", "Dates to take off the calendar.")

    class Meta:
        model = Calendar
        fields: list[str] = []

    def stored_document(self) -> dict[str, Any]:
        return CalendarDefinition.model_validate(self.instance, from_attributes=True).model_dump(mode="json")

    def completed(self, typed: dict[str, Any]) -> dict[str, Any]:
        holidays = typed.get("holidays", [])
        is_code = holidays and not holidays[0][0].isdigit()
        excepted = typed.pop("except_dates", [])
        return typed | {"holidays": " ".join(holidays) if is_code else holidays, "except": excepted}

    def field_for(self, path: tuple[str | int, ...]) -> str | None:
        return "except_dates" if path[:1] == ("except",) else super().field_for(path)
