import pytest

from deployments.environments import find_environment
from tests.workflows.factories import WorkflowFactory


@pytest.fixture
def default(db):
    return find_environment()


@pytest.fixture
def child(db):
    return WorkflowFactory(name="Child", subWorkflow=True)


@pytest.fixture
def parent(db):
    return WorkflowFactory(name="Parent", jobs=[{"name": "Run", "workflow": " child "}])
