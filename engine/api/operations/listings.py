"""Pages of runs and jobs, without their trees, in a number of queries that does not grow with the page."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from engine.presenters.documents import Document
from engine.presenters.waiting import Circumstances
from engine.rules.actions import job_actions
from engine.rules.warning import shows_warning
from scheduling.models import Job, Message, Run


def list_runs(runs: Sequence[Any]) -> list[Document]:
    """The runs carry the annotations of `for_presenting`."""
    outputs = _outputs(runs)
    return [
        {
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
            "labels": {"depth": run.depth, "parentExecutionId": run.parent_run_id} if run.index else {},
            "results": outputs[run.pk],
            "started_at": run.started_at,
            "finished_at": run.finished_at,
        }
        for run in runs
    ]


def list_jobs(jobs: Sequence[Job]) -> list[Document]:
    outputs, circumstances = _outputs(jobs), cache(Circumstances)
    return [
        {
            "id": job.pk,
            "name": job.name,
            "run": job.run.name,
            "run_id": job.run_id,
            "environment": job.run.environment.name,
            "schedule_date": job.run.schedule_date,
            "type": job.type,
            "status": job.status,
            "waiting_reason": circumstances(job.environment_id).waiting_reason(job) or None,
            "termination_description": job.description or None,
            "warning": shows_warning(job.status, expansion_failed=job.expansion_failed),
            "late": job.late or None,
            "planned_start": job.not_before or job.planned_start,
            "attempts": job.attempts,
            "exit_code": job.exit_code,
            "started_at": job.started_at,
            "finished_at": job.finished_at,
            "actions": job_actions(job.status),
            "messages": outputs[job.pk],
        }
        for job in jobs
    ]


def _outputs(rows: Sequence[Run | Job]) -> dict[int, list[Any]]:
    stored = Message.objects.filter(batch__in={key for row in rows for key, *_ in row.output})
    batches = defaultdict(list)
    for key, text in stored.order_by("batch", "index").values_list("batch", "text"):
        batches[key].append(json.loads(text))
    return {row.pk: [value for key, *_ in row.output for value in batches[key]] for row in rows}
