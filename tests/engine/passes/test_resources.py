import pytest

from scheduling.models import Job, Run


def environment(resources, more=""):
    return f"{{kind: Environment, name: default, resources: {resources}, {more}}}\n---\n"


def test_a_job_takes_all_its_resources_or_none(night):
    night.start(
        environment("{a: 1, b: 1}")
        + """
name: P
jobs:
  - {name: HasB, command: x, resources: {b: 1}}
  - {name: Both, command: x, resources: {a: 1, B: 1}}
  - {name: HasA, command: x, resources: {a: 1}}
"""
    )
    assert night.active() == ["P/HasA", "P/HasB"]
    assert night.status("P/Both") == "WAIT_RESOURCE"

    night.finish("P/HasA")
    assert night.job("P/Both").waiting_reason == "Waiting for the resource 'B'."
    night.finish("P/HasB")
    assert night.active() == ["P/Both"]


def test_a_container_lends_its_only_unit_to_one_job_at_a_time_and_to_no_stranger(night):
    night.start(
        environment("{db: 1}")
        + """
{name: P, jobs: [{name: K, workflow: C, resources: {db: 1}}, {name: Stranger, command: x, resources: {db: 1}}]}
---
{name: C, jobs: [{name: X, command: x, resources: {db: 1}, instances: [a, b]}]}
"""
    )
    for path in ("P/K/X_a", "P/K/X_b", "P/Stranger"):
        assert night.active() == [path]
        night.finish(path)
    assert night.run("P").status == "COMPLETED"


@pytest.mark.parametrize(("need", "cause"), [("{db: 3}", "needs 3 units"), ("{tape: 1}", "does not have")])
def test_a_need_that_can_never_be_met_is_an_initialisation_error(night, need, cause):
    night.start(environment("{db: 2}") + f"{{name: P, jobs: [{{name: A, command: x, resources: {need}}}]}}")

    assert night.status("P/A") == "INITIALIZATION_ERROR"
    assert cause in night.job("P/A").description


def test_the_youngest_waiter_of_a_ring_fails_and_names_it(night):
    night.start(
        environment("{a: 1, b: 1}")
        + """
{name: P, jobs: [{name: K, workflow: WantsB, resources: {a: 1}}, {name: L, workflow: WantsA, resources: {b: 1}}]}
---
{name: WantsB, jobs: [{name: First, command: x}, {name: X, command: x, resources: {b: 1}, dependsOn: First}]}
---
{name: WantsA, jobs: [{name: Y, command: x, resources: {a: 1}}]}
"""
    )
    night.wait("1s")
    assert night.status("P/L/Y") == "WAIT_RESOURCE"
    night.finish("P/K/First")

    assert night.status("P/K/X") == "INITIALIZATION_ERROR"
    assert "P\\L\\Y waits for 'a'; P\\K\\X waits for 'b'" in night.job("P/K/X").description
    assert night.active() == ["P/L/Y"]


def test_five_parents_whose_children_time_out_never_share_the_unit_and_leave_none_held(night):
    night.apply(
        environment("{db: 1}")
        + """
{name: P, allowMultiInstance: true, jobs: [{name: K, workflow: C, resources: {db: 1}, timeout: 1m}]}
---
{name: C, jobs: [{name: X, command: x, resources: {db: 1}}]}
"""
    )
    for _ in range(5):
        night.build("P")
    night.settle()
    for _ in range(5):
        night.wait("1m")
        assert len(night.active()) == Job.objects.filter(name="K", holding=True).count() == 1
        night.obey_stops()

    assert {run.status for run in Run.objects.filter(depth=0)} == {"FAILED"}
    assert not Job.objects.filter(holding=True).exists()


def test_five_parents_three_deep_complete_on_one_slot(night):
    night.add_agent("local", slots=1)
    levels = "".join(
        f"{{name: L{n}, allowMultiInstance: true, jobs: [{{name: K, workflow: L{n + 1}}}]}}\n---\n"
        for n in range(3)
    )
    night.apply(environment("{}", "maxRunningJobs: 1") + levels + "{name: L3, jobs: [{name: X, command: x}]}")
    for _ in range(5):
        night.build("L0")
    night.run_all()

    assert [run.status for run in Run.objects.filter(depth=0)] == ["COMPLETED"] * 5
