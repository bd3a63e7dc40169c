from typing import Any

from django import forms

from workflows.admin.document_form import DocumentForm
from workflows.rules.references import name_key


class NamedForm(DocumentForm):
    """For what is stored under its name: it cannot be renamed, and adding one never replaces another."""

    name = forms.CharField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "name" in self.fields:
            self.fields["name"].disabled = bool(self.stored)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        others = type(self.instance).objects.exclude(pk=self.instance.pk)
        if namesake := others.filter(name_key=name_key(name)).first():
            raise forms.ValidationError(
                f"'{namesake}' exists already. Change that one, or choose another name."
            )
        return name
