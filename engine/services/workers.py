"""Celery workers and beat as threads, so that one process can hold any mix of them."""

import threading
from collections.abc import Callable

from celery.beat import EmbeddedService, Scheduler

from config import hints
from config.celery import make_app
from engine.tasks import NIGHTLY_TIMER, TIMERS


def start_worker(queue: str, threads: int) -> None:
    hints.hosting.set()
    app = make_app(queue)
    # A pool looks tasks up in the default app. Every app has them all.
    app.set_default()
    worker = app.WorkController(
        hostname=f"{queue}@nestflow",
        pool_cls="solo" if threads == 1 else "threads",
        concurrency=threads,
        # Celery has one event loop per process, and a process here has several workers.
        use_eventloop=False,
        without_heartbeat=True,
        without_gossip=True,
        without_mingle=True,
    )
    start_thread(queue, worker.start)


def start_beat(*, nightly: bool) -> None:
    timers = [*TIMERS, NIGHTLY_TIMER] if nightly else TIMERS
    app = make_app()
    app.conf.beat_schedule = {
        name: {"task": f"nestflow.{name}", "schedule": seconds, "options": {"queue": str(queue)}}
        for name, queue, seconds in timers
    }
    for name, queue, _ in timers:
        hints.hint(queue, name)
    # The default scheduler keeps a file of its own; here the timers are all that there is to know.
    EmbeddedService(app, thread=True, scheduler_cls=Scheduler).start()


def start_thread(name: str, work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    return thread
