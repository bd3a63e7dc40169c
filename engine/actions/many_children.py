"""A restart is refused or forced as a whole, even where it leaves a for-each job's children to later passes."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from engine.actions.cut_offs import cut_off_refusal
from engine.actions.instruction import Instruction
from engine.passes.consent import Consent, keep_consent
from engine.passes.rearm import unfinished_children
from engine.passes.requeueing import REBUILD, requeue
from scheduling.beneath import jobs_by_level
from scheduling.board import Board
from scheduling.confirmation import HAS_RUN, confirmation_refusal
from scheduling.models import Job, Run

# A refusal counts no further, since it holds the lock while it does.
MOST_COUNTED = 1000


def ask_for_put_off(board: Board, for_each_jobs: Iterable[Job], instruction: Instruction) -> None:
    """For those whose failed children will be reset when their turn comes."""
    consent = Consent.of(board, force=instruction.force, reason=instruction.reason)
    for job in for_each_jobs:
        if consent:
            keep_consent(board, job, consent)
            continue
        cut_off = Q(stop_at__lte=board.now)
        levels = jobs_by_level(unfinished_children(board, job), only_failed=True)
        found = _some(levels, cut_off | (HAS_RUN & Q(confirmed=False)))
        if late := list(
            Job.objects.filter(cut_off, pk__in=found).values_list("pk", flat=True) if found else ()
        ):
            raise cut_off_refusal(board, board.job(min(late)), _others(late, found))
        if found:
            raise confirmation_refusal(board, board.job(min(found)), _others(found, found))


def rebuild_children(board: Board, job: Job, instruction: Instruction) -> None:
    consent = Consent.of(board, force=instruction.force, reason=instruction.reason)
    board.flush()
    children = Run.objects.filter(parent_job=job, superseded=False)
    if not consent and (found := _some(jobs_by_level(children), HAS_RUN)):
        raise confirmation_refusal(board, board.job(min(found)), _others(found, found))
    requeue(board, job, REBUILD, consent)


def _some(levels: Iterable[QuerySet[Job]], wanted: Q) -> list[int]:
    found: list[int] = []
    for jobs in levels:
        found += jobs.filter(wanted).values_list("pk", flat=True)[: MOST_COUNTED + 1 - len(found)]
        if len(found) > MOST_COUNTED:
            break
    return found


def _others(named: list[int], found: list[int]) -> str:
    if len(named) == 1:
        return ""
    return f"{'at least ' if len(found) > MOST_COUNTED else ''}{len(named) - 1:,}"
