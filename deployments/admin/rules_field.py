"""Transform rules as rows."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from deployments.rules.environment_definition import TransformRule
from workflows.admin.fields import RowsField, TextField, choice
from workflows.rules.parsing import parse
from workflows.rules.yaml_reader import read_sources

_OPERANDS = {"set": ["value"], "remove": [], "rename": ["to"], "replace": ["find", "with"]}


class RulesField(RowsField):
    """Takes and gives a list of rule documents."""

    def __init__(self, **options: Any) -> None:
        columns = {
            "op": forms.ChoiceField(label="Operation", choices=[(op, op.capitalize()) for op in _OPERANDS]),
            "job": forms.CharField(label="Jobs, such as Load*", required=False),
            "path": forms.CharField(label="Path, such as retry.times"),
            "value": TextField(label="Value"),
            "read": choice("Value is", {"": "Text", "yaml": "Written as in a file"}),
            "to": forms.CharField(label="To", required=False),
            "find": TextField(label="Find"),
            "with": TextField(label="With"),
        }
        super().__init__(columns, noun="rule", **options)
        self.widget.template_name = "admin/deployments/rules.html"

    def prepare_value(self, value: Any) -> Any:
        return [
            rule
            if isinstance(rule.get("value", ""), str)
            else rule | {"value": json.dumps(rule["value"], ensure_ascii=False), "read": "yaml"}
            for rule in value or ()
        ]

    def clean(self, value: Any) -> list[dict[str, Any]]:
        return [_rule(row, number).document() for number, row in enumerate(super().clean(value), 1)]


def _rule(row: dict[str, Any], number: int) -> TransformRule:
    typed: dict[str, Any] = {key: row[key] for key in ("op", "job", "path") if key in row}
    typed |= {key: row.get(key, "") for key in _OPERANDS[row["op"]]}
    if "value" in typed and "read" in row:
        typed["value"] = _structured(typed["value"], number)
    rule, problems = parse(TransformRule, typed)
    if rule is None:
        raise ValidationError(f"Rule {number}: {problems[0].message}")
    return rule


def _structured(text: str, number: int) -> Any:
    with suppress(ValueError, RecursionError):  # A stored number must come back as a number.
        return json.loads(text, parse_constant=str)
    indented = "".join(f"  {line}\n" for line in text.splitlines())
    sources, problems = read_sources(f"value:\n{indented}".encode(), "value")
    if problems:
        raise ValidationError(f"Rule {number}, Value: {problems[0].message}")
    return sources[0].data.get("value")
