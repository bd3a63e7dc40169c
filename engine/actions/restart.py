from engine.actions.instruction import Instruction
from engine.actions.many_children import ask_for_put_off, rebuild_children
from engine.actions.rebuilding import replace_nested
from engine.passes.rearm import FRESH_START, let_go_beneath, rearm, reset_beneath
from engine.rules.rerun import Mode
from scheduling.board import Board
from scheduling.confirmation import confirm
from scheduling.models import Job
from scheduling.planning import NestedPlan, is_outdated
from scheduling.rules.statuses import ENDED_WELL, JobStatus, RunStatus
from workflows.rules.errors import Invalid
from workflows.rules.task_definition import JobType


def restart(board: Board, job: Job, instruction: Instruction, plan: NestedPlan | None) -> None:
    if instruction.mode and not job.embeds:
        raise Invalid(f"'{job.name}' runs no workflow, so there is no mode to choose for its restart.")
    reason = instruction.account("Restarted", board.actor)
    mode = _mode(board, job, instruction) if job.embeds else None
    rearm(board, job, reason=reason, waived=True, **FRESH_START)
    if mode in (Mode.ALL, "rebuild"):
        let_go_beneath(board, job)
    rebuilt = []
    if job.type == JobType.FOR_EACH and mode == "rebuild":
        rebuild_children(board, job, instruction)
    elif mode == "rebuild":
        rebuilt = replace_nested(board, job, plan)
    elif mode:
        ask_for_put_off(board, reset_beneath(board, job, mode, reason).put_off, instruction)
    confirm(
        board, [*board.jobs_to_review.values(), *rebuilt], force=instruction.force, reason=instruction.reason
    )
    _rearm_handlers(board, job, reason)


def _mode(board: Board, job: Job, instruction: Instruction) -> str:
    nested = board.nested_run(job)
    if nested and is_outdated(job, nested):
        return "rebuild"
    completed = job.status in ENDED_WELL and nested is not None and nested.status == RunStatus.COMPLETED
    return instruction.mode or (Mode.ALL if completed or job.status == JobStatus.FINISHED_OK else Mode.FAILED)


def _rearm_handlers(board: Board, job: Job, reason: str) -> None:
    for successor in board.jobs_at(board.run_of(job), job.successor_positions):
        handles = any(
            need.when == "failure" and job.position in need.positions for need in successor.predecessors
        )
        if (
            handles
            and successor.has_ended
            and successor.status != JobStatus.NOT_RUN
            and not successor.resolved
        ):
            rearm(board, successor, reason=reason, waived=True, **FRESH_START)
            if successor.embeds:
                reset_beneath(board, successor, Mode.ALL, reason)
