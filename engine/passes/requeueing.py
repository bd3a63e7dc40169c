"""Puts a for-each job's messages back in line for a cycle, a retry or a restart, or drops them for a rebuild.

The first slice is done at once. What is left is noted in `Job.progress`, and the job starts no child until it is done.
"""

from typing import Any

from django.db.models import Q

from engine.models import Item
from engine.passes.consent import Consent
from engine.passes.items import items_after, leave_behind, queue_again
from engine.passes.slices import SLICE, go_on_later, has_room, noted, progress_with, spend
from engine.rules.for_each import ItemState
from engine.rules.rerun import Mode
from scheduling.board import Board
from scheduling.confirmation import excuse, guarded_that_ran
from scheduling.messages import PAGE
from scheduling.models import Job, Run

REBUILD = "rebuild"
ITEMS_PER_UPDATE = 2000
EXCUSED_AT_ONCE = 50
_OWED = "requeueing"


def requeue(board: Board, job: Job, mode: str, consent: Consent | None = None) -> None:
    """`mode` is how each child is reset when its turn comes. With none, the failed ones have been reset.

    `consent` is to a rebuild's running again what has `rerun: confirm`.
    """
    owed = noted(job, _OWED) or []
    if mode in (Mode.ALL, Mode.RECYCLE, REBUILD):
        # Which children run again is known only when the job has read its input anew.
        board.set(job, input_fixed=False, progress=None)
    _note(board, job, _after_a_slice(board, job, [*owed, [mode, 0, *(consent or ())]]))


def is_requeueing(job: Job) -> bool:
    return bool(noted(job, _OWED))


def go_on_requeueing(board: Board, job: Job, *, at_once: bool = False) -> None:
    owed = noted(job, _OWED)
    while owed and (at_once or has_room(board)):
        owed = _after_a_slice(board, job, owed)
        if not owed:
            board.review(job)
    _note(board, job, owed)


def _note(board: Board, job: Job, owed: list[list[Any]] | None) -> None:
    if owed:
        go_on_later(board, job, progress_with(job, _OWED, owed))
    else:
        board.set(job, progress=progress_with(job, _OWED, None) or None)


def _after_a_slice(board: Board, job: Job, owed: list[list[Any]]) -> list[list[Any]]:
    """`owed` has each mode that was asked for, in order, with the last message that it has reached and any consent."""
    (mode, after, *consent), *later = owed
    if consent:
        _excuse_and_leave_behind(board, items_after(job, 0, EXCUSED_AT_ONCE), Consent(*consent))
    elif mode == REBUILD:
        leave_behind(board, items_after(job, 0, PAGE))
    else:
        page = Item.objects.filter(job_id=job.pk, index__gt=after, index__lte=after + ITEMS_PER_UPDATE)
        queue_again(page.filter(_taken_by(mode)), mode)
        after += ITEMS_PER_UPDATE
    if not items_after(job, after, 1):
        return later
    spend(board, units=SLICE)
    return [[mode, after, *consent], *later]


def _excuse_and_leave_behind(board: Board, items: list[Item], consent: Consent) -> None:
    children = Run.objects.filter(pk__in=[item.run_id for item in items if item.run_id])
    with consent.in_their_name(board):
        excuse(board, guarded_that_ran(board, children), consent.reason)
    leave_behind(board, items)


def _taken_by(mode: str) -> Q:
    if mode in (Mode.ALL, Mode.RECYCLE):
        return Q()
    failed = Q(state=ItemState.FAILED)
    awaits_its_turn = Q(state=ItemState.PENDING, run__isnull=False) & ~Q(resume__in=(Mode.ALL, Mode.RECYCLE))
    return failed | awaits_its_turn if mode else failed
