import shutil

import pytest

from engine.agents import claims
from engine.agents.spool import Spool
from scheduling.models import Agent
from tests.support.processes import kill_all
from workflows.rules.errors import Refusal

COUNTED = "echo ran >> count; until [ -e go ]; do sleep 0.02; done"
ONE_JOB = "{name: P, jobs: [{name: J, command: x}]}"


def executions(host):
    count = host.folder / "count"
    return len(count.read_text().split()) if count.exists() else 0


def test_a_doubled_hint_starts_nothing_twice(host):
    host.queue(COUNTED)
    for _ in range(3):
        host.supervisor.launch_queued()
    (host.folder / "go").touch()
    host.until_ended()

    assert executions(host) == 1


def test_a_restarted_agent_picks_up_its_command_and_reports_the_true_result(host):
    host.queue(f"echo before; {COUNTED}; echo after; exit 3")
    host.until(lambda: host.log == "before\n" and executions(host))
    host.restart()
    (host.folder / "go").touch()

    assert host.until_ended().exit_code == 3
    assert (host.log, executions(host)) == ("before\nafter\n", 1)


def test_a_claim_that_an_intact_spool_never_saw_is_queued_again_using_no_attempt(host):
    host.queue("echo ran >> count")
    claims.claim_queued(host.supervisor.agent)
    host.night.one_pass()
    host.restart()
    job = host.until_ended()

    assert (job.status, job.attempts, executions(host)) == ("FINISHED_OK", 1, 1)


def test_a_claim_whose_spool_was_lost_has_an_unknown_outcome(host):
    host.queue("echo ran >> count", retry={"times": 3})
    claims.claim_queued(host.supervisor.agent)
    shutil.rmtree(host.spool.path)
    host.restart()

    assert "outcome unknown" in host.until_ended().description
    assert executions(host) == 0


def test_a_launch_with_neither_process_nor_result_has_an_unknown_outcome(host):
    host.queue(COUNTED, retry={"times": 3})
    host.until(lambda: executions(host))
    kill_all(sorted(host.processes(), key=lambda process: process.pid))

    assert "outcome unknown" in host.until_ended().description
    assert executions(host) == 1


def test_an_attempt_unclaimed_for_thirty_seconds_is_void_and_goes_to_another_agent(night):
    night.apply(ONE_JOB)
    night.build("P")
    night.one_pass()
    night.silent.add("local")
    night.add_agent("spare")
    night.wait("29s")
    assert night.status("P/J") == "STARTING"

    night.wait("1s")
    assert (night.attempt("P/J").agent.name, night.job("P/J").attempts) == ("spare", 1)
    assert claims.claim_queued(Agent.objects.get(name="local")) == []


def test_a_second_live_agent_of_the_same_name_is_refused_here(host):
    with pytest.raises(Refusal, match="already running"):
        Spool(host.folder, "LOCAL")


def test_a_second_live_agent_of_the_same_name_is_refused_from_another_host(night):
    Agent.objects.update(spool="elsewhere:1")
    with pytest.raises(Refusal, match="already running"):
        night.add_agent("local")

    night.clock.shift(11)
    assert night.add_agent("local").spool == "local:1"
