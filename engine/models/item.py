from django.db import models

from engine.rules.for_each import ItemState


class Item(models.Model):
    """One message that a for-each job has taken, and what has become of it."""

    job = models.ForeignKey("scheduling.Job", models.CASCADE, related_name="items", db_index=False)
    index = models.PositiveIntegerField()
    message = models.TextField()
    state = models.CharField(max_length=8, default=ItemState.PENDING.value)
    run = models.OneToOneField("scheduling.Run", models.SET_NULL, null=True, related_name="item")
    resume = models.CharField(max_length=8, blank=True, help_text="How its run is reset when its turn comes.")
    deadline = models.DateTimeField(null=True)
    paused_at = models.DateTimeField(null=True, help_text="Since when its run is held in its own right.")
    result = models.TextField(blank=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "index"], name="item_once")]
        indexes = [models.Index(fields=["job", "state", "index"], name="item_by_state")]

    def __str__(self) -> str:
        return f"Message {self.index} of job {self.job_id}"
