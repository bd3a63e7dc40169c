"""Which of a workflow's jobs are built on a date, and how."""

from dataclasses import dataclass

from scheduling.rules.statuses import JobStatus
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.job_definition import JobDefinition


class NothingQualifies(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Qualified:
    job: JobDefinition
    status: JobStatus = JobStatus.WAIT_TO_START


def qualifying_jobs(definition: WorkflowDefinition) -> list[Qualified]:
    qualified = [Qualified(job) for job in definition.jobs if not job.disabled]
    if not qualified:
        raise NothingQualifies("every job is disabled")
    return qualified
