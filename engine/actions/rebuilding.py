"""Replacing a container's nested run with what is deployed now."""

from scheduling.board import Board
from scheduling.delete import delete_tree
from scheduling.expand import store_nested
from scheduling.models import Job, Run
from scheduling.rules.plan import PlannedRun
from scheduling.rules.report import BuildReport
from scheduling.rules.stored_job import CannotExpand


def replace_nested(board: Board, job: Job, plan: PlannedRun | CannotExpand | None) -> list[Job]:
    """Returns the new jobs that could need confirming. With no plan, the container builds as it starts."""
    if nested := board.nested_run(job):
        if isinstance(plan, CannotExpand):
            raise CannotExpand(f"{plan.message}. The nested run that exists was left as it is.")
        delete_tree(board, nested, BuildReport(), "Its container was rebuilt.")
    if not isinstance(plan, PlannedRun):
        return []
    child, _ = store_nested(board, job, plan)
    new_runs = Run.objects.filter(root=child.top_id, pk__gte=child.pk)
    return board.jobs(Job.objects.filter(run__in=new_runs, options__rerun="confirm"))
