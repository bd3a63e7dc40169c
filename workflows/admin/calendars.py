from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from deployments.delete_calendar import delete_calendar
from workflows.admin.document_form import DocumentForm
from workflows.admin.fields import WordsField
from workflows.admin.guarded import GuardedAdmin
from workflows.admin.site import site
from workflows.define import define_calendar
from workflows.models import Calendar
from workflows.rules.calendar_definition import CalendarDefinition


class CalendarForm(DocumentForm):
    shape = CalendarDefinition

    name = forms.CharField()
    workweek = WordsField(label="Work week", help_text="Such as mon, tue, wed, thu, fri.")
    dates = WordsField(help_text="Further dates on the calendar.")

    def stored_document(self) -> dict[str, Any]:
        return {"name": self.instance.name, "workweek": self.instance.workweek, "dates": self.instance.dates}


@admin.register(Calendar, site=site)
class CalendarAdmin(GuardedAdmin):
    form = CalendarForm
    fields = ["name", "workweek", "dates", "opened"]

    def save_model(self, request: HttpRequest, obj: Calendar, form: Any, change: bool) -> None:
        obj.pk = define_calendar(form.definition, actor=request.user.get_username())[0].pk
        obj.refresh_from_db()

    def delete_model(self, request: HttpRequest, obj: Calendar) -> None:
        delete_calendar(obj, actor=request.user.get_username())
