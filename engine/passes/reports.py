"""Brings jobs into line with what agents and the reaper have written on their attempts."""

from dataclasses import replace
from uuid import UUID

from engine.models import Attempt
from engine.passes.cut_offs import account_of, binding_cut_off, cut_off_from_above
from engine.passes.endings import conclude
from engine.passes.faulty_rows import blaming
from engine.passes.rearm import NO_RESULT
from engine.rules.attempts import (
    LIVE,
    TOO_LATE_TO_LAUNCH,
    AttemptState,
    Ending,
    Result,
    attempt_result,
    stopped_result,
)
from engine.rules.cut_offs import has_passed
from scheduling import rows
from scheduling.board import Board
from scheduling.models import Job
from scheduling.rules.statuses import JobStatus, Stop
from scheduling.transitions import move_job


def read_reports(board: Board) -> set[UUID]:
    """Returns the ids of the attempts that have given up their slots."""
    # Locked, so that a report cannot land between this reading of an attempt and its being closed.
    changed = "environment_id = %s AND open AND state <> seen ORDER BY id"
    if not board.whole:  # A claim frees nothing, and a lock on it would hold up its agent's report.
        changed = f"state <> 'claimed' AND {changed}"
    attempts = rows.select(Attempt, changed, board.environment.pk, lock="FOR NO KEY UPDATE", without="order")
    jobs = board.jobs_by_id(attempt.job_id for attempt in attempts)
    for attempt in attempts:
        job = jobs[attempt.job_id]
        if job.attempt == attempt.pk and not job.set_aside:
            with blaming(job):
                _apply(board, job, attempt)
        board.set(attempt, seen=attempt.state, open=attempt.state in LIVE)
    return {attempt.pk for attempt in attempts if not attempt.open}


def _apply(board: Board, job: Job, attempt: Attempt) -> None:
    if attempt.state == AttemptState.VOID:
        _queue_again(board, job, attempt)
        return
    board.set(job, attempts=attempt.number, started_at=attempt.started_at, ran_until=None)
    if job.status == JobStatus.STARTING and not _was_never_launched(attempt):
        move_job(board, job, JobStatus.RUNNING, at=attempt.started_at, begins=True)
    if attempt.state == AttemptState.TIMING_OUT and not job.stop:
        move_job(
            board, job, JobStatus.FAILED_PENDING_TERM, stop=Stop.TIMEOUT.value, description=attempt.detail
        )
    if attempt.state not in LIVE:
        board.set(job, confirmed=_was_never_launched(attempt))
        if job.has_ended:
            # The true result has come after all. The job ends anew, and so does everything above it.
            move_job(board, job, JobStatus.RUNNING, reason="Its agent has reported.", **NO_RESULT)
        if attempt.ending == Ending.STOPPED and _was_cut_off(board, job, attempt):
            _follow_cut_off(board, job, attempt)
        conclude(board, job, _result(job, attempt))


def _was_never_launched(attempt: Attempt) -> bool:
    return attempt.ending == Ending.NOT_LAUNCHED or attempt.detail == TOO_LATE_TO_LAUNCH


def _was_cut_off(board: Board, job: Job, attempt: Attempt) -> bool:
    if job.stop:
        return False
    # A job that was given up as lost no longer says why its attempt was asked to stop.
    return not attempt.stop or has_passed(binding_cut_off(board, job), attempt.finished_at or board.now)


def _follow_cut_off(board: Board, job: Job, attempt: Attempt) -> None:
    """Its agent has stopped it by itself, at the cut-off."""
    if stop_at := binding_cut_off(board, job):
        cut_off_from_above(board, job, stop_at)
        if job.stop in ("", Stop.CUT_OFF):
            account = account_of(board, job, stop_at, begun=not _was_never_launched(attempt))
            board.set(job, stop=Stop.CUT_OFF.value, description=account)


def _queue_again(board: Board, job: Job, attempt: Attempt) -> None:
    board.set(job, attempts=attempt.number - 1, confirmed=True)  # It never ran, so the next try is no rerun.
    if job.stop:
        conclude(board, job, stopped_result(job.stop, job.description))
    elif board.run_of(job).cancelled:
        conclude(board, job, Result(JobStatus.CANCELLED, board.run_of(job).description))
    else:
        move_job(
            board,
            job,
            JobStatus.WAIT_TO_START,
            reason=attempt.detail,
            holding=False,
            attempt=None,
            **NO_RESULT,
        )
        board.review(job)


def _result(job: Job, attempt: Attempt) -> Result:
    if attempt.ending == Ending.STOPPED or (attempt.ending == Ending.TIMED_OUT and job.stop):
        result = stopped_result(job.stop, job.description or "Stopped by its agent, once that was back.")
    else:
        result = attempt_result(
            attempt.ending, attempt.exit_code, attempt.detail, job.policy.success_exit_codes
        )
    output = attempt.output if result.status == JobStatus.FINISHED_OK else []
    return replace(result, exit_code=attempt.exit_code, output=output, at=attempt.finished_at)
