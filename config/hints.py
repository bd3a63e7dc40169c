"""Telling a worker that the database has work for it. A hint may be lost: a timer finds the work anyway."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.db import transaction

from config.broker_faults import diagnose

logger = logging.getLogger(__name__)

# Set by a process that hosts workers. No other can reach them through the embedded broker.
hosting = threading.Event()


class Queue(StrEnum):
    """Slow work has queues and workers of its own, so it never holds up a pass."""

    PASSES = "passes"
    BUILDS = "builds"
    NOTIFICATIONS = "notifications"
    PREDICTIONS = "predictions"
    HEARTBEAT = "heartbeat"


def agent_queue(agent_id: int) -> str:
    return f"agent.{agent_id}"


def hint(queue: str, task: str, *args: Any) -> None:
    """Publish once the current transaction has committed."""
    _after_commit(lambda: _publish(queue, task, args))


def hint_agent(agent_id: int, task: str, *, dials_in: bool) -> None:
    """An agent that dials in reads no queue, so the web server that holds its call is told instead."""
    if dials_in:
        _after_commit(lambda: _ring(agent_id))
    else:
        hint(agent_queue(agent_id), task)


def wake(environment_id: int) -> None:
    hint(Queue.PASSES, "run_pass", environment_id)


def wake_for_reports(environment_id: int) -> None:
    """Attempts have ended, and nothing else has happened."""
    hint(Queue.PASSES, "follow_reports", environment_id)


def _after_commit(publish: Callable[[], None]) -> None:
    if hosting.is_set() or not settings.EMBEDDED_BROKER:
        transaction.on_commit(publish)


def _publish(queue: str, task: str, args: tuple[Any, ...]) -> None:
    # Imported late: most commands never publish, and Celery is slow to load.
    from config.celery import send

    with _may_be_lost():
        send(str(queue), f"nestflow.{task}", args)


def _ring(agent_id: int) -> None:
    from config import doorbell

    with _may_be_lost():
        doorbell.publish(agent_id)


@contextmanager
def _may_be_lost() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning(
            "The broker did not take a hint; the work is stored and will be found. %s", diagnose(error)
        )
