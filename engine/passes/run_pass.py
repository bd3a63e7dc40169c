"""One round of the engine for one environment: settle what ended, start what may start."""

import logging

from config.hints import wake
from engine.passes.dispatch import Dispatcher
from engine.passes.faulty_rows import FaultyRow, set_aside
from engine.passes.places import admit
from engine.passes.reports import read_reports
from engine.passes.settle import settle
from scheduling.board import Board, locked_board
from scheduling.models import Job

logger = logging.getLogger(__name__)

# These keep the lock short. What is left over goes to the next pass, which follows at once.
MAX_DUE_JOBS = 1000
MAX_ROUNDS = 50


def run_pass(environment_id: int) -> None:
    fault, culprits = None, set()
    while True:
        try:
            with locked_board(environment_id) as board:
                if fault:
                    set_aside(board, fault)
                    settle(board)
                else:
                    advance(board)
                    return
            fault = None
        except FaultyRow as found:
            if found.row in culprits:
                raise
            logger.exception("%s raised, and is set aside.", found)
            fault = found
            culprits.add(found.row)


def advance(board: Board) -> None:
    dispatcher = Dispatcher(board, freed=read_reports(board))
    due = Job.objects.filter(environment=board.environment, due_at__lte=board.now).order_by("due_at")
    jobs = board.jobs(due[:MAX_DUE_JOBS])
    for job in jobs:
        board.review(job)
    if not _take_rounds(board, dispatcher) or len(jobs) == MAX_DUE_JOBS:
        wake(board.environment.pk)


def _take_rounds(board: Board, dispatcher: Dispatcher) -> bool:
    """Returns whether the board came to rest."""
    settle(board)
    for _ in range(MAX_ROUNDS):
        placed = admit(board)
        more = bool(board.runs_to_review)
        settle(board)
        more |= dispatcher.dispatch(placed)
        settle(board)
        if not more:
            return True
    return False
