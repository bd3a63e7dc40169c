"""Keeps a run's status true to its jobs, in both directions: it ends with them, and reopens with them."""

from engine.passes import mail
from engine.passes.containers import follow_reopened
from engine.passes.for_each import follow_restated
from engine.passes.read_ahead import read_above
from engine.passes.rearm import reopen
from engine.rules.outcome import EndedJob, Outcome, outcome_of
from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.statuses import Fault
from scheduling.transitions import move_run, restate_failure


def review_run(board: Board, run: Run) -> None:
    if run.has_ended:
        _review_ended(board, run)
    elif run.open_jobs == 0 and (run.started or run.cancelled or not run.is_nested):
        outcome = _outcome(board, run)
        description = outcome.description or (run.description if run.cancelled else "")
        board.set(run, description=description, fault=outcome.fault, output=mail.results(board, run))
        move_run(board, run, outcome.status, reason=description)
        read_above(board, run)
        if parent := board.parent_of(run):
            board.review(parent)


def _review_ended(board: Board, run: Run) -> None:
    parent = board.parent_of(run)
    outcome = None if run.open_jobs else _outcome(board, run)
    if outcome is None or outcome.status != run.status:
        reopen(board, run, "An operator acted on one of its jobs.")
        if parent:
            follow_reopened(board, parent, run)
        return
    board.set(run, output=mail.results(board, run))
    description = run.description if run.cancelled else outcome.description
    if (description, outcome.fault) != (run.description, run.fault):
        restate_failure(board, run, description, outcome.fault)
        if parent:
            _restate_parent(board, parent, run)


def _restate_parent(board: Board, parent: Job, run: Run) -> None:
    if run.index:
        follow_restated(board, parent, run)
    elif run.cancelled:
        if parent.fault == Fault.UNKNOWN:
            restate_failure(board, parent, parent.description, run.fault)
    elif parent.has_ended and parent.inherited_failure and not parent.resolved:
        restate_failure(board, parent, run.description, run.fault)


def _outcome(board: Board, run: Run) -> Outcome:
    jobs = [
        EndedJob(
            board.path_of(job),
            job.status,
            job.allows_failure,
            job.description,
            job.inherited_failure,
            job.fault,
        )
        for job in board.jobs_of(run)
    ]
    return outcome_of(jobs, cancelled=run.cancelled)
