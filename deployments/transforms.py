"""What the transform rules make of a deployment's version."""

from deployments.models import Deployment
from deployments.rules.environment_definition import TransformRule
from deployments.rules.transform import preview, stored_rules, transform
from workflows.lookup import find_version
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Invalid


def check_rules(deployment: Deployment, definition: WorkflowDefinition | None = None) -> None:
    """Raises `Invalid` unless the rules leave a valid definition: of the version served, or of another."""
    if rules := _rules(deployment):
        transform(
            definition or _definition(deployment), rules, day_starts_at=deployment.environment.day_starts_at
        )


def rule_problem(deployment: Deployment, definition: WorkflowDefinition) -> str:
    try:
        check_rules(deployment, definition)
    except Invalid as problem:
        return f"It cannot be built in {deployment.environment}: {problem.message}"
    return ""


def preview_rules(deployment: Deployment) -> str:
    if rules := _rules(deployment):
        return preview(_definition(deployment), rules, day_starts_at=deployment.environment.day_starts_at)
    return ""


def _rules(deployment: Deployment) -> list[TransformRule]:
    environment = deployment.environment
    return [
        *stored_rules(environment.transform_rules, f"environment '{environment}'"),
        *stored_rules(deployment.rules, f"the deployment of '{deployment.workflow}'"),
    ]


def _definition(deployment: Deployment) -> WorkflowDefinition:
    version = deployment.pinned_version or find_version(deployment.workflow)
    return version.definition.model_copy(update={"name": deployment.workflow.name})
