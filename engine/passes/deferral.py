"""A container that has to build its nested run first. Planning is slow, so a builder does it with no lock."""

from datetime import timedelta

from config.hints import Queue, hint
from engine.rules.lanes import BUILD_LANE
from scheduling.board import Board
from scheduling.models import Job
from scheduling.rules.readiness import earliest
from scheduling.rules.statuses import JobStatus, Late
from scheduling.transitions import flag_late, move_job

PATIENCE = timedelta(seconds=3)


def defer_to_builder(board: Board, job: Job) -> None:
    """The job takes nothing meanwhile, so it keeps nobody waiting."""
    reason = "Waiting for its nested run to be built."
    move_job(board, job, JobStatus.WAIT_TO_START, waiting_reason=reason, lane=BUILD_LANE)
    ask_builder(board, job)


def review_deferred(board: Board, job: Job, *, overdue: bool) -> None:
    if overdue and not job.late and job.planned_start <= board.now:
        flag_late(board, job, Late.START.value)
    ask_builder(board, job)


def ask_builder(board: Board, job: Job) -> None:
    """And ask again if nothing has come of it in a while."""
    board.set(job, due_at=earliest(job.due_at, board.now + PATIENCE))
    hint(Queue.BUILDS, "build_beneath", job.pk)
