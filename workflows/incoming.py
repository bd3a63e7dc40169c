"""How a definition from a file stands to the workflow that is stored."""

from workflows.commit import Commit
from workflows.draft import draft_definition
from workflows.models import Workflow
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Refusal
from workflows.rules.references import WorkflowReference


def identify(definition: WorkflowDefinition) -> Workflow:
    """The workflow that a file means: by its id, or else by name. A new one is returned unsaved."""
    found = Workflow.objects.matching(WorkflowReference(name=definition.name, id=definition.id))
    if len(found) > 1:
        choices = ", ".join(f"'{workflow.name}' is {workflow.id}" for workflow in found)
        raise Refusal(f"'{definition.name}' is ambiguous; add the id of the one you mean: {choices}")
    workflow = found[0] if found else Workflow(id=definition.id) if definition.id else Workflow()
    if namesake := Workflow.objects.filter(name=definition.name).exclude(id=workflow.id).first():
        raise Refusal(
            f"the name '{definition.name}' belongs to workflow {namesake.id}; give that id, or another name"
        )
    return workflow


def has_uncommitted_edits(workflow: Workflow, *, apart_from: WorkflowDefinition) -> bool:
    """Whether the draft holds work that is neither in the latest version nor in the given definition."""
    if workflow._state.adding:
        return False
    latest, draft = workflow.latest_version(), draft_definition(workflow)
    committed = latest.definition if latest else WorkflowDefinition(name=workflow.name)
    return draft is None or not (draft.does_the_same_as(committed) or draft.does_the_same_as(apart_from))


def unchanged(workflow: Workflow, definition: WorkflowDefinition) -> Commit | None:
    """The latest version, if the definition adds nothing to it."""
    latest = workflow.latest_version() if workflow.name == definition.name else None
    return (
        Commit(latest, changed=False) if latest and latest.definition.does_the_same_as(definition) else None
    )
