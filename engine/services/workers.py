"""Celery workers and beat as threads, so that one process can hold any mix of them."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from celery.beat import Scheduler, Service
from celery.schedules import schedule
from celery.worker.consumer import Consumer
from django.conf import settings

from config import hints
from config.celery import make_app, send
from engine.services.outages import warn_of_outage
from engine.tasks import HEARTBEAT_TIMER, NIGHTLY_TIMER, TIMERS

RECONNECT_SECONDS = 1


class PromptConsumer(Consumer):
    """Celery's own waits ever longer between tries, up to half a minute, and has no setting for it."""

    def ensure_connected(self, conn: Any) -> Any:
        conn.ensure_connection(
            lambda error, _: warn_of_outage("broker", error),
            interval_start=RECONNECT_SECONDS,
            interval_step=0,
            interval_max=RECONNECT_SECONDS,
        )
        return super().ensure_connected(conn)


class Timers(Scheduler):
    """Keeps no file, and drops a tick that the broker does not take: the next one says the same."""

    # Beat's own producer would wait for the broker with the same growing pauses.
    producer = None

    def adjust(self, n: float, drift: float = 0) -> float:
        """Beat's own wakes 10 ms early and spins through them, which costs as much as all other idle work."""
        return n

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        try:
            send(entry.options["queue"], entry.task, ())
        except Exception as error:
            warn_of_outage("broker", error)


def make_worker(queue: str, threads: int) -> Callable[[], None]:
    hints.hosting.set()
    app = make_app(queue)
    # A pool looks tasks up in the default app. Every app has them all.
    app.set_default()
    worker = app.WorkController(
        hostname=f"{queue}@nestflow",
        pool_cls="solo" if threads == 1 else "threads",
        concurrency=threads,
        consumer_cls=PromptConsumer,
        # Celery has one event loop per process, and a process here has several workers.
        use_eventloop=False,
        without_heartbeat=True,
        without_gossip=True,
        without_mingle=True,
    )
    return worker.start


def make_beat(*, nightly: bool) -> Callable[[], None]:
    timers = [*TIMERS, NIGHTLY_TIMER] if nightly else TIMERS
    if settings.HEARTBEAT_URL:
        timers = [*timers, HEARTBEAT_TIMER]
    app = make_app()
    app.conf.beat_schedule = {
        name: {
            "task": f"nestflow.{name}",
            "schedule": schedule(seconds, nowfun=_steady_now),
            "options": {"queue": str(queue)},
        }
        for name, queue, seconds in timers
    }
    for name, queue, _ in timers:
        hints.hint(queue, name)
    return Service(app, max_interval=1, scheduler_cls=Timers).start


def _steady_now() -> datetime:
    """Beat only measures intervals. By the wall clock it would stand still for as long as a step back."""
    return datetime.fromtimestamp(time.monotonic(), UTC)


def start_thread(name: str, work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    return thread
