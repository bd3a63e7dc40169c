"""Reads at once the levels of a tree that a pass is about to go down or up. It changes what a pass costs, no more."""

from itertools import accumulate, islice

from scheduling import rows
from scheduling.board import Board
from scheduling.models import Job, Run
from workflows.rules.task_definition import JobType

# A guess may be wrong, so it is kept small.
MOST_RUNS, MOST_JOBS = 100, 1000

# The nested runs of some containers, and on down through the containers that wait for no other job.
_BENEATH = f"""id IN (
    WITH RECURSIVE beneath(id) AS (
        SELECT id FROM scheduling_run WHERE parent_job_id {{among}} AND "index" = 0
        UNION ALL
        SELECT run.id FROM beneath
        JOIN scheduling_job job ON job.run_id = beneath.id AND job.type = '{JobType.CONTAINER}' AND job.needs = '[]'
        JOIN scheduling_run run ON run.parent_job_id = job.id AND run."index" = 0 AND run.finished_at IS NULL
    )
    SELECT id FROM beneath LIMIT {MOST_RUNS}
) ORDER BY id"""
# A run, and on up for as long as the container above is all that is open in its run.
_ABOVE = """id IN (
    WITH RECURSIVE above(id, parent_run_id, "index") AS (
        SELECT id, parent_run_id, "index" FROM scheduling_run WHERE id = %s
        UNION ALL
        SELECT run.id, run.parent_run_id, run."index" FROM above
        JOIN scheduling_run run ON run.id = above.parent_run_id AND above."index" = 0 AND run.open_jobs = 1
    )
    SELECT id FROM above
)"""


def read_beneath(board: Board, container: Job) -> None:
    """The container is about to start, and so are the others that this pass has queued."""
    if board.knows_nested_run(container):
        return
    others = (
        job.pk
        for job in board.newly_queued.values()
        if job.type == JobType.CONTAINER and job.lane and not board.knows_nested_run(job)
    )
    starting = {container.pk, *islice(others, MOST_RUNS // 2)}
    runs = board.nested_runs(rows.select_among(Run, _BENEATH, among=starting))
    totals = accumulate(run.open_jobs for run in runs)
    board.load_jobs_of(run for run, total in zip(runs, totals, strict=True) if total <= MOST_JOBS)


def read_above(board: Board, run: Run) -> None:
    """The run has ended, which may end those above it."""
    if run.depth > 1 and not run.index and run.parent_job_id and not board.has_job(run.parent_job_id):
        board.load_jobs_of(board.nested_runs(rows.select(Run, _ABOVE, run.pk)))
