from django.db import models


class NightlyBuild(models.Model):
    """The report of an environment's nightly build on one day, or the record that the day was missed."""

    environment = models.ForeignKey("deployments.Environment", models.CASCADE)
    date = models.DateField()
    missed = models.BooleanField(default=False)
    report = models.JSONField(default=dict)
    finished_at = models.DateTimeField()

    class Meta:
        ordering = ["-date"]
        constraints = [models.UniqueConstraint(fields=["environment", "date"], name="nightly_build_once")]

    def __str__(self) -> str:
        return f"The nightly build of {self.date}"


class AutoBuilt(models.Model):
    """Outlives the run, so that the nightly build does not bring back one that an operator deleted."""

    environment = models.ForeignKey("deployments.Environment", models.CASCADE, db_index=False)
    workflow = models.ForeignKey("workflows.Workflow", models.CASCADE)
    schedule_date = models.DateField()
    instance = models.CharField(max_length=128, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["environment", "workflow", "schedule_date", "instance"], name="auto_built_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.workflow_id} for {self.schedule_date}"
