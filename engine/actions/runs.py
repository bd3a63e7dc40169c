"""An operator's actions on a run."""

from dataclasses import replace

from engine.actions.consequences import follow_through
from engine.actions.cut_offs import lift_cut_offs
from engine.actions.guards import check_run_action
from engine.actions.instruction import Instruction
from engine.actions.many_children import ask_for_put_off
from engine.gates.guards import check_gates_of_cancelled
from engine.passes.containers import follow_reopened, start_run
from engine.passes.rearm import reset_run
from engine.passes.resuming import resume_above
from engine.passes.stopping import cancel_run
from engine.rules.rerun import Mode
from scheduling.board import Board, locked_board
from scheduling.confirmation import confirm
from scheduling.models import Run
from scheduling.seen import check_seen, note_intervention
from scheduling.transitions import move_open_run, record
from workflows.rules.access import Right
from workflows.rules.caller import Actor
from workflows.rules.errors import NotFound
from workflows.rules.reasons import authorise_with_reason


def act_on_run(run: Run, instruction: Instruction, *, actor: Actor) -> Run:
    caller = authorise_with_reason(actor, Right.OPERATE, run.environment, instruction.reason)
    with locked_board(run.environment_id, caller) as board:
        found = board.runs(Run.objects.filter(pk=run.pk))
        if not found:
            raise NotFound(f"Run {run.pk} has been deleted.")
        apply_to_run(board, found[0], replace(instruction, reason=caller.reason))
    return found[0]


def apply_to_run(board: Board, run: Run, instruction: Instruction) -> None:
    action = instruction.action
    check_seen(board, run, instruction.seen)
    if action in ("hold", "cancel"):
        resume_above(board, run)
    before = run.status
    check_run_action(board, run, action)
    note_intervention(board, run)
    board.set(run, set_aside=False)
    if action not in ("hold", "release"):
        board.set(board.run(run.top_id), origin=instruction.origin)
    match action:
        case "hold" | "release":
            _set_hold(board, run, held=action == "hold")
        case "start":
            start_run(board, run, forced=True, placed=True)
            _set_hold(board, run, held=False)
        case "cancel":
            check_gates_of_cancelled(board, run)
            cancel_run(board, run, instruction.account("Cancelled", board.actor), drain=instruction.drain)
        case "restart":
            _restart(board, run, instruction)
        case _:
            raise ValueError(f"{action} is an operation of its own.")
    follow_through(board)
    record(board, run, action, before=before, after=run.status, reason=instruction.reason)


def _set_hold(board: Board, run: Run, *, held: bool) -> None:
    waits_for_its_date = not (held or run.started or run.is_nested)
    move_open_run(board, run, held=held, due_at=run.timetable.opening if waits_for_its_date else None)
    if parent := board.parent_of(run):
        board.review(parent)  # Its timeout stands still during the hold.
    level = [run]
    while level:
        board.flush()
        beneath = Run.objects.filter(parent_job__run__in=level, finished_at=None)
        level = board.runs(beneath)
        for nested in level:
            above = board.run_of(next(board.ancestors(nested)))
            move_open_run(board, nested, parent_held=above.is_holding)


def _restart(board: Board, run: Run, instruction: Instruction) -> None:
    reset = reset_run(board, run, Mode.FAILED, instruction.account("Restarted", board.actor))
    ask_for_put_off(board, reset.put_off, instruction)
    lift_cut_offs(board, list(board.jobs_to_review.values()), instruction)
    confirm(board, list(board.jobs_to_review.values()), force=instruction.force, reason=instruction.reason)
    if parent := board.parent_of(run):
        follow_reopened(board, parent, run)
