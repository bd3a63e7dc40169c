from datetime import date, datetime, timedelta

from django.db import models

from deployments.rules.clock import schedule_date_at
from deployments.rules.windows import Window
from workflows.models import Version, Workflow
from workflows.models.named import Named


class Environment(Named):
    time_zone = models.CharField(max_length=128, default="UTC")
    day_starts_at = models.DurationField(default=timedelta(0))
    require_pinned = models.BooleanField(default=False)
    max_running_jobs = models.PositiveIntegerField(default=100)
    max_running_runs = models.PositiveIntegerField(null=True, blank=True)
    resources = models.JSONField(default=dict, blank=True)
    properties = models.JSONField(default=dict, blank=True)
    transform_rules = models.JSONField(default=list, blank=True)

    def today(self, now: datetime) -> date:
        return schedule_date_at(now, self.time_zone, self.day_starts_at)


class Deployment(models.Model):
    """A workflow made available in an environment for a window of schedule dates."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="deployments")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="deployments")
    first_date = models.DateField(null=True, blank=True)
    last_date = models.DateField(null=True, blank=True)
    pinned_version = models.ForeignKey(
        Version, models.RESTRICT, null=True, blank=True, help_text="Empty to follow the latest version."
    )
    active = models.BooleanField(default=True)
    rules = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(first_date__lte=models.F("last_date")), name="window_ends_after_it_starts"
            )
        ]

    def __str__(self) -> str:
        return f"'{self.workflow}' in {self.environment} {self.window}"

    @property
    def window(self) -> Window:
        return Window(self.first_date, self.last_date)

    @window.setter
    def window(self, window: Window) -> None:
        self.first_date, self.last_date = window.first, window.last

    def is_live(self, today: date) -> bool:
        return self.active and self.window.overlaps(Window(first=today))
