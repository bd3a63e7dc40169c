"""A job runs after its `stopAt` only when somebody has said so, and why."""

from collections.abc import Iterable

from engine.actions.instruction import Instruction
from engine.passes.cut_offs import lift, passed_cut_offs
from scheduling.board import Board
from scheduling.models import Job
from workflows.rules.errors import Refusal


def lift_cut_offs(board: Board, jobs: Iterable[Job], instruction: Instruction) -> None:
    """Lift the cut-offs that have passed and would stop `jobs` from running, or refuse the whole action."""
    passed = passed_cut_offs(board, jobs, board.now)
    if passed and not (instruction.force and instruction.reason.strip()):
        raise cut_off_refusal(board, passed[0], str(len(passed) - 1 or ""))
    lift(board, passed, instruction.reason)


def cut_off_refusal(board: Board, job: Job, others: str) -> Refusal:
    """`others` is how many more there are, if any."""
    assert job.stop_at
    more = f", and {others} more" if others else ""
    return Refusal(
        f"That would run {board.path_of(job)} after its cut-off, "
        f"{board.run_of(job).timetable.spell(job.stop_at)}{more}. It has to be forced, with a reason.",
        code="confirmation_required",
        flags="Repeat it with --force and a --reason.",
    )
