"""A job with `rerun: confirm` runs a second time for its date only when somebody has said so, and why."""

import hashlib
from collections.abc import Iterable
from typing import Any

from scheduling.board import Board
from scheduling.models import Execution, Job
from scheduling.rules.names import without_ordinals
from scheduling.rules.statuses import UNSTARTED, JobStatus
from scheduling.transitions import record
from workflows.rules.errors import Refusal
from workflows.rules.references import name_key

HELD_FOR_CONFIRMATION = (
    "It has already run for this date. To run it again, release it with --force and a reason."
)


def note_execution(board: Board, job: Job) -> None:
    if job.options.get("rerun"):
        Execution.objects.get_or_create(**_key(board, job))
        board.set(job, confirmed=False)


def needs_confirmation(board: Board, job: Job) -> bool:
    if (
        not job.options.get("rerun")
        or job.confirmed
        or job.status not in UNSTARTED - {JobStatus.JOB_TO_BE_SKIPPED}
    ):
        return False
    return Execution.objects.filter(**_key(board, job)).exists()


def confirm(board: Board, jobs: Iterable[Job], *, force: bool, reason: str) -> None:
    """Let those of `jobs` that have run already run again, or refuse the whole change."""
    again = [job for job in jobs if needs_confirmation(board, job)]
    if again and not (force and reason.strip()):
        more = f" and {len(again) - 1} more" if len(again) > 1 else ""
        raise Refusal(
            f"That would run {board.path_of(again[0])}{more} a second time for {board.run_of(again[0]).schedule_date}, "
            "and it has `rerun: confirm`. Repeat it with --force and a --reason.",
            code="confirmation_required",
        )
    for job in again:
        board.set(job, confirmed=True)
        record(board, job, "confirm", reason=reason)


def _key(board: Board, job: Job) -> dict[str, Any]:
    # `Close$0002` repeats the work of `Close`.
    digest = hashlib.sha256(name_key(without_ordinals(board.path_of(job))).encode()).hexdigest()
    return {"environment": board.environment, "schedule_date": board.run_of(job).schedule_date, "job": digest}
