import signal

import psutil
import pytest
from django.db import connection

from tests.support.counted import Counted, on_servers, start_agent, start_scheduler, start_tripped
from tests.support.servers import PostgresServer
from tests.support.trees import all_runs, job_named
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgres


@pytest.fixture
def stack(tmp_path):
    with PostgresServer() as postgres, on_servers(tmp_path, postgres) as (site, redis):
        yield site, postgres, redis


def test_a_command_outlives_a_restart_of_everything(stack):
    site, postgres, redis = stack
    parts = [start_scheduler(site), start_agent(site), postgres, redis]
    work = Counted(site)
    work.deploy(work.job(command=f"echo before; {work.GATE}; echo after; exit 3")).build().reach_gate()

    for part in parts:
        part.kill()
    too_early = site.run("scheduler")
    assert (too_early.status, "The database cannot be used" in too_early.stderr) == (1, True)
    postgres.start()
    scheduler = start_scheduler(site)
    start_agent(site)
    scheduler.wait_for_output("The broker is not answering")
    redis.start()
    work.open_gate()

    [job] = work.ended()["jobs"]
    assert (job["status"], job["exit_code"], job["attempts"]) == ("FAILED", 3, 1)
    assert (work.executions(), work.log(job)) == (["J"], "before\nafter\n")


def test_services_carry_on_by_themselves_after_postgres_is_killed(stack):
    site, postgres, _ = stack
    up = site.serve("up")
    work = Counted(site)
    work.deploy(work.job("A", work.GATE), work.job("B", dependsOn=["A"])).build().reach_gate()
    assert {up.status_of("/readyz") for _ in range(12)} == {200}

    postgres.kill()
    work.open_gate()
    up.wait_for_output("The database is not answering")
    postgres.start()

    # Enough requests to meet each web thread's dead connection.
    assert {up.status_of("/readyz") for _ in range(12)} == {200}
    assert (work.ended()["status"], work.executions()) == ("COMPLETED", ["A", "B"])


def test_jobs_that_were_queued_when_redis_came_back_empty_each_run_once(stack):
    site, _, redis = stack
    start_scheduler(site)
    work = Counted(site)
    work.deploy(*map(work.job, "ABC"), work.job("Z", dependsOn=list("ABC")))
    agent = start_agent(site)
    agent.process.send_signal(signal.SIGSTOP)
    work.build()
    wait_until(lambda: job_named(work.show(), "C")["status"] == "STARTING", "the jobs to be queued")

    redis.kill()
    redis.start()
    agent.process.send_signal(signal.SIGCONT)

    assert (work.ended()["status"], work.executions()) == ("COMPLETED", list("ABCZ"))


def test_a_scheduler_killed_just_after_building_at_dispatch_leaves_one_nested_run(production):
    start_agent(production)
    work = Counted(production)
    work.deploy(child=[work.job()])
    production.configure(MAX_DEPTH=0)
    assert work.build().show()["jobs"][0]["nested_runs"] == []
    production.configure(MAX_DEPTH=10)

    # Once before its commit, and once after.
    for step in ("store_nested", "build_beneath"):
        doomed = start_tripped(production, "die-after", f"engine.build_beneath:{step}", "scheduler")
        assert doomed.wait().status == -signal.SIGKILL
    start_scheduler(production)

    assert [run["status"] for run in all_runs(work.ended())] == ["COMPLETED", "COMPLETED"]
    assert work.executions() == ["J"]


def test_a_scheduler_frozen_with_the_lock_loses_it_to_another(production):
    production.environment["NESTFLOW_DATABASE_URL"] += (
        "?options=-c%20idle_in_transaction_session_timeout%3D2000"
    )
    start_agent(production)
    work = Counted(production)
    work.deploy(work.job())
    frozen = start_tripped(production, "freeze-before", "engine.passes.run_pass:advance", "scheduler")
    wait_until(lambda: psutil.Process(frozen.process.pid).status() == psutil.STATUS_STOPPED, "it to freeze")

    start_scheduler(production)

    assert (work.build().ended()["status"], work.executions()) == ("COMPLETED", ["J"])


@pytest.mark.django_db
def test_every_session_gives_up_its_locks_when_its_process_freezes():
    with connection.cursor() as cursor:
        cursor.execute("SHOW idle_in_transaction_session_timeout")
        assert cursor.fetchone() == ("30s",)
