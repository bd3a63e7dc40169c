"""Which runs an operator still has an interest in, whatever their schedule date."""

from datetime import date, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from deployments.models import Environment
from scheduling.models import Run
from scheduling.rules.statuses import RunStatus

LOOK_BACK = timedelta(days=14)
JUST_ENDED = timedelta(hours=12)


def unfinished_runs(environment: Environment) -> QuerySet[Run]:
    return Run.objects.filter(environment=environment, finished_at=None)


def runs_of_open_dates(environment: Environment) -> QuerySet[Run]:
    """Those of the last days, of days to come, and of any older date that has not finished."""
    since = environment.today(timezone.now()) - LOOK_BACK
    runs = Run.objects.filter(environment=environment)
    dates: set[date] = set(unfinished_runs(environment).values_list("schedule_date", flat=True).distinct())
    dates |= set(runs.filter(schedule_date__gte=since).values_list("schedule_date", flat=True).distinct())
    return runs.filter(schedule_date__in=dates)


def current_runs(environment: Environment) -> QuerySet[Run]:
    """The tops of the trees that are today's, unfinished, failed or only just over."""
    now = timezone.now()
    return runs_of_open_dates(environment).filter(
        Q(schedule_date=environment.today(now))
        | Q(finished_at=None)
        | Q(finished_at__gte=now - JUST_ENDED)
        | Q(status=RunStatus.FAILED),
        parent_job=None,
    )
