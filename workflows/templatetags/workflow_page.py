"""What the head of a workflow's pages says about its draft."""

from typing import Any

from django import template

from workflows.incoming import has_uncommitted_edits
from workflows.models import Workflow
from workflows.rules.definition import WorkflowDefinition

register = template.Library()


@register.filter
def standing(workflow: Workflow) -> dict[str, Any]:
    latest = workflow.latest_version()
    committed = latest.definition if latest else WorkflowDefinition(name=workflow.name)
    return {
        "version": latest and latest.number,
        "edited": has_uncommitted_edits(workflow, apart_from=committed),
    }
