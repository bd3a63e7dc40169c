from datetime import date

import pytest

from engine.actions.instruction import Instruction
from engine.actions.runs import act_on_run
from scheduling.models import Job, Run
from tests.support.waiting import wait_until
from workflows.rules.errors import Refusal


def run_statuses(night):
    return [night.run(path).status for path in ("P", "P/K", "P/K/L")]


def test_a_hold_lets_active_jobs_finish_and_starts_none_at_any_level(night, tree):
    night.settle()
    night.act_on_run("hold", "P")
    night.finish("P/K/A")
    assert (run_statuses(night), night.active()) == (["ON_HOLD", "PARENT_HOLD", "PARENT_HOLD"], [])

    night.act_on_run("release", "P")
    assert night.active() == ["P/K/L/B"]


def test_a_run_held_in_its_own_right_stays_held_through_release_and_adoption(night, tree):
    night.act_on_run("hold", "P/K/L")
    night.act_on_run("hold", "P"), night.act_on_run("release", "P")
    night.finish("P/K/A")

    assert run_statuses(night) == ["IN_PROCESS", "IN_PROCESS", "ON_HOLD"]
    assert (night.status("P/K/L"), night.active()) == ("RUNNING", [])


def test_a_hold_stops_a_container_s_clock(night):
    night.start(
        "{name: P, jobs: [{name: K, workflow: C, timeout: 1h}]}\n---\n{name: C, jobs: [{name: X, command: x}]}"
    )
    night.wait("50m")
    night.act_on_run("hold", "P")
    night.wait("5h")
    night.act_on_run("release", "P")
    night.wait("9m")
    assert night.status("P/K") == "RUNNING"

    night.wait("1m")
    assert night.status("P/K") == "FAILED_PENDING_TERM"


@pytest.mark.parametrize("steps", range(8))
def test_cancelling_at_any_step_of_its_life_ends_the_whole_tree(night, tree, steps):
    def end_the_command():
        night.report(night.attempt(night.active()[0]))

    life = [
        night.one_pass,
        night.claim,
        night.one_pass,
        end_the_command,
        night.one_pass,
        night.claim,
        end_the_command,
    ]
    for step in life[:steps]:
        step()
    launched = dict(night.launches)
    night.act_on_run("cancel", "P")
    night.obey_stops()

    assert {run.status for run in Run.objects.all()} == {"CANCELLED"}
    assert not Job.objects.filter(finished_at=None).exists()
    assert night.launches == launched


def test_cancelling_a_container_that_is_being_built_drops_the_build(night):
    night.apply("{name: P, jobs: [{name: K, workflow: C}]}")
    run = night.build("P")
    night.apply("{name: C, jobs: [{name: X, command: x}]}")
    night.one_pass()
    act_on_run(run, Instruction("cancel"), actor="ops")
    night.settle()

    assert Run.objects.get().status == "CANCELLED"


def test_draining_lets_the_active_command_finish(night, tree):
    night.settle()
    night.act_on_run("cancel", "P", drain=True)
    assert (night.status("P/K/A"), night.attempt("P/K/A").stop) == ("RUNNING", False)

    night.finish("P/K/A")
    assert (night.status("P/K/A"), run_statuses(night)) == ("FINISHED_OK", ["CANCELLED"] * 3)


@pytest.mark.parametrize("started", [True, False])
def test_cancelling_a_nested_run_keeps_what_follows_its_container_from_starting(night, tree, started):
    if started:
        night.settle()
    night.act_on_run("cancel", "P/K")
    night.obey_stops()

    assert night.statuses("P") == {"K": "CANCELLED", "Z": "NOT_RUN"}
    assert night.run("P").status == "CANCELLED"


def test_start_overrides_the_date_and_the_queue_but_only_at_the_top(night):
    night.start(
        "{kind: Environment, name: default, maxRunningRuns: 1}\n---\n{name: C, jobs: [{name: X, command: x}]}"
    )
    night.start("{name: P, jobs: [{name: K, workflow: C}]}", on=date(2026, 10, 1))
    with pytest.raises(Refusal, match="only its container starts"):
        night.act_on_run("start", "P/K")

    night.act_on_run("start", "P")
    assert night.active() == ["C/X", "P/K/X"]


def test_cancelling_ends_a_deep_script_and_its_child_process(installation):
    definitions = """
        {name: P, jobs: [{name: K, workflow: G}]}
        ---
        {name: G, jobs: [{name: X, command: "sleep 600 & touch begun; wait"}]}
    """
    installation.json("apply", installation.write("p.yaml", definitions), "--deploy", "default")
    installation.serve("up")
    installation.json("build", "P")
    wait_until((installation.folder / "begun").exists, "the script")

    installation.json("runs", "cancel", "P")

    assert installation.run("runs", "wait", "P", "--json").json["status"] == "CANCELLED"
    assert [process for process in installation.processes() if process.name() in ("sleep", "sh")] == []
