"""Find the environment that a user named."""

from deployments.models import Environment
from deployments.rules.environment_definition import DEFAULT_ENVIRONMENT
from workflows.rules.errors import NotFound
from workflows.rules.references import name_key
from workflows.rules.spelling import did_you_mean


def find_environment(name: str = DEFAULT_ENVIRONMENT) -> Environment:
    key = name_key(name)
    if key == DEFAULT_ENVIRONMENT:
        return Environment.objects.get_or_create(name_key=key, defaults={"name": DEFAULT_ENVIRONMENT})[0]
    if environment := Environment.objects.filter(name_key=key).first():
        return environment
    hint = did_you_mean(name, [DEFAULT_ENVIRONMENT, *Environment.objects.values_list("name", flat=True)])
    raise NotFound(f"There is no environment '{name}'.{hint or ' Apply a file with `kind: Environment`.'}")
