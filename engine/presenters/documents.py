"""The JSON of a run and of a job, which the commands and the API share."""

from typing import Any

from django.db.models import QuerySet

from engine.presenters.tree import RunTree, deleted_meanwhile, for_presenting
from engine.presenters.waiting import Circumstances
from engine.rules.actions import job_actions
from engine.rules.warning import shows_warning
from scheduling.messages import message_values
from scheduling.models import Job, Run

Document = dict[str, Any]


def present_run(run: Run) -> Document:
    """The run as it is now, with its jobs and every run beneath them."""
    tree = RunTree(run)
    return _run(tree.run, tree, Circumstances(run.environment_id))


def present_runs(runs: QuerySet[Run]) -> list[Document]:
    """Without their jobs."""
    return [_summary(run) for run in for_presenting(runs)]


def present_job(job: Job) -> Document:
    tree = RunTree(job.run)
    for current in tree.jobs_of(tree.run):
        if current.pk == job.pk:
            return _job(current, tree, Circumstances(job.environment_id))
    raise deleted_meanwhile(job.run)


def _summary(run: Any) -> Document:
    """`run` carries the annotations of `for_presenting`."""
    is_child = run.index > 0
    return {
        "id": run.pk,
        "workflow": run.workflow_name,
        "name": run.name,
        "full_name": run.name if run.depth else None,
        "hierarchy_path": run.path or None,
        "environment": run.environment_name,
        "schedule_date": run.schedule_date,
        "version": run.version,
        "status": run.status,
        "depth": run.depth,
        "parent_job": run.parent_job_id,
        "labels": {"depth": run.depth, "parentExecutionId": run.parent_run_id} if is_child else {},
        "results": message_values(run.output),
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


def _run(run: Run, tree: RunTree, circumstances: Circumstances) -> Document:
    return _summary(run) | {"jobs": [_job(job, tree, circumstances) for job in tree.jobs_of(run)]}


def _job(job: Job, tree: RunTree, circumstances: Circumstances) -> Document:
    return {
        "id": job.pk,
        "name": job.name,
        "type": job.type,
        "status": job.status,
        "waiting_reason": circumstances.waiting_reason(job) or None,
        "termination_description": job.description or None,
        "warning": shows_warning(job.status, expansion_failed=job.expansion_failed),
        "late": job.late or None,
        "planned_start": job.not_before or job.planned_start,
        "attempts": job.attempts,
        "exit_code": job.exit_code,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
        "actions": job_actions(job.status),
        "messages": message_values(job.output),
        "nested_runs": [_run(nested, tree, circumstances) for nested in tree.runs_under(job)],
    }
