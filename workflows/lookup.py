"""Find the workflow or version that a user named."""

from uuid import UUID

from workflows.models import Version, Workflow
from workflows.rules.errors import NotFound, Refusal
from workflows.rules.references import WorkflowReference
from workflows.rules.spelling import did_you_mean


def find_workflow(name_or_id: str | UUID) -> Workflow:
    typed = str(name_or_id).strip()
    found = _matching(id=typed) or _matching(name=typed)
    if not found:
        hint = did_you_mean(typed, Workflow.objects.values_list("name", flat=True))
        raise NotFound(f"There is no workflow '{typed}'.{hint or ' Add it with `nestflow apply FILE`.'}")
    if len(found) > 1:
        choices = ", ".join(f"'{workflow.name}' is {workflow.id}" for workflow in found)
        raise Refusal(f"{len(found)} workflows match '{typed}'. Give an id: {choices}.", code="ambiguous")
    return found[0]


def find_version(workflow: Workflow, number: int | None = None) -> Version:
    """The numbered version, or else the latest."""
    latest = workflow.latest_version()
    if latest is None:
        raise NotFound(f"Workflow '{workflow}' has no version yet. Commit its draft first.")
    if number is None:
        return latest
    if not 1 <= number <= latest.number:
        raise NotFound(f"Workflow '{workflow}' has no version {number}. Its latest is {latest.number}.")
    return workflow.versions.get(number=number)


def _matching(**typed: str) -> list[Workflow]:
    try:
        reference = WorkflowReference.model_validate(typed)
    except ValueError:
        return []
    return Workflow.objects.matching(reference)
