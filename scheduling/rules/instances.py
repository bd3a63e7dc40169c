"""The top-level runs that one request to build comes to."""

from collections.abc import Mapping
from dataclasses import dataclass

from deployments.rules.served import Served
from scheduling.rules.properties import check_declared, declared_properties
from workflows.rules.errors import Invalid, Refusal
from workflows.rules.references import name_key

SUB_WORKFLOW_REFUSAL = "This workflow is marked as a sub-workflow and can only be run by a container job."


@dataclass(frozen=True, slots=True)
class RunInstance:
    name: str
    properties: dict[str, str]


def instances_to_build(served: Served, only: str | None, overrides: Mapping[str, str]) -> list[RunInstance]:
    definition = served.definition
    if definition.sub_workflow:
        raise Refusal(SUB_WORKFLOW_REFUSAL, code="sub_workflow")
    check_declared(overrides, declared_properties(definition), served.name)
    instances = [RunInstance(each.name, each.properties | dict(overrides)) for each in definition.instances]
    if not only:
        return instances or [RunInstance("", dict(overrides))]
    if chosen := [instance for instance in instances if name_key(instance.name) == name_key(only)]:
        return chosen
    known = f"It has: {', '.join(each.name for each in instances)}." if instances else "It has none."
    raise Invalid(f"'{served.name}' has no instance '{only}'. {known}")
