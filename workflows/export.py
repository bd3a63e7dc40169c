"""Write workflows as a definition file."""

from collections.abc import Iterable

from workflows.lookup import find_version
from workflows.models import Workflow
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.yaml_writer import workflow_yaml


def export(workflows: Iterable[Workflow]) -> str:
    """Applying the result changes nothing."""
    return "---\n".join(workflow_yaml(current_definition(workflow)) for workflow in workflows)


def current_definition(workflow: Workflow) -> WorkflowDefinition:
    """The latest version, under the workflow's current name."""
    return find_version(workflow).definition.model_copy(update={"name": workflow.name})
