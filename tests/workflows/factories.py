import factory

from workflows.commit import commit
from workflows.draft import write_draft
from workflows.models import Workflow
from workflows.rules.definition import WorkflowDefinition


def revise(workflow, **keys):
    """Commit a new version that has these document keys."""
    document = {"name": workflow.name, "jobs": [{"name": "Step", "command": "true"}], **keys}
    write_draft(workflow, WorkflowDefinition.model_validate(document))
    return commit(workflow, actor="builder").version


class WorkflowFactory(factory.Factory):
    """A workflow with one version. Arguments are document keys: `WorkflowFactory(subWorkflow=True)`."""

    class Meta:
        model = Workflow

    name = factory.Sequence(lambda number: f"Workflow{number}")

    @classmethod
    def _create(cls, model_class, **keys):
        workflow = model_class(name=keys["name"])
        revise(workflow, **keys)
        return workflow
