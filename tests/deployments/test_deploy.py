from datetime import date

import pytest

from deployments.catalog import Catalog
from deployments.deploy import deploy
from deployments.environments import find_environment
from deployments.models import Deployment, Environment
from deployments.rules.windows import Window
from deployments.undeploy import undeploy
from tests.workflows.factories import WorkflowFactory, revise
from workflows.rules.errors import Invalid, NotFound
from workflows.rules.references import WorkflowReference


def may(day):
    return date(2027, 5, day)


@pytest.fixture
def environment(db):
    return find_environment("default")


def versions_served(environment, workflow, *days):
    catalog, reference = Catalog(environment), WorkflowReference(name=workflow.name)
    return [[served.version for served in catalog.matching(reference, may(day))] for day in days]


def test_a_deployment_follows_the_latest_version_and_never_the_draft(environment):
    workflow = WorkflowFactory()
    deploy([workflow], environment, actor="ops")
    revise(workflow, description="committed", subWorkflow=True)
    workflow.description, workflow.sub_workflow = "draft", False
    workflow.save()

    [served] = Catalog(environment).matching(WorkflowReference(id=workflow.id), may(1))

    assert (served.version, served.definition.description, served.definition.sub_workflow) == (
        2,
        "committed",
        True,
    )


def test_deploying_inside_a_window_splits_it_and_both_sides_keep_their_pin(environment):
    workflow = WorkflowFactory()
    deploy([workflow], environment, actor="ops", pin=1)
    revise(workflow, description="second")

    deploy([workflow], environment, actor="ops", window=Window(may(10), may(20)))

    assert versions_served(environment, workflow, 9, 10, 20, 21) == [[1], [2], [2], [1]]


def test_undeploying_clears_only_its_dates_in_its_environment(environment):
    workflow, other = WorkflowFactory(), Environment.objects.create(name="test")
    for place in (environment, other):
        deploy([workflow], place, actor="ops")

    undeploy([workflow], environment, actor="ops", window=Window(first=may(10)))

    assert versions_served(environment, workflow, 9, 10) == [[1], []]
    assert versions_served(other, workflow, 10) == [[1]]


def test_an_environment_that_requires_pins_gets_the_latest_version_pinned(db):
    workflow, production = WorkflowFactory(), Environment.objects.create(name="prod", require_pinned=True)
    deploy([workflow], production, actor="ops")

    revise(workflow, description="second")

    assert versions_served(production, workflow, 1) == [[1]]


def test_several_workflows_deploy_together_or_not_at_all(environment):
    ready, behind = WorkflowFactory(), WorkflowFactory()
    revise(ready, description="second")

    with pytest.raises(NotFound, match="no version 2"):
        deploy([ready, behind], environment, actor="ops", pin=2)

    assert not Deployment.objects.exists()


def test_an_inactive_deployment_serves_nothing_and_is_not_live(environment):
    workflow = WorkflowFactory()
    deploy([workflow], environment, actor="ops", window=Window(last=may(10)))
    deployment = workflow.deployments.get()
    assert [deployment.is_live(may(day)) for day in (10, 11)] == [True, False]

    deployment.active = False
    deployment.save()

    assert not deployment.is_live(may(1))
    assert versions_served(environment, workflow, 1) == [[]]


def test_a_pinned_version_is_served_under_the_current_name(environment):
    workflow = WorkflowFactory(name="Old")
    deploy([workflow], environment, actor="ops", pin=1)
    revise(workflow, name="New")
    catalog = Catalog(environment)

    [served] = catalog.matching(WorkflowReference(name="new"), may(1))

    assert (served.name, served.definition.name, served.version) == ("New", "New", 1)
    assert catalog.matching(WorkflowReference(name="Old"), may(1)) == []


def test_a_name_matches_both_of_two_workflows_that_differ_by_case(environment):
    lower, upper = WorkflowFactory(name="load"), WorkflowFactory(name="LOAD")
    deploy([lower, upper], environment, actor="ops")
    catalog = Catalog(environment)

    assert len(catalog.matching(WorkflowReference(name="load"), may(1))) == 2
    assert len(catalog.matching(WorkflowReference(name="load", id=upper.id), may(1))) == 1


def test_the_catalog_loads_only_what_is_asked_for_and_only_once(environment, django_assert_num_queries):
    workflows = WorkflowFactory.create_batch(3)
    deploy(workflows, environment, actor="ops")

    with django_assert_num_queries(2):
        versions_served(environment, workflows[0], *range(1, 32))


def test_the_default_environment_always_exists(db):
    Environment.objects.all().delete()

    assert find_environment("Default").time_zone == "UTC"
    with pytest.raises(NotFound, match="Did you mean 'default'"):
        find_environment("defualt")


def test_taking_dates_from_a_window_leaves_exactly_the_others():
    ends = [None, may(2), may(3), may(4)]
    windows = [
        Window(first, last) for first in ends for last in ends if not (first and last and last < first)
    ]

    for window in windows:
        for taken in windows:
            for day in map(may, range(1, 6)):
                holders = sum(day in part for part in window.without(taken))
                assert holders == (day in window and day not in taken)


def test_a_window_cannot_end_before_it_starts():
    with pytest.raises(Invalid, match="before it starts"):
        Window(may(2), may(1))
