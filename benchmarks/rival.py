"""DBOS, with every job and every child through a queue that is polled each 10 ms, as results are."""

import os
import subprocess
import time

from dbos import DBOS

from benchmarks.serving import serve
from benchmarks.workloads import CHAIN, CONTAINERS, DEPTH, FAN, JOBS, PER_CONTAINER, SLOTS

POLL = 0.01

DBOS(
    config={
        "name": "benchmark",
        "system_database_url": os.environ["DATABASE_URL"].replace("postgres:", "postgresql:"),
        "sys_db_pool_size": 32,
        "enable_otlp": False,
        "log_level": "ERROR",
    }
)


def total(handles: list) -> int:
    return sum(handle.get_result(polling_interval_sec=POLL) for handle in handles)


@DBOS.step()
def command() -> int:
    return int(subprocess.run(["true"]).returncode == 0)


@DBOS.workflow()
def job() -> int:
    return command()


@DBOS.workflow()
def chain() -> int:
    return sum(total([jobs.enqueue(job)]) for _ in range(CHAIN))


@DBOS.workflow()
def fan(width: int) -> int:
    return total([jobs.enqueue(job) for _ in range(width)])


@DBOS.workflow()
def nest(levels: int) -> int:
    return total([children.enqueue(nest, levels - 1) if levels else jobs.enqueue(job)])


@DBOS.workflow()
def tree() -> int:
    return total([children.enqueue(fan, PER_CONTAINER) for _ in range(CONTAINERS)])


def measure(workload: str) -> float:
    began = time.time()
    ran = {"chain": chain, "fan": lambda: fan(FAN), "nest": lambda: nest(DEPTH), "tree": tree}[workload]()
    assert ran == JOBS[workload]
    return time.time() - began


if __name__ == "__main__":
    DBOS.launch()
    jobs = DBOS.register_queue("jobs", worker_concurrency=SLOTS, polling_interval_sec=POLL)
    children = DBOS.register_queue("children", polling_interval_sec=POLL)
    serve(measure)
