"""How a run ends, once all its jobs have."""

from collections.abc import Sequence
from dataclasses import dataclass

from scheduling.rules.statuses import FAILED, Fault, JobStatus, RunStatus

CONTAINER_STATUS: dict[str, JobStatus] = {
    RunStatus.COMPLETED: JobStatus.FINISHED_OK,
    RunStatus.FAILED: JobStatus.FAILED,
    RunStatus.CANCELLED: JobStatus.CANCELLED,
}


@dataclass(frozen=True, slots=True)
class EndedJob:
    path: str
    status: str
    allow_failure: bool
    description: str
    inherited: bool
    fault: str


@dataclass(frozen=True, slots=True)
class Outcome:
    status: RunStatus
    description: str = ""
    fault: str = ""


def outcome_of(jobs: Sequence[EndedJob], *, cancelled: bool) -> Outcome:
    if cancelled:
        unknown_beneath = any(job.fault == Fault.UNKNOWN for job in jobs)
        return Outcome(RunStatus.CANCELLED, fault=Fault.UNKNOWN.value if unknown_beneath else "")
    if failed := [job for job in jobs if job.status in FAILED and not job.allow_failure]:
        unknown = [job for job in failed if job.fault == Fault.UNKNOWN]
        return Outcome(
            RunStatus.FAILED,
            _account((unknown or failed)[0], "Failed"),
            Fault.UNKNOWN.value if unknown else "",
        )
    if stopped := [job for job in jobs if job.status == JobStatus.CANCELLED]:
        return Outcome(RunStatus.CANCELLED, _account(stopped[0], "Cancelled"))
    return Outcome(RunStatus.COMPLETED)


def _account(job: EndedJob, verb: str) -> str:
    """Names the job at fault. A container's own description does so already."""
    return job.description if job.inherited else f"{verb} at {job.path}: {job.description or job.status}"
