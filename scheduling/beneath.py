"""Finds jobs at any depth beneath many runs, in the database and without loading those in between."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from scheduling.models import Job, Run
from scheduling.rules.statuses import FAILED, STOPPED, RunStatus
from workflows.rules.task_definition import JobType


def jobs_by_level(runs: QuerySet[Run], *, only_failed: bool = False) -> Iterator[QuerySet[Job]]:
    """With `only_failed`, those that a restart of what failed would reach."""
    followed = Q(status__in=FAILED | STOPPED) if only_failed else Q()
    entered = Q(index=0) | ~Q(status=RunStatus.COMPLETED) if only_failed else Q()
    while True:
        jobs = Job.objects.filter(followed, run__in=runs).order_by()
        yield jobs
        embedding = jobs.filter(type__in=(JobType.CONTAINER, JobType.FOR_EACH))
        if not embedding.exists():
            return
        runs = Run.objects.filter(entered, parent_job__in=embedding, superseded=False)
