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
    return Run.objects.filter(environment=environment, schedule_date__in=_open_dates(environment))


def _open_dates(environment: Environment) -> set[date]:
    """The last days, the days to come, and any older date that has not finished."""
    since = environment.today(timezone.now()) - LOOK_BACK
    runs = Run.objects.filter(environment=environment)
    dates: set[date] = set(unfinished_runs(environment).values_list("schedule_date", flat=True).distinct())
    dates |= set(runs.filter(schedule_date__gte=since).values_list("schedule_date", flat=True).distinct())
    return dates


def failed_runs(environment: Environment) -> QuerySet[Run]:
    """The tops of the trees that stand failed, however old."""
    return Run.objects.filter(environment=environment, depth=0, status=RunStatus.FAILED)


def older_failures(environment: Environment) -> int:
    """How many of them lie before the open dates."""
    return failed_runs(environment).exclude(schedule_date__in=_open_dates(environment)).count()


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
