"""The frequencies of a workflow or a job, as rows above their year grid."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from workflows.admin.fields import RowsField, WordsField, choice
from workflows.rules.frequency import Frequency, JobFrequency
from workflows.rules.parsing import parse

_KINDS = {
    "every-workday": "Every workday",
    "every-day": "Every day",
    "every": "On days of the week",
    "day": "A day of a period",
    "workday": "A workday of a period",
    "calendar": "On a calendar's dates",
    "rrule": "By recurrence rule",
    "onRequest": "On request",
}
# The column that holds the value of each kind of rule that has one.
_COLUMN_OF = {"every": "days", "day": "nth", "workday": "nth", "calendar": "calendar", "rrule": "rrule"}
_MODIFIERS = ("ifNotWorkday", "offset", "from", "until", "start", "build")


class FrequenciesField(RowsField):
    """Takes and gives a list of frequency documents."""

    def __init__(self, for_job: bool = False, **options: Any) -> None:
        super().__init__(_columns(for_job), noun="frequency", **options)
        self.shape = JobFrequency if for_job else Frequency
        self.widget.template_name = "admin/widgets/frequencies.html"

    def prepare_value(self, value: Any) -> Any:
        return [each if "kind" in each else _row(each) for each in value or ()]

    def clean(self, value: Any) -> list[dict[str, Any]]:
        return [frequency.document() for frequency in self.frequencies(value)]

    def frequencies(self, value: Any) -> list[Frequency]:
        found = []
        for number, row in enumerate(super().clean(value), 1):
            column = _COLUMN_OF.get(row["kind"])
            if column and column not in row:
                raise ValidationError(f"Row {number}: fill in “{self.columns[column].label}”.")
            frequency, problems = parse(self.shape, _document(row))
            if frequency is None:
                raise ValidationError(f"Row {number}: {problems[0].message}")
            found.append(frequency)
        return found


def _columns(for_job: bool) -> dict[str, forms.Field]:
    moves = {"": "Run", "skip": "Skip", "before": "Workday before", "after": "Workday after"}
    columns: dict[str, forms.Field] = {
        "kind": forms.ChoiceField(label="Runs", choices=list(_KINDS.items())),
        "days": WordsField(label="Days", widget=forms.TextInput({"placeholder": "mon, thu"})),
        "nth": _text("Which", "1, or -1 for the last"),
        "of": choice("Of each", {each: each.capitalize() for each in ("month", "week", "quarter", "year")}),
        "calendar": _text("Dates of", "A calendar's name"),
        "rrule": _text("Recurrence rule", "FREQ=MONTHLY;BYDAY=2TU"),
        "ifNotWorkday": choice("If not a workday", moves),
        "offset": _text("Offset in workdays", "0"),
        "from": _text("From", "YYYY-MM-DD"),
        "until": _text("Until", "YYYY-MM-DD"),
    }
    if for_job:
        built = {"": "Released", "hold": "On hold", "skip": "To be skipped", "disabled": "Disabled"}
        columns |= {"start": _text("Start on these dates", "22:30"), "build": choice("Built", built)}
    return columns


def _text(label: str, example: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"placeholder": example}))


def _row(document: dict[str, Any]) -> dict[str, Any]:
    if document.get("every") in ("day", "workday"):
        return document | {"kind": f"every-{document['every']}"}
    kind = next((key for key in _COLUMN_OF if key in document), None)
    return document | ({"kind": kind, _COLUMN_OF[kind]: document[kind]} if kind else {"kind": "onRequest"})


def _document(row: dict[str, Any]) -> dict[str, Any]:
    """Columns that the chosen kind hides are left out."""
    kind = row["kind"]
    document = {key: row[key] for key in _MODIFIERS if key in row}
    if kind in ("day", "workday"):
        document["of"] = row.get("of")
    if kind in _COLUMN_OF:
        return document | {kind: row[_COLUMN_OF[kind]]}
    return document | ({kind: True} if kind == "onRequest" else {"every": kind.removeprefix("every-")})
