"""Put an earlier version back in the draft."""

from workflows.draft import write_draft
from workflows.history import record
from workflows.locking import authoring
from workflows.lookup import find_version
from workflows.models import Workflow


@authoring()
def restore(workflow: Workflow, number: int, *, actor: str) -> None:
    """The workflow keeps its current name, and builds see nothing until the draft is committed."""
    workflow.refresh_from_db()
    write_draft(
        workflow, find_version(workflow, number).definition.model_copy(update={"name": workflow.name})
    )
    record(actor, "restore", "workflow", workflow, after={"version": number})
