"""Ends jobs at their `stopAt`. Agents stop their commands by themselves too, in case no pass comes."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from engine.passes.endings import end
from engine.passes.faulty_rows import blaming
from engine.passes.stopping import stop_job
from engine.rules.attempts import stopped_result
from engine.rules.cut_offs import has_passed, is_subject_to_cut_off
from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.readiness import earliest
from scheduling.rules.statuses import ACTIVE, UNSTARTED, Stop
from scheduling.transitions import record


def binding_cut_off(board: Board, job: Job) -> datetime | None:
    """Its own, or that of a job above it."""
    return earliest(job.stop_at, board.run_of(job).stop_at)


def watch_cut_off(board: Board, job: Job) -> None:
    if job.stop_at and is_subject_to_cut_off(job.status, job.stop):
        board.set(job, due_at=earliest(job.due_at, job.stop_at))


def enforce_cut_offs(board: Board, jobs: Iterable[Job]) -> None:
    """Call it on a settled board, so that a container whose work ended in time is not failed by a late pass."""
    overdue = [job for job in jobs if has_passed(job.stop_at, board.now) and not job.set_aside]
    for job in sorted(overdue, key=lambda job: (job.stop_at, job.pk)):
        with blaming(job):
            _cut_off(board, job)


def cut_off_from_above(board: Board, job: Job, moment: datetime) -> None:
    """Stop the job, and each job above it, whose cut-off has come by `moment`. The outermost goes first."""
    for each in reversed([job, *board.ancestors(board.run_of(job))]):
        if has_passed(each.stop_at, moment):
            _cut_off(board, each)


def account_of(board: Board, job: Job, stop_at: datetime, *, begun: bool) -> str:
    time = board.run_of(job).timetable.spell(stop_at)
    return f"Stopped at its cut-off, {time}." if begun else f"It had not started by its cut-off, {time}."


def passed_cut_offs(board: Board, jobs: Iterable[Job], moment: datetime) -> list[Job]:
    """The jobs whose cut-offs have come by `moment`, and would stop any of `jobs` from running."""
    bound = [
        job for job in jobs if job.status in UNSTARTED and has_passed(binding_cut_off(board, job), moment)
    ]
    above = (each for job in bound for each in (job, *board.ancestors(board.run_of(job))))
    return [each for each in dict.fromkeys(above) if has_passed(each.stop_at, moment)]


def lift(board: Board, jobs: Sequence[Job], reason: str) -> None:
    for job in jobs:
        assert job.stop_at
        record(board, job, "lift-cut-off", before=job.stop_at.isoformat(), reason=reason)
        board.set(job, stop_at=None)
    for job in jobs:
        _hand_down(board, job)


def _hand_down(board: Board, job: Job) -> None:
    for nested in board.runs(Run.objects.filter(parent_job=job)) if job.embeds else ():
        board.set(nested, stop_at=binding_cut_off(board, job))
        for below in board.jobs_of(nested):
            _hand_down(board, below)


def _cut_off(board: Board, job: Job) -> None:
    if not (job.stop_at and is_subject_to_cut_off(job.status, job.stop)):
        return
    begun = job.status in ACTIVE or bool(job.retries or job.cycles or job.resume)
    account = account_of(board, job, job.stop_at, begun=begun)
    if job.status in ACTIVE:
        stop_job(board, job, Stop.CUT_OFF, account)
    else:
        board.set(job, expansion_failed=False, resume="")
        end(board, job, stopped_result(Stop.CUT_OFF, account))
