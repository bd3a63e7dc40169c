"""Form fields for the lists and mappings of a definition, so that nobody types JSON."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError


class TextField(forms.CharField):
    """Kept as typed, over any number of lines."""

    def __init__(self, *, rows: int = 1, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "spellcheck": "false"})
        defaults: dict[str, Any] = {"required": False, "strip": False, "widget": widget}
        super().__init__(**defaults | options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class WordsField(forms.CharField):
    """A short list, separated by commas or spaces: dates, times, exit codes, names of secrets."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).replace(",", " ").split()


class RowsWidget(forms.Widget):
    template_name = "admin/widgets/rows.html"
    use_fieldset = True

    def __init__(self, columns: Mapping[str, forms.Field], noun: str) -> None:
        super().__init__()
        self.columns, self.noun = columns, noun

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        def cells(row: Mapping[str, Any]) -> list[tuple[str, Any, str]]:
            return [
                (key, field.label, field.widget.render(f"{name}-{key}", field.prepare_value(row.get(key))))
                for key, field in self.columns.items()
            ]

        return {
            "name": name,
            "noun": self.noun,
            "rows": [cells(row) for row in value or ()],
            "blank": cells({}),
        }

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, str]]:
        columns = [data.getlist(f"{name}-{key}") for key in self.columns]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=False)]

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False


class RowsField(forms.Field):
    """A list of small forms. Every column always posts one value, so a choice is a select and not a checkbox."""

    def __init__(self, columns: Mapping[str, forms.Field], *, noun: str, **options: Any) -> None:
        super().__init__(widget=RowsWidget(columns, noun), required=False, **options)
        self.columns = columns

    def clean(self, value: Any) -> Any:
        rows = []
        for number, row in enumerate(value or (), 1):
            cleaned = {}
            for key, field in self.columns.items():
                try:
                    cleaned[key] = field.clean(row[key])
                except ValidationError as error:
                    raise ValidationError(f"Row {number}, {field.label}: {error.messages[0]}") from None
            rows.append({key: each for key, each in cleaned.items() if each not in self.empty_values})
        return [row for row in rows if row]


class PairsField(RowsField):
    """A mapping: properties, resources, the values to match."""

    def __init__(self, *, noun: str, value: str = "Value", **options: Any) -> None:
        columns = {"name": forms.CharField(label="Name", required=False), "value": TextField(label=value)}
        super().__init__(columns, noun=noun, **options)

    def prepare_value(self, value: Any) -> Any:
        return (
            [{"name": name, "value": each} for name, each in value.items()]
            if isinstance(value, dict)
            else value
        )

    def clean(self, value: Any) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for row in super().clean(value):
            if (name := row.get("name", "")) in pairs:
                raise ValidationError(f"'{name}' is listed twice.")
            pairs[name] = row.get("value", "")
        return pairs


def choice(label: str, choices: Mapping[str, str], **options: Any) -> forms.ChoiceField:
    """A select whose choice of "" leaves the key at its default."""
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False, **options)
