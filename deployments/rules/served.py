"""What a deployment gives a build."""

from dataclasses import dataclass
from uuid import UUID

from workflows.rules.definition import WorkflowDefinition


@dataclass(frozen=True)
class Served:
    """One version of a workflow, under the workflow's current name."""

    workflow_id: UUID
    name: str
    version: int
    definition: WorkflowDefinition
