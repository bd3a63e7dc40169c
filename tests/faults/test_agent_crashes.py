"""One scheduler serves all these tests; each has agents of its own, of one name and one spool."""

import signal

import pytest
import redis

from tests.support.counted import Counted, on_servers, start_agent, start_scheduler, start_tripped
from tests.support.installation import Installation
from tests.support.trees import all_jobs, job_named
from tests.support.waiting import wait_until

AGENT = ("agent", "--name", "worker")


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory, postgres_server):
    with on_servers(tmp_path_factory.mktemp("crashes"), postgres_server) as (installation, _):
        start_scheduler(installation)
        yield installation


@pytest.fixture
def site(scheduled):
    before = len(scheduled.services)
    yield scheduled
    for service in scheduled.services[before:]:
        service.kill()


def spool_entries(site):
    return [path for path in site.home.glob("spool/*/*") if path.is_dir()]


@pytest.mark.parametrize(
    ("fault", "step"),
    [
        pytest.param("die-before", "supervisor:launch", id="claimed"),
        pytest.param("die-before", "launch:message_texts", id="half noted"),
        pytest.param("die-after", "launch:spawn", id="spawned"),
        pytest.param("die-before", "claims:report", id="exited"),
        pytest.param("die-after", "claims:_store", id="reported but not committed"),
        pytest.param("die-after", "claims:report", id="reported"),
    ],
)
def test_an_agent_killed_at_any_step_runs_the_command_once_and_reports_its_true_result(site, fault, step):
    doomed = start_tripped(site, fault, f"engine.agents.{step}", *AGENT)
    work = Counted(site)
    work.deploy(work.job(command="echo out; exit 3")).build()
    assert doomed.wait().status == -signal.SIGKILL

    start_agent(site)

    [job] = work.ended()["jobs"]
    assert (job["status"], job["exit_code"], job["attempts"]) == ("FAILED", 3, 1)
    assert (work.executions(), work.log(job)) == (["J"], "out\n")
    wait_until(lambda: not spool_entries(site), "the spool to empty")


def test_an_agent_killed_between_its_note_and_the_spawn_leaves_an_unknown_outcome_and_no_retry(site):
    doomed = start_tripped(site, "die-before", "engine.agents.launch:spawn", *AGENT)
    work = Counted(site)
    work.deploy(work.job(retry={"times": 3})).build()
    assert doomed.wait().status == -signal.SIGKILL

    start_agent(site)

    assert "outcome unknown" in work.ended()["jobs"][0]["termination_description"]
    assert work.executions() == []


def test_an_agent_killed_before_its_claim_runs_the_command_when_it_returns(site):
    work = Counted(site)
    work.deploy(work.job())
    start_agent(site).kill()
    work.build()
    wait_until(lambda: work.show()["jobs"][0]["status"] == "STARTING", "the attempt to be queued")

    start_agent(site)

    assert (work.ended()["status"], work.executions()) == ("COMPLETED", ["J"])


def test_a_message_delivered_again_while_its_job_runs_starts_nothing(site):
    start_agent(site)
    work = Counted(site)
    work.deploy(work.job(command=work.GATE)).build().reach_gate()

    again = (
        "from config.hints import agent_queue, hint; agent = Agent.objects.get(); "
        "[hint(agent_queue(agent.pk), 'launch') for _ in range(5)]"
    )
    sent = site.run("shell", "-c", again)
    assert (sent.status, sent.stderr) == (0, "")
    with redis.Redis.from_url(site.environment["NESTFLOW_BROKER_URL"]) as broker:
        wait_until(lambda: not broker.keys("nestflow:agent.*"), "the agent to take its messages")
    work.open_gate()

    assert (work.ended()["status"], work.executions()) == ("COMPLETED", ["J"])


def test_a_container_settles_though_the_message_that_its_last_job_ended_is_dropped(site):
    start_tripped(site, "skip", "config.hints:_publish", *AGENT)
    work = Counted(site)
    work.deploy(work.job("Z", dependsOn=["K"]), child=[work.job("Last")]).build()

    assert {job["status"] for job in all_jobs(work.ended())} == {"FINISHED_OK"}
    assert work.executions() == ["Last", "Z"]


def test_a_result_that_cannot_be_stored_holds_up_no_other(site):
    agent = start_tripped(site, "fail", "engine.agents.claims:store_messages", *AGENT)
    work = Counted(site)
    work.deploy(work.job("Stuck", "echo out"), work.job("Other", work.GATE)).build()
    agent.wait_for_output("could not be stored")
    work.open_gate()

    wait_until(lambda: job_named(work.show(), "Other")["status"] == "FINISHED_OK", "the other result")
    agent.kill()
    start_agent(site)
    assert (work.ended()["status"], work.executions()) == ("COMPLETED", ["Other", "Stuck"])


def test_a_second_agent_of_the_same_name_is_refused_and_the_first_works_on(site, tmp_path):
    start_agent(site)
    servers = {name: site.environment[f"NESTFLOW_{name}"] for name in ("DATABASE_URL", "BROKER_URL")}

    with Installation(tmp_path, **servers) as another_host:
        for rival in [host.start("agent", "--name", "WORKER") for host in (site, another_host)]:
            assert rival.wait().status == 1
            assert "already running" in rival.outcome.stderr

    work = Counted(site)
    work.deploy(work.job()).build()
    assert (work.ended()["status"], work.executions()) == ("COMPLETED", ["J"])
