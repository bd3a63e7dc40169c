"""A job's output as it arrives, attempt after attempt."""

from collections.abc import Iterator
from time import sleep

from engine.logs import read_log, started_attempts
from engine.models import Attempt
from engine.presenters.tree import deleted_meanwhile
from scheduling.models import Job
from scheduling.rules.statuses import ENDED
from workflows.rules.errors import NotFound

POLL_SECONDS = 0.1


def chosen_attempt(job: Job, number: int | None) -> Attempt | None:
    """The numbered attempt, or else the latest, if there is one."""
    attempts = [each for each in started_attempts(job) if number in (None, each.number)]
    if number is not None and not attempts:
        raise NotFound(f"Job {job.pk} has no attempt {number}. It has started {job.attempts}.")
    return attempts[-1] if attempts else None


def follow_attempt(attempt: Attempt) -> Iterator[bytes]:
    read_to = 0
    while True:
        # Asked before reading, or the last output could arrive between the two.
        live = Attempt.objects.filter(pk=attempt.pk, open=True).exists()
        part = read_log(attempt, read_to)
        read_to = part.end
        yield part.data
        if not live:
            return
        sleep(POLL_SECONDS)


def follow_job(job: Job) -> Iterator[bytes]:
    """From its latest attempt, through any retries and cycles, until the job ends."""
    done = {attempt.pk for attempt in started_attempts(job)[:-1]}
    while status := Job.objects.filter(pk=job.pk).values_list("status", flat=True).first():
        for attempt in started_attempts(job):
            if attempt.pk not in done:
                done.add(attempt.pk)
                yield from follow_attempt(attempt)
        if status in ENDED:
            return
        sleep(POLL_SECONDS)
    raise deleted_meanwhile(job.run)
