import uuid

from django.db import models
from django.db.models import Q

from engine.rules.attempts import AttemptState


class Attempt(models.Model):
    """One try at a job on an agent.

    The agent and the reaper move `state`, each by an UPDATE that names the state it expects. A pass reads
    it, changes the job to match, and copies it to `seen`.
    """

    # Never reused, even by a restored database, because it names the attempt's entry in a spool.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    job = models.ForeignKey("scheduling.Job", models.CASCADE, related_name="tries")
    environment = models.ForeignKey(
        "deployments.Environment", models.DO_NOTHING, db_index=False, db_constraint=False
    )
    agent = models.ForeignKey("scheduling.Agent", models.DO_NOTHING, db_index=False, db_constraint=False)
    number = models.PositiveIntegerField()
    order = models.JSONField(help_text="All that the agent needs to launch it.")
    edited = models.BooleanField(default=False, help_text="The job had been edited.")
    takes_slot = models.BooleanField(default=True)

    state = models.CharField(max_length=16, default=AttemptState.QUEUED.value)
    seen = models.CharField(max_length=16, default=AttemptState.QUEUED.value)
    open = models.BooleanField(default=True, help_text="No pass has yet seen it end.")
    unreported = models.BooleanField(default=True, help_text="Its agent may still have to do with it.")
    stop = models.BooleanField(default=False)
    spool = models.CharField(max_length=64, blank=True)

    ending = models.CharField(max_length=16, blank=True)
    exit_code = models.IntegerField(null=True)
    detail = models.TextField(blank=True)
    output = models.JSONField(default=list)

    queued_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["environment"], condition=Q(open=True), name="attempt_open"),
            models.Index(fields=["agent"], condition=Q(unreported=True), name="attempt_unreported"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.number} of job {self.job_id}"


class LogChunk(models.Model):
    """Bytes `start` to `end` of an attempt's output, with secrets masked. A gap is output that was dropped."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="chunks", db_index=False)
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "start"], name="log_chunk_once")]

    def __str__(self) -> str:
        return f"{self.attempt_id} [{self.start}:{self.end}]"
