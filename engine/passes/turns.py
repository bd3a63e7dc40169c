"""Lets the next run of each exclusive workflow go when its turn has come."""

from engine.passes.containers import start_run
from engine.passes.date_order import must_wait_in_line
from engine.passes.faulty_rows import blaming
from scheduling import rows
from scheduling.board import Board
from scheduling.models import Run
from scheduling.rules.turns import Turn
from scheduling.transitions import move_open_run

# The waiting runs that no unfinished run is ahead of. With each comes its workflow, if one of its jobs is known to
# wait for an earlier date of that. This only spares reading runs that must wait: `must_wait_in_line` decides.
_FIRST_WAITERS = """
    SELECT id, (
        SELECT awaits_workflow FROM scheduling_job
        WHERE run_id = waiter.id AND awaits_workflow > '' AND awaits_job > ''
        AND (awaits_workflow = waiter.workflow_key
            OR REPLACE(awaits_workflow, '-', '') = REPLACE(CAST(waiter.workflow_id AS TEXT), '-', ''))
        AND (awaits_date IS NULL OR awaits_date < waiter.schedule_date) AND waiter.workflow_id IS NOT NULL
        AND finished_at IS NULL AND NOT forced AND NOT set_aside AND (due_at IS NULL OR due_at > %s)
        LIMIT 1
    ) FROM scheduling_run waiter
    WHERE environment_id = %s AND turn = 'waiting' AND NOT set_aside AND (workflow_id IS NULL OR id IN (
        SELECT (
            SELECT id FROM scheduling_run
            WHERE workflow_id = line.workflow_id AND finished_at IS NULL AND environment_id = line.environment_id
            AND (started OR turn IN ('in_line', 'waiting')) ORDER BY started DESC, schedule_date, id LIMIT 1
        ) FROM (
            SELECT DISTINCT environment_id, workflow_id FROM scheduling_run
            WHERE environment_id = %s AND turn = 'waiting'
        ) AS line
    ))
    ORDER BY schedule_date DESC, id DESC
"""


def give_turns(board: Board) -> bool:
    """Returns whether any run's turn came. Every whole pass asks, so no way of clearing the line can be missed."""
    if not (board.runs_await_turns and (board.whole or board.has_met_turns())):
        return False
    board.flush()
    called = False
    for run in _first_waiters(board):
        with blaming(run):
            if not must_wait_in_line(board, run):
                _call(board, run)
                called = True
    board.flush()
    return called


def _first_waiters(board: Board) -> list[Run]:
    found = rows.query(_FIRST_WAITERS, board.stored_now, board.environment.pk, board.environment.pk)
    return [board.run(pk) for pk, own_past in found if not own_past or board.news.mentions(own_past)]


def _call(board: Board, run: Run) -> None:
    if parent := board.parent_of(run):
        # A container that only resumes keeps its first start, and then its run does not begin anew.
        resumes = run.started_at and parent.started_at and parent.started_at <= run.started_at
        start_run(board, run, begins=not resumes)
    else:
        # It has still to win a place under maxRunningRuns.
        due_at = None if run.held else min(run.timetable.opening, board.now)
        move_open_run(board, run, turn=Turn.IN_LINE.value, due_at=due_at)
