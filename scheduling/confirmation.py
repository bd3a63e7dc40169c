"""A job with `rerun: confirm` runs a second time for its date only when somebody has said so, and why."""

import json
from collections.abc import Iterable, Sequence

from django.db.models import Min, Q, QuerySet

from scheduling.beneath import jobs_by_level
from scheduling.board import Board
from scheduling.identity import digest, has_vanished, identity_of, is_superseded, route_of
from scheduling.models import Execution, Job, Run
from scheduling.rules.names import without_ordinals
from scheduling.rules.statuses import UNSTARTED, JobStatus
from scheduling.transitions import record
from workflows.rules.errors import Refusal
from workflows.rules.references import name_key
from workflows.rules.task_definition import JobType

HELD_FOR_CONFIRMATION = (
    "It has already run for this date. To run it again, force its release and give a reason."
)
HAS_RUN = Q(attempts__gt=0, options__rerun="confirm")


def note_execution(board: Board, job: Job) -> None:
    if job.options.get("rerun"):
        _store_execution(board, job)
        board.set(job, confirmed=False)


def identify_executions(board: Board, run_ids: Iterable[int]) -> None:
    """0.1.0 stored only a path. The identity can be added until the job is deleted, so call this before."""
    ran = Job.objects.filter(HAS_RUN, run__in=run_ids)
    for job in board.jobs(ran):
        if _executions(board, job).filter(job=_path_digest(board, job), identity="").delete()[0]:
            _store_execution(board, job)


def _store_execution(board: Board, job: Job) -> None:
    run = board.run_of(job)
    Execution.objects.update_or_create(
        environment=board.environment,
        schedule_date=run.schedule_date,
        job=_path_digest(board, job),
        built_job_id=job.pk,
        defaults={
            "path": board.path_of(job),
            "identity": identity_of(board, job),
            "route": route_of(board, job),
            "top_workflow_id": board.run(run.top_id).workflow_id,
            "task": _task_digest(job),
            "ran_at": board.now,
            "excused": False,
        },
    )


def needs_confirmation(board: Board, job: Job) -> bool:
    return bool(reason_to_hold(board, job))


def reason_to_hold(board: Board, job: Job) -> str:
    """Empty if the job may start unasked."""
    if (
        not job.options.get("rerun")
        or job.confirmed
        or job.status not in UNSTARTED - {JobStatus.JOB_TO_BE_SKIPPED}
    ):
        return ""
    if _has_run(board, job):
        return HELD_FOR_CONFIRMATION
    if former := _possible_former_path(board, job):
        return f"{_doubt(former)} To run it, force its release and give a reason."
    return ""


def confirm(board: Board, jobs: Iterable[Job], *, force: bool, reason: str) -> None:
    """Let those of `jobs` that have run already run again, or refuse the whole change."""
    again = [job for job in jobs if needs_confirmation(board, job)]
    _require_consent(board, again, force=force, reason=reason)
    for job in again:
        board.set(job, confirmed=True)
        record(board, job, "confirm", reason=reason)


def guarded_that_ran(board: Board, runs: QuerySet[Run]) -> list[Job]:
    return [job for level in jobs_by_level(runs) for job in board.jobs(level.filter(HAS_RUN).order_by("pk"))]


def excuse(board: Board, jobs: Sequence[Job], reason: str) -> None:
    """Lets the jobs that are built in place of these, which are of one date, run once more."""
    if not jobs:
        return
    executions = _executions(board, jobs[0])
    executions.filter(identity__in=[identity_of(board, job) for job in jobs]).update(excused=True)
    for job in jobs:
        record(board, job, "confirm", reason=reason)


def _require_consent(board: Board, again: list[Job], *, force: bool, reason: str) -> None:
    if again and not (force and reason.strip()):
        raise confirmation_refusal(board, again[0], str(len(again) - 1 or ""))


def confirmation_refusal(board: Board, first: Job, others: str) -> Refusal:
    """`others` is how many more there are, if any."""
    more = f" and {others} more" if others else ""
    former = "" if _has_run(board, first) else _possible_former_path(board, first)
    return Refusal(
        f"That {'might' if former else 'would'} run {board.path_of(first)}{more} a second time "
        f"for {board.run_of(first).schedule_date}, and it has `rerun: confirm`. "
        f"{_doubt(former) + ' ' if former else ''}It has to be forced, with a reason.",
        code="confirmation_required",
        flags="Repeat it with --force and a --reason.",
    )


def _has_run(board: Board, job: Job) -> bool:
    executions = _executions(board, job)
    # The path counts too: a workflow that is deleted and applied again keeps its name and not its id.
    if (job.attempts and job.runs_on_agent) or executions.filter(job=_path_digest(board, job)).exists():
        return True
    alike = executions.filter(identity=identity_of(board, job), excused=False)
    return any(not _is_twin(board, job, pk) for pk in alike.values_list("built_job_id", flat=True))


def _is_twin(board: Board, job: Job, other_id: int | None) -> bool:
    """An input that holds one message twice asks for the work twice."""
    other = board.jobs(Job.objects.filter(pk=other_id or 0))
    if not other or other[0].run_id == job.run_id or is_superseded(board, other[0]):
        return False
    return not _for_each_jobs_above(board, job).isdisjoint(_for_each_jobs_above(board, other[0]))


def _for_each_jobs_above(board: Board, job: Job) -> set[Job]:
    return {above for above in board.ancestors(board.run_of(job)) if above.type == JobType.FOR_EACH}


def _possible_former_path(board: Board, job: Job) -> str:
    """A job in a file has no identity but its name, so one that ran and is gone may be this one, renamed."""
    run = board.run_of(job)
    related = Q(top_workflow_id=board.run(run.top_id).workflow_id) | Q(task=_task_digest(job))
    earlier = (
        _executions(board, job)
        .filter(related, ran_at__lte=run.built_at, excused=False)
        .exclude(route=route_of(board, job))
    )
    for route, path in earlier.values_list("route").annotate(first=Min("path")).order_by("first"):
        if has_vanished(board, route, run.schedule_date):
            return path
    return ""


def _doubt(former_path: str) -> str:
    return f"It may be {former_path} under a new name, which has already run for this date and is gone."


def _executions(board: Board, job: Job) -> QuerySet[Execution]:
    on = board.run_of(job).schedule_date
    return Execution.objects.filter(environment=board.environment, schedule_date=on)


def _path_digest(board: Board, job: Job) -> str:
    return digest(name_key(without_ordinals(board.path_of(job))))


def _task_digest(job: Job) -> str:
    return digest(json.dumps(job.task, sort_keys=True))
