"""Resets a for-each job's child when its turn comes, as the restart would have done had it reached so far."""

from engine.passes.consent import keep_consent, kept_consent
from engine.passes.cut_offs import lift, passed_cut_offs
from engine.passes.items import items_in, update_item
from engine.passes.rearm import reset_run
from engine.passes.requeueing import go_on_requeueing, is_requeueing
from engine.passes.slices import QUERY_COST, spend
from engine.rules.for_each import ItemState
from engine.rules.rerun import Mode
from scheduling.board import Board
from scheduling.confirmation import confirm
from scheduling.models import Job, Run


def resume_child(board: Board, job: Job, child: Run, mode: str) -> None:
    reset = reset_run(board, child, mode, "Its for-each job runs again.")
    if guarded := [each for each in reset.jobs if each.options.get("rerun")]:
        spend(board, units=QUERY_COST * len(guarded))
    if mode == Mode.FAILED and (consent := kept_consent(job)):
        with consent.in_their_name(board):
            lift(board, passed_cut_offs(board, reset.jobs, consent.given_at), consent.reason)
            confirm(board, guarded, force=True, reason=consent.reason)
        for nested in reset.put_off:
            keep_consent(board, nested, consent)


def resume_above(board: Board, run: Run) -> None:
    """Resets now each child around the run that awaits it, or the reset would undo what an operator does there."""
    for job, child in board.levels_down_to(run):
        if not child.index:
            continue
        if job.input_fixed and is_requeueing(job):
            go_on_requeueing(board, job, at_once=True)
        for item in items_in(job, ItemState.PENDING).filter(run=child, resume=Mode.FAILED):
            resume_child(board, job, child, item.resume)
            update_item(item, resume="")
