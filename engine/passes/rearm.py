"""Making ended jobs wait again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from engine.models import Attempt
from engine.passes.consent import keep_consent
from engine.passes.items import items_in
from engine.passes.requeueing import requeue
from engine.rules.cut_offs import has_passed
from engine.rules.for_each import ItemState
from engine.rules.rerun import Candidate, Mode, runs_again
from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.statuses import ENDED, Fault, JobStatus, RunStatus
from scheduling.transitions import move_job, move_open_run
from scheduling.turns import run_ahead
from workflows.rules.task_definition import JobType

# With more unfinished children than this, each is reset when its turn comes.
RESET_AT_ONCE = 50

NO_RESULT: dict[str, Any] = {
    "description": "",
    "expansion_failed": False,
    "inherited_failure": False,
    "fault": "",
    "exit_code": None,
    "resolved": False,
    "stop": "",
    "parked_status": "",
    "output": [],
    "errors": [],
}
FRESH_START: dict[str, Any] = {
    "retries": 0,
    "cycles": 0,
    "forced": False,
    "not_before": None,
    "first_started_at": None,
    "resume": "",
    "skip_on_release": False,
}


@dataclass(frozen=True)
class Reset:
    jobs: list[Job] = field(default_factory=list)  # Those that now wait again.
    put_off: list[Job] = field(default_factory=list)  # For-each jobs whose children are reset in their turn.

    def add(self, other: "Reset") -> None:
        self.jobs.extend(other.jobs)
        self.put_off.extend(other.put_off)


def rearm(
    board: Board, job: Job, status: str = JobStatus.WAIT_TO_START, *, reason: str, **values: Any
) -> None:
    """Forget how a job ended. Its review then finds out what it really waits for."""
    let_go(board, job)
    move_job(board, job, status, reason=reason, **(NO_RESULT | values))
    board.review(job)


def withdraw_answer(board: Board, gate: Job, reason: str) -> None:
    """The gate waits to ask again, unless its definition skips it on this date."""
    skipped = gate.built_status == JobStatus.JOB_TO_BE_SKIPPED and not gate.attempts
    status = JobStatus.JOB_TO_BE_SKIPPED if skipped else JobStatus.WAIT_TO_START
    rearm(board, gate, status, reason=reason, waived=True, answer_outdated=False, **FRESH_START)


def let_go(board: Board, job: Job) -> None:
    """Give back what the job holds, and have any command whose outcome was unknown stopped."""
    if job.attempt:
        Attempt.objects.filter(pk=job.attempt, unreported=True).update(stop=True)
    board.set(job, holding=False, attempt=None, deadline=None, paused_at=None)


def let_go_beneath(board: Board, job: Job) -> None:
    """A decision about a container also settles the unknown outcomes beneath it, which nobody can reach now."""
    board.flush()
    run = board.run_of(job)
    for lost in board.jobs(Job.objects.filter(run__root=run.top_id, fault=Fault.UNKNOWN)):
        if job in board.ancestors(board.run_of(lost)):
            let_go(board, lost)


def unpark(board: Board, job: Job, reason: str) -> None:
    """Bring back a job that ended only because it could not run: as it was, hold, skip or warning included."""
    description = job.description if job.expansion_failed else ""
    rearm(
        board,
        job,
        job.parked_status or JobStatus.WAIT_TO_START,
        reason=reason,
        description=description,
        expansion_failed=job.expansion_failed,
    )


def reset_beneath(board: Board, job: Job, mode: str, reason: str) -> Reset:
    if job.type == JobType.FOR_EACH:
        return _reset_children(board, job, mode, reason)
    nested = board.nested_run(job)
    return reset_run(board, nested, mode, reason) if nested else Reset()


def _reset_children(board: Board, job: Job, mode: str, reason: str) -> Reset:
    if mode == Mode.FAILED:
        keep_consent(board, job, None)
    elif mode in (Mode.ALL, Mode.RECYCLE):
        requeue(board, job, mode)
        mode = Mode.REVIVE
    children = unfinished_children(board, job)
    if mode == Mode.REVIVE:
        children = children.filter(reaped=True)
    elif children[RESET_AT_ONCE:].exists():
        requeue(board, job, mode)
        return Reset(put_off=[job])
    else:
        requeue(board, job, "")
    reset = Reset()
    for child in board.runs(children):
        reset.add(reset_run(board, child, mode, reason))
    return reset


def unfinished_children(board: Board, job: Job) -> QuerySet[Run]:
    board.flush()
    children = Run.objects.filter(parent_job_id=job.pk, item__isnull=False)
    return children.exclude(status=RunStatus.COMPLETED).order_by("index")


def _one_by_one(board: Board, children: QuerySet[Run]) -> Iterator[Run]:
    after = 0
    while page := board.runs(children.filter(index__gt=after)[:RESET_AT_ONCE]):
        yield from page
        after = page[-1].index


def reset_run(board: Board, run: Run, mode: str, reason: str) -> Reset:
    """Ready a run, and those beneath it, to go again."""
    if mode == Mode.REVIVE and not run.reaped:
        return Reset()
    chosen = jobs_to_rerun(board, run, mode)
    if run.has_ended and (chosen or run.cancelled):
        reopen(board, run, reason)
    for job in chosen:
        if _was_reaped(job):
            unpark(board, job, reason)
        else:
            rearm(
                board,
                job,
                _first_status(job, mode),
                reason=reason,
                waived=mode not in (Mode.RECYCLE, Mode.RETRY),
                **FRESH_START,
            )
    reset = Reset(list(chosen))
    for job in board.jobs_of(run):
        if job.embeds and (job in chosen or mode in (Mode.ALL, Mode.RECYCLE)):
            reset.add(reset_beneath(board, job, mode, reason))
    return reset


def reopen(board: Board, run: Run, reason: str) -> None:
    """A nested run waits for its container again, which has to take its resources first."""
    parent = board.parent_of(run)
    move_open_run(
        board,
        run,
        reason=reason,
        started=run.started and parent is None and not _has_lost_its_turn(board, run),
        # The runs in between may have ended, and then they have not followed later holds and releases.
        parent_held=any(board.run_of(above).held for above in board.ancestors(run)),
        cancelled=False,
        reaped=False,
        description="",
        fault="",
        output=[],
    )
    for gate in board.jobs_of(run):
        if gate.answer_outdated:
            withdraw_answer(board, gate, "What came before it has run again, so it asks again.")
    if parent is None and not run.started and not run.held:
        board.set(run, due_at=board.now if run.started_at else run.timetable.opening)


def _has_lost_its_turn(board: Board, run: Run) -> bool:
    if not run.turn:
        return False
    board.flush()
    return run_ahead(run) is not None


def jobs_to_rerun(board: Board, run: Run, mode: str) -> dict[Job, None]:
    return dict.fromkeys(job for job in board.jobs_of(run) if runs_again(mode, _candidate(board, job, mode)))


def has_anything_to_retry(board: Board, job: Job) -> bool:
    """False when all that failed beneath a container needs a person."""
    runs: Iterable[Run]
    if job.type == JobType.FOR_EACH:
        unbuilt = items_in(job, ItemState.PENDING, ItemState.FAILED).filter(run=None).exists()
        runs = _one_by_one(board, unfinished_children(board, job))
    else:
        nested = board.nested_run(job)
        unbuilt, runs = nested is None, [nested] if nested else []
    return unbuilt or any(
        each.status != JobStatus.NOT_RUN for run in runs for each in jobs_to_rerun(board, run, Mode.RETRY)
    )


def _candidate(board: Board, job: Job, mode: str) -> Candidate:
    needs_a_person = False
    if mode == Mode.RETRY and job.status in ENDED:
        if job.inherited_failure and not job.resolved:
            needs_a_person = not has_anything_to_retry(board, job)
        else:
            needs_a_person = bool(job.fault or job.resolved)
        needs_a_person |= job.policy.rerun == "confirm" and job.attempts > 0
        # An ancestor's retry starts the job afresh, so its latest start binds it whatever its cycle.
        latest = board.run_of(job).timetable.optional(job.policy.latest_start)
        needs_a_person |= bool(latest and board.now > latest) and job.status != JobStatus.NOT_RUN
        needs_a_person |= has_passed(job.stop_at, board.now) and job.status != JobStatus.NOT_RUN
    return Candidate(job.status, _was_reaped(job), needs_a_person)


def _was_reaped(job: Job) -> bool:
    return job.status == JobStatus.CANCELLED and bool(job.parked_status)


def _first_status(job: Job, mode: str) -> str:
    if job.status == JobStatus.NOT_RUN and mode not in (Mode.ALL, Mode.RECYCLE):
        return job.parked_status or JobStatus.WAIT_TO_START
    if mode in (Mode.ALL, Mode.RECYCLE) and job.built_status not in ENDED:
        return job.built_status
    return JobStatus.WAIT_TO_START
