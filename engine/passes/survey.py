"""One glance at which kinds of work an environment has, so that a pass asks for none that is not there."""

from typing import NamedTuple

from scheduling import rows
from scheduling.board import Board


def _first(table: str, column: str, condition: str, order: str = "") -> str:
    """One step in a partial index. For MIN or EXISTS, old statistics can make the planner read the index whole."""
    where = f"environment_id = %s AND {column} {condition}"
    return f"(SELECT {column} FROM scheduling_{table} WHERE {where} ORDER BY {column} {order} LIMIT 1)"


_SURVEY = f"""
    SELECT
        EXISTS (SELECT 1 FROM engine_attempt WHERE environment_id = %s AND open AND state <> seen),
        {_first("job", "due_at", "IS NOT NULL")} <= %s,
        {_first("run", "due_at", "IS NOT NULL")} <= %s,
        {_first("job", "lane", "> ''")},
        {_first("job", "awaits_workflow", "> ''")},
        EXISTS (SELECT 1 FROM scheduling_run WHERE environment_id = %s AND turn = 'waiting'),
        EXISTS (SELECT 1 FROM workflows_notification),
        EXISTS (SELECT 1 FROM engine_passfailure WHERE environment_id = %s),
        {_first("run", "late_at", "IS NOT NULL")} <= %s,
        {_first("job", "lane", "> ''", "DESC")}
"""


class Survey(NamedTuple):
    reports: bool
    due_jobs: bool
    due_runs: bool
    queued_jobs: bool
    dependents: bool
    turns: bool
    notifications: bool
    failed_before: bool = False
    due_deadlines: bool = False
    only_lane: str = ""  # If every queued job is in the same one.


def survey(board: Board) -> Survey:
    board.flush()
    here, now = board.environment.pk, board.stored_now
    [(*answers, last_lane)] = rows.query(
        _SURVEY, here, here, now, here, now, here, here, here, here, here, now, here
    )
    first_lane = answers[Survey._fields.index("queued_jobs")] or ""
    found = Survey._make([*map(bool, answers), first_lane if first_lane == last_lane else ""])
    board.may_have_dependents = found.dependents
    board.runs_await_turns = found.turns
    if not found.notifications:
        board.notifications = []
    return found
