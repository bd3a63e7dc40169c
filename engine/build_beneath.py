"""Builds the nested run of a container that came to start without one."""

from engine.passes.endings import conclude
from engine.passes.run_pass import advance
from engine.rules.attempts import Result
from engine.rules.lanes import BUILD_LANE
from scheduling.board import Board, locked_board
from scheduling.expand import store_nested
from scheduling.models import Job
from scheduling.planning import NestedPlan, plan_beneath
from scheduling.rules.statuses import JobStatus
from scheduling.rules.stored_job import CannotExpand


def build_beneath(job_id: int) -> None:
    """If this raises, nothing has changed, and a pass will ask again."""
    asking = Job.objects.filter(pk=job_id, lane=BUILD_LANE)
    seen = asking.select_related("environment").first()
    if seen is None:
        return
    plan = plan_beneath(seen)
    with locked_board(seen.environment_id) as board:
        # An operator or another builder may have come first.
        for job in board.jobs(asking):
            if job.task == seen.task:
                _store(board, job, plan)
        advance(board)


def _store(board: Board, job: Job, plan: NestedPlan) -> None:
    try:
        if board.nested_run(job) is None:
            store_nested(board, job, plan)
    except CannotExpand as failure:
        board.set(job, lane="", attempts=job.attempts + 1, started_at=board.now, expansion_failed=True)
        conclude(board, job, Result(JobStatus.FAILED, failure.message))
    else:
        board.set(job, lane="", due_at=None)
        board.review(job)
