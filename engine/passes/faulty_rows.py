"""A row that makes a pass raise is set aside, so that it blocks no other."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError

from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.statuses import ACTIVE, UNSTARTED, Fault, JobStatus
from scheduling.transitions import move_job, move_open_run


class FaultyRow(Exception):
    def __init__(self, row: Job | Run) -> None:
        super().__init__(f"{type(row).__name__} {row.pk}")
        self.row = row


@contextmanager
def blaming(row: Job | Run) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError, FaultyRow):
        raise
    except Exception as error:
        raise FaultyRow(row) from error


def set_aside(board: Board, fault: FaultyRow) -> None:
    """On a fresh board, because the one that raised is half changed."""
    cause = fault.__cause__
    reason = f"Set aside, because the engine could not handle it: {type(cause).__name__}: {cause}"
    if isinstance(fault.row, Run):
        run = board.run(fault.row.pk)
        board.set(run, set_aside=True, description=reason, due_at=None)
        if not run.has_ended:
            move_open_run(board, run, held=True, reason=reason)
        return
    job = board.job(fault.row.pk)
    board.set(job, set_aside=True, description=reason, due_at=None)
    if job.status in UNSTARTED:
        move_job(board, job, JobStatus.ON_HOLD, reason=reason)
    elif job.status in ACTIVE:
        move_job(board, job, JobStatus.FAILED, reason=reason, fault=Fault.UNKNOWN.value)
