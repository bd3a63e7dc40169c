"""An operator's actions on a job."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.actions.consequences import follow_through
from engine.actions.cut_offs import lift_cut_offs
from engine.actions.guards import check_job_action
from engine.actions.instruction import Instruction
from engine.actions.restart import restart
from engine.gates.guards import check_gates
from engine.passes import mail
from engine.passes.endings import end
from engine.passes.rearm import let_go, let_go_beneath, rearm, reset_beneath
from engine.passes.resuming import resume_above
from engine.passes.stopping import stop_job
from engine.rules.attempts import Result
from engine.rules.rerun import Mode
from scheduling.board import Board, locked_board
from scheduling.confirmation import confirm
from scheduling.models import Job
from scheduling.planning import NestedPlan, plan_beneath
from scheduling.rules.statuses import ACTIVE, ENDED_WELL, FAILED, UNSTARTED, JobStatus, Stop
from scheduling.seen import check_seen, note_intervention
from scheduling.transitions import move_job, record
from workflows.rules.access import Right
from workflows.rules.caller import Actor, Caller, authorise
from workflows.rules.errors import NotFound, Refusal
from workflows.rules.reasons import with_reason
from workflows.rules.task_definition import JobType

# These say that the run should go on, so they lift its cancellation.
MENDING = {"restart", "skip", "mark-ok", "start"}


def act_on_job(job: Job, instruction: Instruction, *, actor: Actor) -> Job:
    caller = authorise(actor, Right.OPERATE, job.environment)
    return _act(job, instruction, plan_for(job, instruction), caller)


def act_on_jobs(
    instructions: Mapping[Job, Instruction], *, actor: Actor
) -> tuple[list[Job], dict[Job, Refusal]]:
    """Jobs of one environment. Returns those that were acted on, and the refusals of the rest.

    All are compared with what was seen first, under one lock: the action on one may move the next.
    """
    environment = next(iter(instructions)).environment
    caller = authorise(actor, Right.OPERATE, environment)
    plans = {job: plan_for(job, instruction) for job, instruction in instructions.items()}
    acted_on = []
    refused: dict[Job, Refusal] = {}
    with locked_board(environment.pk, caller) as board:
        for job, instruction in instructions.items():
            try:
                check_seen(board, current_job(board, job), instruction.seen)
            except Refusal as refusal:
                refused[job] = refusal
        for job in [job for job in instructions if job not in refused]:
            try:
                acted_on.append(_act(job, replace(instructions[job], seen=None), plans[job], caller))
            except Refusal as refusal:
                refused[job] = refusal
    return acted_on, refused


def _act(job: Job, instruction: Instruction, plan: NestedPlan | None, caller: Caller) -> Job:
    with locked_board(job.environment_id, caller) as board:
        reason = with_reason(caller, board.environment, instruction.reason).reason
        current, instruction = current_job(board, job), replace(instruction, reason=reason)
        apply_to_job(board, current, instruction, plan if current.task == job.task else None)
    return current


def current_job(board: Board, job: Job) -> Job:
    if found := board.jobs(Job.objects.filter(pk=job.pk)):
        return found[0]
    raise NotFound(f"Job {job.pk} has been deleted with its run.")


def plan_for(job: Job, instruction: Instruction) -> NestedPlan | None:
    """The slow part of an action, to be done before the environment is locked."""
    may_rebuild = instruction.action == "restart" and (instruction.mode == "rebuild" or job.edited)
    return plan_beneath(job) if may_rebuild and job.type == JobType.CONTAINER else None


def apply_to_job(board: Board, job: Job, instruction: Instruction, plan: NestedPlan | None = None) -> None:
    action, run = instruction.action, board.run_of(job)
    check_seen(board, job, instruction.seen)
    if action in ("hold", "mark-failed"):
        resume_above(board, run)
    before = job.status
    check_job_action(board, job, action)
    check_gates(board, job, instruction)
    note_intervention(board, job)
    board.set(job, set_aside=False)
    board.set(run, set_aside=False, cancelled=run.cancelled and action not in MENDING)
    if action not in ("hold", "release"):
        board.set(board.run(run.top_id), origin=instruction.origin)
    if action == "restart":
        restart(board, job, instruction, plan)
    else:
        _ACTIONS[action](board, job, instruction)
    if action in ("restart", "start"):
        lift_cut_offs(board, [job, *board.jobs_to_review.values()], instruction)
    if job.embeds and job.resolved:
        let_go_beneath(board, job)
    board.review(job)
    board.review(run)
    follow_through(board)
    record(board, job, action, before=before, after=job.status, reason=instruction.reason)


def _hold(board: Board, job: Job, instruction: Instruction) -> None:
    move_job(board, job, JobStatus.ON_HOLD, skip_on_release=job.status == JobStatus.JOB_TO_BE_SKIPPED)


def _release(board: Board, job: Job, instruction: Instruction) -> None:
    status = JobStatus.JOB_TO_BE_SKIPPED if job.skip_on_release else JobStatus.WAIT_TO_START
    move_job(board, job, status, skip_on_release=False)
    confirm(board, [job], force=instruction.force, reason=instruction.reason)


def _start(board: Board, job: Job, instruction: Instruction) -> None:
    if job.has_ended:
        reason = instruction.account("Started", board.actor)
        rearm(board, job, reason=reason)
        if job.embeds:
            reset_beneath(board, job, Mode.REVIVE, reason)
    move_job(
        board, job, JobStatus.WAIT_TO_START, forced=True, waived=True, not_before=None, skip_on_release=False
    )
    confirm(board, [job], force=instruction.force, reason=instruction.reason)


def _skip(board: Board, job: Job, instruction: Instruction) -> None:
    if job.status in UNSTARTED and not instruction.now:
        move_job(board, job, JobStatus.JOB_TO_BE_SKIPPED, description="", expansion_failed=False, lane="")
    else:
        _resolve(
            board,
            job,
            JobStatus.SKIPPED,
            instruction.account("Skipped", board.actor),
            mail.received(board, job),
        )


def _cancel(board: Board, job: Job, instruction: Instruction) -> None:
    account = instruction.account("Cancelled", board.actor)
    if job.status in ACTIVE:
        board.set(job, resolved=True)
        stop_job(board, job, Stop.CANCEL, account)
    else:
        _resolve(board, job, JobStatus.CANCELLED, account)


def _kill(board: Board, job: Job, instruction: Instruction) -> None:
    board.set(job, resolved=True)
    stop_job(board, job, Stop.KILL, instruction.account("Killed", board.actor))


def _mark_ok(board: Board, job: Job, instruction: Instruction) -> None:
    output = job.output if job.status in ENDED_WELL else []
    _resolve(board, job, JobStatus.MARKED_FINISHED_OK, instruction.account("Marked OK", board.actor), output)


def _mark_failed(board: Board, job: Job, instruction: Instruction) -> None:
    board.set(job, expansion_failed=False)
    _resolve(board, job, JobStatus.MARKED_FAILED, instruction.reason or f"Marked failed by {board.actor}.")


def _resolve(
    board: Board, job: Job, status: JobStatus, account: str, output: list[object] | None = None
) -> None:
    """End a job by decision. What it failed of stays on record; a warning about its future does not."""
    if job.status in FAILED and status != JobStatus.MARKED_FAILED:
        account = job.description
    elif job.expansion_failed:
        account = ""
        board.set(job, expansion_failed=False)
    let_go(board, job)
    board.set(job, resolved=True, parked_status="", resume="", skip_on_release=False)
    end(board, job, Result(status, account, exit_code=job.exit_code, output=output or []))


_ACTIONS: dict[str, Callable[[Board, Job, Instruction], None]] = {
    "hold": _hold,
    "release": _release,
    "start": _start,
    "skip": _skip,
    "cancel": _cancel,
    "kill": _kill,
    "mark-ok": _mark_ok,
    "mark-failed": _mark_failed,
}
