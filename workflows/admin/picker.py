"""The field that chooses a sub-workflow, and the two questions that its script asks."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, JsonResponse
from django.urls import reverse

from workflows.models import Workflow
from workflows.rules.parsing import parse
from workflows.rules.references import WorkflowReference, name_key

OFFERED = 50


class PickerWidget(forms.Widget):
    template_name = "admin/widgets/picker.html"

    def format_value(self, value: Any) -> Any:
        return value or {}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, str]:
        return {key: value for key in ("name", "id") if (value := data.get(f"{name}-{key}"))}


class PickerField(forms.Field):
    """What it holds is kept until another is picked, whether or not the picker would offer it."""

    widget = PickerWidget


def search(request: HttpRequest, pk: UUID) -> JsonResponse:
    wanted = name_key(request.GET.get("q", "").replace("\x00", ""))
    flagged = Workflow.objects.filter(sub_workflow=True, name_key__contains=wanted).exclude(pk=pk)
    found = list(flagged.values("id", "name")[: OFFERED + 1])
    return JsonResponse({"results": found[:OFFERED], "more": len(found) > OFFERED})


def follow(request: HttpRequest) -> JsonResponse:
    """Where a reference leads, matched as a build matches it, or else why it leads nowhere."""
    typed = {key: request.GET.get(key) for key in ("name", "id")}
    label = (typed["name"] or "").strip() or typed["id"]
    if not label:
        return JsonResponse({"problem": "This job no longer references a sub-workflow."})
    reference, _ = parse(WorkflowReference, typed)
    found = Workflow.objects.matching(reference) if reference else []
    if not found:
        return JsonResponse({"problem": f"Sub-workflow '{label}' was not found."})
    if len(found) > 1:
        return JsonResponse(
            {"problem": f"{len(found)} workflows match '{label}'. Pick one in the job editor."}
        )
    return JsonResponse({"url": reverse("admin:workflow_design", args=[found[0].pk])})
