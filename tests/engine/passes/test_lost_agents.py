import pytest
from django.utils import timezone

from engine import reaper
from engine.models import Pulse

PAYMENT = """
    {kind: Environment, name: default, resources: {db: 1}}
    ---
    name: P
    jobs:
      - {name: K, workflow: C, %s}
      - {name: Undo, command: u, dependsOn: {job: K, when: failure}}
      - {name: Next, command: n, dependsOn: K}
      - {name: Rival, command: r, resources: {db: 1}, start: "20:01"}
    ---
    {name: C, jobs: [{name: Pay, command: p, resources: {db: 1}, retry: {times: 2}}]}
"""


def lose_the_agent(night, container=""):
    night.start(PAYMENT % container)
    night.silent.add("local")
    night.add_agent("spare")
    night.wait("2m"), night.wait("3m")


def test_a_silent_agent_s_job_fails_as_unknown_keeps_its_units_and_starts_no_handler(night):
    lose_the_agent(night)

    assert "outcome unknown" in night.job("P/K/Pay").description
    assert night.statuses("P") == {
        "K": "FAILED",
        "Undo": "WAIT_JOB_DEPENDENCY",
        "Next": "NOT_RUN",
        "Rival": "WAIT_RESOURCE",
    }


def test_no_handler_starts_either_when_the_container_timed_out_first(night):
    lose_the_agent(night, "timeout: 1m")

    assert (night.status("P/K"), night.status("P/Undo")) == ("FAILED", "WAIT_JOB_DEPENDENCY")
    night.obey_stops()
    assert night.status("P/Undo") == "RUNNING"


def test_the_true_result_is_recorded_when_it_comes_and_the_tree_heals(night):
    lose_the_agent(night)
    night.finish("P/K/Pay")

    assert night.statuses("P") == {
        "K": "FINISHED_OK",
        "Undo": "NOT_RUN",
        "Next": "RUNNING",
        "Rival": "RUNNING",
    }


def test_after_an_operator_has_acted_the_old_attempt_is_stopped_and_its_result_ignored(night):
    lose_the_agent(night)
    old = night.attempt("P/K/Pay")
    night.act("mark-failed", "P/K/Pay")
    old.refresh_from_db()
    assert old.stop

    night.report(old)
    night.settle()
    assert (night.status("P/K/Pay"), night.active()) == ("MARKED_FAILED", ["P/Rival", "P/Undo"])


def test_silence_during_an_outage_of_the_platform_does_not_count(night):
    night.start(PAYMENT % "")
    Pulse.beat(timezone.now())
    night.clock.shift(3600)
    reaper.give_up_on_silent_agents(timezone.now(), Pulse.beat(timezone.now()))
    night.settle()

    assert night.status("P/K/Pay") == "RUNNING"


@pytest.mark.parametrize(
    "for_each", ["forEach: {workflow: C}, timeout: 1m", "forEach: {workflow: C, childTimeout: 1m}"]
)
def test_the_handler_of_a_for_each_job_out_of_time_waits_until_its_lost_child_has_stopped(night, for_each):
    night.start((PAYMENT % "").replace("workflow: C, ", for_each), input=["1"])
    night.silent.add("local")
    night.add_agent("spare")
    night.wait("2m"), night.wait("3m")

    assert (night.status("P/K"), night.status("P/Undo")) == ("FAILED", "WAIT_JOB_DEPENDENCY")
    night.obey_stops()
    assert night.status("P/Undo") == "RUNNING"
