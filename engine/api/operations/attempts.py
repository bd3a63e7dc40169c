"""A job's attempts, and what they printed."""

from django.db.models import BigIntegerField
from rest_framework import serializers as s

from engine.api.base import Input
from engine.api.operations.shapes import Shape
from engine.logs import LogPart, read_log
from engine.models import Attempt
from engine.presenters.documents import Document
from engine.terminal.log_stream import chosen_attempt
from scheduling.models import Job
from workflows.rules.errors import Refusal


class JobAttempt(Shape):
    number = s.IntegerField()
    agent = s.CharField()
    command = s.CharField(allow_null=True)
    edited = s.BooleanField()
    ending = s.CharField(allow_null=True)
    exit_code = s.IntegerField(allow_null=True)
    detail = s.CharField(allow_null=True)
    queued_at = s.DateTimeField()
    started_at = s.DateTimeField()
    finished_at = s.DateTimeField(allow_null=True)


class LogQuery(Input):
    attempt = s.IntegerField(required=False, min_value=1, help_text="By default, the latest.")
    after = s.IntegerField(
        required=False,
        min_value=0,
        max_value=BigIntegerField.MAX_BIGINT,
        help_text="The `end` of an earlier answer.",
    )


class JobLog(Shape):
    id = s.IntegerField()
    job = s.CharField()
    attempt = s.IntegerField(allow_null=True)
    log = s.CharField(allow_blank=True)
    end = s.IntegerField()
    finished = s.BooleanField(help_text="Nothing more will be added to it.")


def present_attempt(attempt: Attempt) -> Document:
    return {
        "number": attempt.number,
        "agent": attempt.agent.name,
        "command": attempt.order["parameters"].get("command"),
        "edited": attempt.edited,
        "ending": attempt.ending or None,
        "exit_code": attempt.exit_code,
        "detail": attempt.detail or None,
        "queued_at": attempt.queued_at,
        "started_at": attempt.started_at,
        "finished_at": attempt.finished_at,
    }


def present_log(job: Job, attempt: int | None = None, after: int = 0) -> Document:
    if not job.runs_on_agent:
        raise Refusal(f"'{job.name}' runs no command, so it has no log.", code="no_log")
    # Its state is read before its output, so a log that is called finished is whole.
    chosen = chosen_attempt(job, attempt)
    part = read_log(chosen, after) if chosen else LogPart(b"", 0)
    return {
        "id": job.pk,
        "job": job.name,
        "attempt": chosen.number if chosen else None,
        "log": part.text,
        "end": part.end,
        "finished": not chosen.unreported if chosen else job.has_ended,
    }
