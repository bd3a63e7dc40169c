"""Whether cost stays flat as the work, the schedule and its history grow. On PostgreSQL and Redis."""

from benchmarks.driver import NESTFLOW, install, prepare, start, stop, time_run  # isort: skip

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta

import psutil
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.crowd import copy_run
from benchmarks.workloads import JOBS, SLOTS, commands, containers, workflow
from deployments.environments import find_environment
from deployments.users import add_user
from engine.actions.instruction import Instruction
from engine.actions.runs import act_on_run
from scheduling.build import BuildRequest, build
from scheduling.models import Job, Run
from tests.support.servers import free_port
from tests.support.waiting import wait_until
from workflows.lookup import find_workflow

PAGES = ["/", "/processes/", "/runs/1/", "/history/", "/resources/", "/api/v1/runs/", "/api/v1/jobs/"]


def median_of_three(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(3))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def built(name: str, **options: object) -> Run:
    request = BuildRequest(find_workflow(name), find_environment(), **options)
    return Run.objects.get(pk=build(request, actor="benchmark").runs[0].id)


def megabytes(service: subprocess.Popen) -> float:
    return psutil.Process(service.pid).memory_info().rss / 2**20


def tenfold() -> None:
    for name, jobs in JOBS.items():
        once = median_of_three(lambda name=name, jobs=jobs: time_run(name, jobs))
        tenfold = time_run(name, 10, at_once=10) if name == "nest" else time_run(f"{name}x10", 10 * jobs)
        print(f"{name}: {once:.2f} s; ten times the work: {tenfold:.2f} s, {tenfold / once:.1f}×")


def large_build() -> None:
    install([workflow("twenty", commands(20)), workflow("wide", containers(250, "twenty"))])
    ours = median_of_three(lambda: timed(lambda: built("wide", hold=True)))
    family = Run.objects.latest("pk").family

    def bare() -> float:
        jobs = list(Job.objects.filter(run__family=family))
        for job in jobs:
            job.pk, job.position = None, job.position + 1000
        with transaction.atomic():
            seconds = timed(lambda: Job.objects.bulk_create(jobs, batch_size=1000))
            transaction.set_rollback(True)
        return seconds

    floor = median_of_three(bare)
    print(
        f"build of 250 nested runs: {ours:.2f} s; bulk_create of its jobs: {floor:.2f} s, {ours / floor:.1f}×"
    )


def messages() -> None:
    install([workflow("each", [{"name": "each", "forEach": {"workflow": "level10", "concurrency": SLOTS}}])])
    for count in (1000, 10_000):
        seconds = time_run("each", count, input=[str(number) for number in range(count)])
        print(f"{count:,} messages: {seconds:.1f} s; the scheduler then holds {megabytes(scheduler):.0f} MB")


def crowded() -> None:
    client = Client(HTTP_HOST="localhost")
    client.force_login(
        add_user("reader", [("viewer", None)], actor="benchmark")[0],
        "django.contrib.auth.backends.ModelBackend",
    )

    def figures() -> dict[str, tuple[float, int]]:
        found = {"chain": (median_of_three(lambda: time_run("chain", JOBS["chain"])), 0)}
        for page in PAGES:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(page).status_code == 200
            count = len(queries)  # The next request empties the log.
            found[page] = (median_of_three(lambda page=page: timed(lambda: client.get(page))), count)
        return found

    time_run("fan", JOBS["fan"])
    finished, waiting = Run.objects.latest("pk"), built("fan", on=timezone.now().date() + timedelta(days=2))
    # Enough to fill a page, so that both measurements draw as many rows.
    copy_run(waiting, 100, days=1)
    small = figures()
    copy_run(finished, 5000, days=-100)
    copy_run(waiting, 650, days=1)
    print(
        f"beside {Job.objects.filter(finished_at=None).count():,} waiting jobs, of {Job.objects.count():,}:"
    )
    for name, (seconds, queries) in figures().items():
        counts = f"; {small[name][1]} then {queries} queries" if queries else ""
        before = small[name][0]
        print(
            f"  {name}: {before * 1000:.0f} ms, then {seconds * 1000:.0f} ms, {seconds / before:.2f}×{counts}"
        )


def sleepers() -> None:
    install([{"kind": "Environment", "name": "default", "maxRunningJobs": 1000}])
    sleepy = start("agent", "--name", "sleepy", "--pool", "sleepy", "--slots", 1000)
    for count in (10, 1000):
        install([workflow("asleep", [job | {"pool": "sleepy"} for job in commands(count, "exec sleep 120")])])
        run = built("asleep")
        wait_until(lambda run=run, count=count: run.jobs.filter(status="RUNNING").count() == count)
        agent = psutil.Process(sleepy.pid)
        port = int(connection.settings_dict["PORT"])
        connections = sum(bool(each.raddr) and each.raddr.port == port for each in agent.net_connections())
        print(f"{count:,} commands asleep: {agent.num_threads()} threads, {connections} database connections")
        act_on_run(run, Instruction("cancel"), actor="benchmark")
        wait_until(lambda run=run: Run.objects.get(pk=run.pk).has_ended, timeout=180)
    stop(sleepy)


def idle() -> None:
    with tempfile.TemporaryDirectory() as home:
        alone = {"NESTFLOW_HOME": home, "NESTFLOW_DATABASE_URL": "", "NESTFLOW_BROKER_URL": ""}
        web, up = start("web", "--port", free_port()), start("up", "--port", free_port(), **alone)
        time.sleep(8)
        share = psutil.Process(up.pid).cpu_percent(10)
        together = sum(map(megabytes, (web, scheduler, agent)))
        print(f"idle, embedded: {megabytes(up):.0f} MB and {share:.1f}% of a core")
        print(f"idle, web, scheduler and agent: {together:.0f} MB")
        stop(web, up)
    for command in ("runs list", "workflows list", "deployments list", "history", "forecast chain", "schema"):
        seconds = median_of_three(
            lambda command=command: timed(
                lambda: subprocess.run([NESTFLOW, *command.split()], capture_output=True, check=True)
            )
        )
        print(f"nestflow {command}: {seconds:.2f} s")


PARTS = {part.__name__: part for part in (idle, tenfold, large_build, sleepers, messages, crowded)}

prepare()
scheduler, agent = start("scheduler"), start("agent", "--slots", SLOTS)
try:
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        sys.stdout.flush()
finally:
    stop(scheduler, agent)
