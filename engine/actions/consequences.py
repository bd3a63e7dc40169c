from config.hints import wake
from engine.passes.settle import settle
from engine.passes.starting import start_on_platform
from engine.passes.waiting import enqueue
from engine.rules.lanes import Kind, Lane
from engine.rules.rerun import HEAL
from scheduling.board import Board


def follow_through(board: Board) -> None:
    """Carry an action to every level, so that it is whole when it returns. New work is left to a pass."""
    settle(board)
    while healing := [job for job in board.newly_queued.values() if job.resume == HEAL and job.lane]:
        for job in healing:
            enqueue(board, job)
            board.newly_queued.pop(job.pk, None)
            if job.lane == str(Lane(Kind.PLATFORM)):
                start_on_platform(board, job)
        settle(board)
    wake(board.environment.pk)
