"""Which of a workflow's jobs are built on a date, and how."""

from dataclasses import dataclass
from datetime import date

from scheduling.rules.statuses import JobStatus
from workflows.rules.business_calendar import Calendars
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.firing import fires
from workflows.rules.frequency import JobFrequency
from workflows.rules.job_definition import JobDefinition

_BUILT_AS = {
    "released": JobStatus.WAIT_TO_START,
    "hold": JobStatus.ON_HOLD,
    "skip": JobStatus.JOB_TO_BE_SKIPPED,
}


class NothingQualifies(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Qualified:
    job: JobDefinition
    status: JobStatus = JobStatus.WAIT_TO_START


def qualifying_jobs(
    definition: WorkflowDefinition,
    on: date,
    calendars: Calendars,
    *,
    inherited: str = "",
    by_hand: bool = False,
) -> list[Qualified]:
    """Raises `NothingQualifies`. `inherited` names the calendar of the run that embeds this one."""
    calendar = calendars.named(definition.calendar or inherited)
    if definition.frequencies and not any(
        fires(frequency, on, calendar, calendars, by_hand=by_hand) for frequency in definition.frequencies
    ):
        raise NothingQualifies("no frequency fired")
    qualified, why_none = [], "every job is disabled"
    for job in (job for job in definition.jobs if not job.disabled):
        winner = next((each for each in job.frequencies if fires(each, on, calendar, calendars)), None)
        if not job.frequencies:
            qualified.append(Qualified(job))
        elif winner is None:
            why_none = "no frequency fired"
        elif winner.build != "disabled":
            qualified.append(_built_by(winner, job))
    if not qualified:
        raise NothingQualifies(why_none)
    return qualified


def _built_by(frequency: JobFrequency, job: JobDefinition) -> Qualified:
    if frequency.start is not None:
        job = job.model_copy(update={"start": frequency.start})
    return Qualified(job, _BUILT_AS[frequency.build])
