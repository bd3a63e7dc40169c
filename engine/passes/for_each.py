"""A for-each job starts a child for each message, a few at a time, and ends when they all have."""

from dataclasses import replace

from engine.models import Item
from engine.passes.containers import start_run
from engine.passes.deferral import ask_builder
from engine.passes.endings import conclude
from engine.passes.items import fix_input, in_pages, items_in, parameters_of
from engine.passes.rearm import reset_beneath, reset_run
from engine.passes.stopping import cancel_run, live_runs_beneath, reap
from engine.passes.timers import watch_child_hold
from engine.rules.attempts import Result, stopped_result
from engine.rules.for_each import ItemState, error_message, result_message
from engine.rules.lanes import BUILD_LANE
from engine.rules.rerun import HEAL, Mode
from scheduling.board import Board
from scheduling.messages import message_texts, store_messages
from scheduling.models import Job, Run
from scheduling.rules.messages import MAX_MESSAGE_BYTES, Batch
from scheduling.rules.readiness import earliest
from scheduling.rules.statuses import Fault, JobStatus, RunStatus
from scheduling.transitions import restate_failure
from workflows.rules.values import format_duration


def take_messages(board: Board, job: Job, resume: str) -> None:
    if resume == Mode.RETRY:
        reset_beneath(board, job, Mode.RETRY, f"Retry {job.retries} of its for-each job.")
    if not job.input_fixed:
        fix_input(board, job)
        for run in live_runs_beneath(board, job):
            if run.superseded:
                reap(board, run)


def review_for_each(board: Board, job: Job) -> None:
    run = board.run_of(job)
    board.set(job, lane="")
    live = [
        item for item in _with_runs(board, list(items_in(job, ItemState.LIVE))) if _is_live(board, job, item)
    ]
    ending = bool(job.stop) or run.cancelled
    room = parameters_of(job).concurrency - len(live)
    waiting = _with_runs(board, list(items_in(job, ItemState.PENDING)[:room])) if room > 0 else []
    if not live and (ending or not waiting):
        conclude(board, job, _result(board, job, unfinished=bool(waiting)))
    elif not ending and not run.is_holding:
        for item in waiting:
            if item.run_id:
                start_child(board, job, item, board.run(item.run_id))
        if any(item.run_id is None for item in waiting):
            board.set(job, lane=BUILD_LANE)
            ask_builder(board, job)


def start_child(board: Board, job: Job, item: Item, child: Run) -> None:
    if item.resume not in ("", HEAL):
        reset_run(board, child, item.resume, "Its for-each job runs again.")
    if not child.has_ended:
        start_run(board, child, begins=item.resume != HEAL)
    timeout = parameters_of(job).child_timeout
    deadline = board.now + timeout if timeout else None
    Item.objects.filter(pk=item.pk).update(
        state=ItemState.LIVE, run_id=child.pk, resume="", deadline=deadline, paused_at=None
    )
    if deadline or child.has_ended:
        board.review(job)


def follow_restated(board: Board, job: Job, child: Run) -> None:
    """A child has failed still, but for another reason. Nothing runs, so the job does not fail a second time."""
    for item in items_in(job, ItemState.FAILED).filter(run_id=child.pk):
        _close(item, child)
        if not job.resolved and job.has_ended and (job.inherited_failure or job.fault == Fault.UNKNOWN):
            result = _result(board, job, unfinished=False)
            board.set(job, errors=result.errors, holding=job.holding and bool(result.fault))
            restate_failure(board, job, result.description, result.fault)


def _with_runs(board: Board, items: list[Item]) -> list[Item]:
    board.runs_by_id(item.run_id for item in items if item.run_id)
    return items


def _is_live(board: Board, job: Job, item: Item) -> bool:
    """Closes an item whose child has ended, and stops one that is out of time."""
    assert item.run_id
    child = board.run(item.run_id)
    if child.has_ended:
        _close(item, child)
        return False
    watch_child_hold(board, job, item, child)
    if item.deadline and not (job.paused_at or item.paused_at or child.cancelled):
        if board.now < item.deadline:
            board.set(job, due_at=earliest(job.due_at, item.deadline))
        elif timeout := parameters_of(job).child_timeout:
            cancel_run(board, child, f"Timed out after {format_duration(timeout)}.")
    return True


def _close(item: Item, child: Run) -> None:
    if child.status == RunStatus.FAILED:
        outcome = {"state": ItemState.FAILED, "error": child.description}
    elif child.status == RunStatus.CANCELLED:
        outcome = {"state": ItemState.FAILED, "error": f"{child.path} was cancelled. {child.description}"}
    elif sum(Batch(*batch).size for batch in child.output) > MAX_MESSAGE_BYTES:
        error = f"The results of {child.path} are larger than the limit of 256 KB for a message."
        outcome = {"state": ItemState.FAILED, "error": error}
    else:
        outcome = {"state": ItemState.DONE, "result": result_message(child.pk, message_texts(child.output))}
    Item.objects.filter(pk=item.pk).update(**outcome)


def _result(board: Board, job: Job, *, unfinished: bool) -> Result:
    board.flush()
    run, failed = board.run_of(job), items_in(job, ItemState.FAILED)
    if job.stop:
        result = stopped_result(job.stop, job.description)
        if result.status == JobStatus.FAILED:
            result = replace(result, fault=_fault_beneath(job) or result.fault)
    elif run.cancelled and (unfinished or failed.exists()):
        return Result(JobStatus.CANCELLED, run.description)
    else:
        result = _by_its_children(board, job)
    if result.status == JobStatus.FINISHED_OK or (result.status == JobStatus.FAILED and job.allows_failure):
        completed = (item.result for item in in_pages(items_in(job, ItemState.DONE)))
        result = replace(result, output=store_messages(run.family, completed))
    if result.status == JobStatus.FAILED and job.successors:
        errors = (error_message(item.error, item.run_id, item.message) for item in in_pages(failed))
        result = replace(result, errors=store_messages(run.family, errors))
    return result


def _by_its_children(board: Board, job: Job) -> Result:
    failed = items_in(job, ItemState.FAILED)
    first = failed.first()
    if first is None:
        return Result(JobStatus.FINISHED_OK)
    total = Item.objects.filter(job_id=job.pk).count()
    return Result(
        JobStatus.FAILED,
        f"{failed.count()} of {total} messages failed. {first.error}" if total > 1 else first.error,
        _fault_beneath(job),
        inherited=not failed.exclude(run__status=RunStatus.FAILED).exists(),
    )


def _fault_beneath(job: Job) -> str:
    """While one child's outcome is unknown, so is the job's."""
    unknown = items_in(job, ItemState.FAILED).filter(run__fault=Fault.UNKNOWN)
    return Fault.UNKNOWN.value if unknown.exists() else ""
