from datetime import date

from django.db import models

from deployments.models.environment import Environment
from deployments.rules.windows import Window
from workflows.models import Version, Workflow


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
