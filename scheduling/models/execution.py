from django.db import models


class Execution(models.Model):
    """That a job with `rerun: confirm` has run for a date. It outlives the run, so no rebuild forgets it."""

    environment = models.ForeignKey("deployments.Environment", models.CASCADE, db_index=False)
    schedule_date = models.DateField()
    job = models.CharField(max_length=64, help_text="A digest of the job's path.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["environment", "schedule_date", "job"], name="execution_once")
        ]

    def __str__(self) -> str:
        return f"{self.job} for {self.schedule_date}"
