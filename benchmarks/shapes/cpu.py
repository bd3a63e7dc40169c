"""Where the CPU of a job goes, in `chain` and in `fan`."""

from collections.abc import Iterator
from contextlib import suppress

import psutil
from django.db import connection

from benchmarks.driver import start, stop, time_run
from benchmarks.workloads import JOBS, SLOTS

ROUNDS = 5


def measure() -> Iterator[tuple[str, str]]:
    services = start("scheduler"), start("agent", "--slots", SLOTS)
    scheduler, agent = (psutil.Process(service.pid) for service in services)
    try:
        for name in ("chain", "fan"):
            time_run(name, JOBS[name])  # Warms every worker and connection.
            before = _seconds(scheduler, agent)
            took = sum(time_run(name, JOBS[name]) for _ in range(ROUNDS))
            after, per_job = _seconds(scheduler, agent), 1000 / ROUNDS / JOBS[name]
            parts = ", ".join(f"{part} {(after[part] - before[part]) * per_job:.1f}" for part in after)
            yield f"A job of {name}", f"{took * per_job:.1f} ms; its CPU in ms: {parts}"
    finally:
        stop(*services)


def _seconds(scheduler: psutil.Process, agent: psutil.Process) -> dict[str, float]:
    launched = agent.cpu_times()
    return {
        "scheduler": _own(scheduler),
        "agent": _own(agent),
        "its processes": launched.children_user + launched.children_system,
        "PostgreSQL": _of_postgres(),
    }


def _of_postgres() -> float:
    server, seconds = psutil.Process(connection.connection.info.backend_pid).parent(), 0.0
    for process in server.children():
        with suppress(psutil.NoSuchProcess):
            seconds += _own(process)
    return seconds + sum(server.cpu_times()[:4])  # With the processes that have ended.


def _own(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
