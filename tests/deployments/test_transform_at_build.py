from datetime import date

import pytest

from deployments.environments import find_environment
from deployments.models import Deployment
from scheduling.planning import Sources, new_planner
from tests.workflows.factories import WorkflowFactory
from workflows.rules.errors import Invalid
from workflows.rules.references import WorkflowReference

DAY = date(2027, 5, 3)


@pytest.fixture
def environment(db):
    return find_environment("default")


def store(environment, *rules, **keys):
    """Straight into the table, past every check."""
    Deployment.objects.create(workflow=WorkflowFactory(**keys), environment=environment, rules=list(rules))


def serve(sources, name):
    return sources.matching(WorkflowReference(name=name), DAY)[0]


def test_the_environments_rules_come_first_and_all_are_applied_once(environment):
    environment.transform_rules = [{"op": "set", "path": "description", "value": "environment"}]
    store(
        environment, {"op": "replace", "path": "description", "find": "environ", "with": "deploy"}, name="A"
    )
    sources = Sources(environment)

    assert serve(sources, "A").definition.description == "deployment"
    assert serve(sources, "A") is serve(sources, "A")


def test_a_calendar_that_a_rule_names_must_exist(environment):
    store(environment, {"op": "set", "path": "calendar", "value": "Bank"}, name="A")

    with pytest.raises(Invalid, match="unknown calendar 'Bank'"):
        serve(Sources(environment), "A")


def test_a_stored_protected_rule_refuses_its_workflow_but_fails_only_the_container_above(environment):
    store(environment, {"op": "set", "path": "subWorkflow", "value": True}, name="Child")
    store(environment, name="Parent", jobs=[{"name": "Embed", "workflow": "Child"}])
    sources = Sources(environment)

    with pytest.raises(Invalid, match=r"rule 1 of the deployment of 'Child' in default .*protected"):
        serve(sources, "Child")
    [failure] = new_planner(sources, DAY).plan_top_level(serve(sources, "Parent"), {}).nested.values()
    assert "protected" in failure.message
