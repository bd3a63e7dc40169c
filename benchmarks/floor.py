"""The floor: bare Celery on Redis with prefork workers, and one committed write for each task."""

import os
import subprocess
import sys
import time
import uuid
from functools import cache

import psycopg
from celery import Celery

from benchmarks.serving import serve
from benchmarks.workloads import CHAIN, CONTAINERS, DEPTH, FAN, JOBS, PER_CONTAINER, SLOTS

app = Celery("floor", broker=os.environ["BROKER_URL"])
app.conf.task_ignore_result = True


@cache
def database() -> psycopg.Connection:
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def note(run: str, is_job: bool) -> None:
    database().execute("INSERT INTO done VALUES (%s, %s, %s)", (run, is_job, time.time()))


@app.task(name="job")
def job(run: str, followers: int = 0) -> None:
    subprocess.run(["true"], check=True)
    note(run, True)
    if followers:
        job.delay(run, followers - 1)


@app.task(name="container")
def container(run: str, levels: int, jobs: int) -> None:
    note(run, False)
    if levels > 1:
        container.delay(run, levels - 1, jobs)
    for _ in range(jobs if levels == 1 else 0):
        job.delay(run)


def measure(workload: str) -> float:
    run, began = uuid.uuid4().hex, time.time()
    task, arguments, times = {
        "chain": (job, [CHAIN - 1], 1),
        "fan": (job, [], FAN),
        "nest": (container, [DEPTH, 1], 1),
        "tree": (container, [1, PER_CONTAINER], CONTAINERS),
    }[workload]
    for _ in range(times):
        task.delay(run, *arguments)
    while time.time() < began + 120:
        time.sleep(0.1)
        [(count, last)] = database().execute(
            "SELECT count(*), max(at) FROM done WHERE run = %s AND is_job", [run]
        )
        if count == JOBS[workload]:
            return last - began
    raise TimeoutError(workload)


if __name__ == "__main__":
    database().execute("CREATE TABLE done (run text, is_job boolean, at float8)")
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "ERROR"]
    command = [
        sys.executable,
        "-m",
        "celery",
        "-q",
        "-A",
        "benchmarks.floor",
        "worker",
        "-c",
        str(SLOTS),
        *quiet,
    ]
    worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | {"C_FORCE_ROOT": "1"})
    serve(measure, lambda: (worker.terminate(), worker.wait()))
