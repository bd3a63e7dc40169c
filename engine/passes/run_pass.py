"""One round of the engine for one environment: settle what ended, start what may start."""

import logging
from collections import Counter
from contextlib import suppress

from django.db import Error
from django.utils import timezone

from config.hints import wake
from engine.models import PassFailure
from engine.passes.cut_offs import enforce_cut_offs
from engine.passes.dispatch import Dispatcher
from engine.passes.faulty_rows import FaultyRow, blaming_owners, cause_of, set_aside
from engine.passes.holds import end_lapsed_holds
from engine.passes.lanes import movable
from engine.passes.late_runs import watch_run_deadlines
from engine.passes.places import admit
from engine.passes.queue import stored_lanes
from engine.passes.reports import read_reports
from engine.passes.settle import settle
from engine.passes.survey import Survey, survey
from engine.passes.turns import give_turns
from engine.rules.lanes import Lane
from scheduling import rows
from scheduling.board import REJECTIONS, Board, locked_board
from scheduling.models import Job, Run
from workflows.rules.errors import NotFound

logger = logging.getLogger(__name__)

# These keep the lock short. What is left over goes to the next pass, which follows at once.
MAX_DUE_JOBS = 1000
MAX_ROUNDS = 50


def run_pass(environment_id: int) -> None:
    _take_pass(environment_id, whole=True)


def follow_reports(environment_id: int) -> None:
    """A pass that leaves alone what the end of an attempt cannot change. Anything else asks for a whole one."""
    _take_pass(environment_id, whole=False)


def _take_pass(environment_id: int, *, whole: bool) -> None:
    try:
        _pass_round_faults(environment_id, whole=whole)
    except NotFound:
        raise
    except Exception as error:
        _record_failure(environment_id, error)
        raise


def _pass_round_faults(environment_id: int, *, whole: bool) -> None:
    fault, singly = None, False
    blamed: Counter[Job | Run] = Counter()
    while True:
        try:
            with blaming_owners(), locked_board(environment_id) as board:
                board.writes_singly, board.whole = singly, whole
                if fault:
                    # If it is blamed again, its new status may be the very thing that is rejected.
                    set_aside(board, fault, keep_status=blamed[fault.row] > 1)
                    settle(board)
                else:
                    advance(board)
                    return
            fault = None
        except REJECTIONS:
            if singly:
                raise
            singly = True
        except FaultyRow as found:
            if isinstance(found.__cause__, REJECTIONS) and not singly:
                singly = True  # A batch of writes holds the changes of other rows too.
                continue
            blamed[found.row] += 1
            if blamed[found.row] > 2:
                raise
            logger.exception("%s raised, and is set aside.", found)
            fault = found


def _record_failure(environment_id: int, error: Exception) -> None:
    with suppress(Error):  # A database that is down cannot be told, and `doctor` sees that for itself.
        PassFailure.objects.update_or_create(
            environment_id=environment_id,
            defaults={"error": cause_of(error)},
            create_defaults={"error": cause_of(error), "since": timezone.now()},
        )


def advance(board: Board) -> None:
    work = survey(board)
    # A timer must not take a job that is running for one that has yet to start.
    board.whole |= work.due_jobs or work.due_runs or work.due_deadlines or work.failed_before
    if work.failed_before:  # Should this pass fail too, the deletion is rolled back with the rest.
        PassFailure.objects.filter(environment=board.environment).delete()
    freed = read_reports(board) if work.reports else set()
    end_lapsed_holds(board)
    due = _due_jobs(board) if work.due_jobs else []
    for job in due:
        board.review(job)
    dispatcher = Dispatcher(board, freed, _lanes(board, work))
    settle(board)
    enforce_cut_offs(board, due)
    if not _take_rounds(board, dispatcher, due_runs=work.due_runs) or len(due) == MAX_DUE_JOBS:
        wake(board.environment.pk)
    if work.due_deadlines:
        watch_run_deadlines(board)


def _lanes(board: Board, work: Survey) -> list[Lane]:
    if work.only_lane and not board.whole:  # The usual case while a queue drains.
        return movable([work.only_lane])
    return stored_lanes(board) if work.queued_jobs else []


def _due_jobs(board: Board) -> list[Job]:
    due = "environment_id = %s AND due_at <= %s ORDER BY due_at LIMIT %s"
    return board.jobs(rows.select(Job, due, board.environment.pk, board.stored_now, MAX_DUE_JOBS))


def _take_rounds(board: Board, dispatcher: Dispatcher, *, due_runs: bool) -> bool:
    """Returns whether the board came to rest."""
    settle(board)
    for _ in range(MAX_ROUNDS):
        due_runs |= give_turns(board)
        placed = admit(board) if due_runs or board.environment.max_running_runs else None
        due_runs = more = bool(board.runs_to_review)
        settle(board)
        more |= dispatcher.dispatch(placed)
        settle(board)
        if not more:
            return True
    return False
