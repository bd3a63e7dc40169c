"""Write workflows as a definition file."""

from collections.abc import Iterable

from workflows.lookup import find_version
from workflows.models import Workflow
from workflows.rules.yaml_writer import workflow_yaml


def export(workflows: Iterable[Workflow]) -> str:
    """The latest version of each, under its current name. Applying the result changes nothing."""
    return "---\n".join(
        workflow_yaml(find_version(workflow).definition.model_copy(update={"name": workflow.name}))
        for workflow in workflows
    )
