"""A built job keeps its task apart from the rest of its definition, so a damaged task spoils nothing else."""

from typing import Any

from pydantic import ValidationError

from workflows.rules.errors import Refusal
from workflows.rules.job_definition import JobDefinition
from workflows.rules.references import WorkflowReference
from workflows.rules.task_definition import JobType

_NO_TASK = {"name": "job", "taskDefinition": {"type": JobType.NULL}}
_DEFAULTS = JobDefinition.model_validate(_NO_TASK)


class CannotExpand(Refusal):
    """A fault of configuration that leaves a container with nothing to run. Trying again will not help."""

    code = "cannot_expand"

    def __init__(self, reason: str, workflow: str | None = None) -> None:
        super().__init__(reason)
        self.workflow = workflow


class UnusableMessage(CannotExpand):
    """The fault lies with one message of a for-each job, and not with the others."""


def parse_policy(options: dict[str, Any]) -> JobDefinition:
    return JobDefinition.model_validate(_NO_TASK | options) if options else _DEFAULTS


def stored_reference(task: Any) -> WorkflowReference:
    """The workflow that a built container or for-each job names."""
    if not task or not isinstance(task, dict):
        raise CannotExpand("Job task definition not found")
    if not isinstance(task.get("parameters"), dict):
        raise CannotExpand("Job task definition carries no parameters")
    try:
        reference = WorkflowReference.model_validate(task["parameters"].get("workflow") or {})
    except ValidationError:
        reference = WorkflowReference()
    if reference.name is None:
        raise CannotExpand("Workflow-container job missing workflow reference")
    return reference
