"""Builds the nested run of a container that came to start without one."""

from django.utils import timezone

from engine.passes.endings import conclude
from engine.passes.run_pass import advance
from engine.rules.attempts import Result
from engine.rules.lanes import BUILD_LANE
from scheduling.board import Board, locked_board
from scheduling.expand import store_nested
from scheduling.models import Job
from scheduling.planning import Sources, new_planner, setting_beneath
from scheduling.rules.plan import PlannedRun
from scheduling.rules.statuses import JobStatus
from scheduling.rules.stored_job import CannotExpand
from workflows.rules.errors import Refusal


def build_beneath(job_id: int) -> None:
    """If this raises, nothing has changed, and a pass will ask again."""
    asking = Job.objects.filter(pk=job_id, lane=BUILD_LANE)
    seen = asking.select_related("environment").first()
    if seen is None:
        return
    plan = _plan(seen)
    with locked_board(seen.environment_id) as board:
        # An operator or another builder may have come first.
        for job in board.jobs(asking):
            if job.task == seen.task:
                _store(board, job, plan)
        advance(board)


def _plan(job: Job) -> PlannedRun | CannotExpand:
    board = Board(job.environment, timezone.now())
    board.jobs([job])
    planner = new_planner(Sources(job.environment), board.run_of(job).schedule_date)
    try:
        return planner.expand(job.task, setting_beneath(board, job))
    except Refusal as too_large:
        return CannotExpand(too_large.message)


def _store(board: Board, job: Job, plan: PlannedRun | CannotExpand) -> None:
    try:
        if board.nested_run(job) is None:
            store_nested(board, job, plan)
    except CannotExpand as failure:
        board.set(job, lane="", attempts=job.attempts + 1, started_at=board.now, expansion_failed=True)
        conclude(board, job, Result(JobStatus.FAILED, failure.message))
    else:
        board.set(job, lane="", due_at=None)
        board.review(job)
