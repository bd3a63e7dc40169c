"""Store an environment."""

from dataclasses import dataclass

from deployments.models import Deployment, Environment
from deployments.rules.environment_definition import EnvironmentDefinition
from workflows.define import define
from workflows.locking import authoring


@dataclass(frozen=True)
class DefinedEnvironment:
    environment: Environment
    changed: bool
    newly_pinned: list[Deployment]


@authoring()
def define_environment(definition: EnvironmentDefinition, *, actor: str) -> DefinedEnvironment:
    """Turning `require_pinned` on pins each deployment to the version that it serves now."""
    rules = [rule.document() for rule in definition.transform_rules]
    environment, changed = define(Environment, **{**dict(definition), "transform_rules": rules})
    following = (
        list(environment.deployments.filter(pinned_version=None)) if environment.require_pinned else []
    )
    for deployment in following:
        deployment.pinned_version = deployment.workflow.latest_version()
        deployment.save()
    return DefinedEnvironment(environment, changed, following)
