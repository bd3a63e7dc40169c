"""Works through the board's agenda until nothing more follows from what has changed. It starts nothing."""

from engine.gates.asking_again import follow_outcome, review_gate
from engine.passes.containers import review_container
from engine.passes.cut_offs import watch_cut_off
from engine.passes.deferral import review_deferred
from engine.passes.faulty_rows import blaming
from engine.passes.for_each import review_for_each
from engine.passes.holds import review_paused_above
from engine.passes.predecessors import follow_predecessor
from engine.passes.requeueing import go_on_requeueing, is_requeueing
from engine.passes.roll_up import review_run
from engine.passes.stopping import live_runs_beneath, reap
from engine.passes.timers import watch_holds, watch_lateness, watch_timeout
from engine.passes.waiting import review_held, review_not_run, review_waiting
from engine.rules.lanes import BUILD_LANE
from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.statuses import ACTIVE, UNSTARTED, WAITING, JobStatus
from workflows.rules.task_definition import JobType


def settle(board: Board) -> None:
    # Runs come last: a run is judged only once its jobs have stopped changing.
    while board.changed_outcomes or board.jobs_to_review or board.runs_to_review:
        if board.changed_outcomes:
            job = board.changed_outcomes.popleft()
            with blaming(job):
                _spread(board, job)
        elif board.jobs_to_review:
            _, job = board.jobs_to_review.popitem(last=False)
            with blaming(job):
                _review_job(board, job)
        else:
            for run in _next_runs(board):
                if not run.set_aside:
                    with blaming(run):
                        review_run(board, run)


def _next_runs(board: Board) -> list[Run]:
    """The children of a for-each job that end together are judged together, so that it starts the next in one go."""
    _, first = board.runs_to_review.popitem(last=False)
    if not (first.index and _is_ending(first)):
        return [first]
    others = [
        run
        for run in board.runs_to_review.values()
        if run.parent_job_id == first.parent_job_id and _is_ending(run)
    ]
    board.load_jobs_of([first, *others])
    return [first, *(board.runs_to_review.pop(run.pk) for run in others)]


def _is_ending(run: Run) -> bool:
    return not (run.open_jobs or run.has_ended)


def _spread(board: Board, job: Job) -> None:
    """A job has ended, has ended differently, or waits again."""
    follow_outcome(board, job)
    review_paused_above(board, job)
    for successor in board.jobs_at(board.run_of(job), job.successor_positions):
        follow_predecessor(board, successor, job)
    if job.embeds and job.has_ended and not job.set_aside:
        for nested in live_runs_beneath(board, job):
            reap(board, nested)
        if is_requeueing(job):
            board.review(job)
    if job.has_ended and not job.set_aside:
        watch_lateness(board, job)  # Its deadlines outlast a failure.


def _review_job(board: Board, job: Job) -> None:
    was_due = job.due_at is not None and job.due_at <= board.now
    board.set(job, due_at=None)
    if job.set_aside:
        return
    if job.is_gate and was_due:
        review_gate(board, job)
    if job.status in WAITING:
        review_waiting(board, job)
        if job.lane == BUILD_LANE:
            review_deferred(board, job, overdue=was_due)
    elif job.status == JobStatus.ON_HOLD:
        review_held(board, job)
    elif job.status == JobStatus.NOT_RUN:
        review_not_run(board, job)
    elif job.status in ACTIVE and job.embeds:
        watch_holds(board, job)
        (review_container if job.type == JobType.CONTAINER else review_for_each)(board, job)
        watch_timeout(board, job)
    elif job.status in ACTIVE and not job.runs_on_agent:
        watch_timeout(board, job)
    watch_lateness(board, job)
    watch_cut_off(board, job)
    if job.status in UNSTARTED:
        review_paused_above(board, job)
    if is_requeueing(job):
        go_on_requeueing(board, job)
