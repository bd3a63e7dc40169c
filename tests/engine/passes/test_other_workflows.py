from datetime import date

import pytest

from scheduling.delete import delete_run
from scheduling.models import Run

THURSDAY, FRIDAY = date(2026, 9, 10), date(2026, 9, 11)
FEED = "{name: Feed, allowMultiInstance: true, jobs: [{name: Load, command: x}, {name: Tidy, command: x}]}"


def waiter(night, dependency):
    night.apply(FEED)
    night.start(f"{{name: W, jobs: [{{name: J, command: x, dependsOn: {{workflow: feed, {dependency}}}}}]}}")


def test_it_waits_for_the_workflow_to_be_built_and_then_for_the_job(night):
    waiter(night, "job: load")
    assert night.job("W/J").waiting_reason == "Waiting for workflow 'feed' to be built for 2026-09-11."

    night.build("Feed"), night.settle()
    assert night.job("W/J").waiting_reason == "Waiting for 'Load' in 'Feed' of 2026-09-11 to succeed."

    night.finish("Feed/Load")
    assert night.status("W/J") == "RUNNING"


def test_a_failure_elsewhere_keeps_it_waiting_and_says_so(night):
    waiter(night, "dayOffset: -1")
    night.build("Feed"), night.build("Feed", on=THURSDAY, overwrite=True)
    night.run_all(failing={"Feed/Load"})

    assert night.status("W/J") == "WAIT_JOB_DEPENDENCY"
    assert night.job("W/J").waiting_reason == "Waiting for 'Feed' of 2026-09-10 to succeed; it is FAILED."


def test_it_needs_every_run_of_the_date(night):
    night.apply(FEED)
    night.build("Feed"), night.build("Feed")
    waiter(night, "job: Load")
    night.finish("Feed/Load")
    assert night.status("W/J") == "WAIT_JOB_DEPENDENCY"

    night.finish("Feed$0002/Load")
    assert night.status("W/J") == "RUNNING"


@pytest.mark.parametrize("dependency", ["required: false", "previous: true"])
def test_an_unbuilt_workflow_is_no_obstacle_when_optional_or_never_built_before(night, dependency):
    waiter(night, dependency)

    assert night.status("W/J") == "RUNNING"


def test_previous_means_the_last_earlier_date_that_was_built(night):
    night.apply("{name: Close, jobs: [{name: J, command: x, dependsOn: {workflow: Close, previous: true}}]}")
    night.build("Close", on=date(2026, 9, 4), hold=True)
    night.build("Close", on=FRIDAY)
    night.settle()
    assert night.job("Close/J").waiting_reason == "Waiting for 'Close' of 2026-09-04 to succeed."

    delete_run(Run.objects.earliest("pk"), actor="o")
    night.settle()
    assert night.status("Close/J") == "RUNNING"


HOST = "{name: Host, jobs: [{name: Gate, command: x}, {name: K, workflow: Feed, dependsOn: Gate}]}"


def test_nested_runs_count_only_when_there_is_no_top_level_one(night):
    night.apply(FEED)
    night.start(HOST)
    waiter(night, "job: Load")
    assert "'Host_K[Feed]'" in night.job("W/J").waiting_reason

    night.build("Feed"), night.settle()
    night.finish("Feed/Load")
    assert night.status("W/J") == "RUNNING"


def test_a_reaped_run_does_not_count(night):
    night.apply(FEED)
    night.start(HOST)
    waiter(night, "when: any")
    night.finish("Host/Gate", 1)

    assert night.job("W/J").waiting_reason == "Waiting for workflow 'feed' to be built for 2026-09-11."


def test_a_job_does_not_wait_for_its_own_ancestor(night):
    night.start("""
        {name: Top, jobs: [{name: K, workflow: Middle}]}
        ---
        {name: Middle, jobs: [{name: J, command: x, dependsOn: {workflow: Middle, required: false}}]}
    """)
    assert night.active() == ["Top/K/J"]
