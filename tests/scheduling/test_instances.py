import pytest

from scheduling.expand import expand
from scheduling.models import Run
from workflows.rules.errors import Refusal

BRANCHES = """
    name: Close
    allowMultiInstance: true
    properties: {BRANCH: none}
    instances: [{name: East, properties: {BRANCH: e}}, {name: West, properties: {BRANCH: w}}]
    jobs: [{name: K, workflow: Missing, start: "23:00"}]
"""
LEAF = "{name: Leaf, instances: [Ignored, Too], allowMultiInstance: true, jobs: [{name: X, command: x}]}"


def test_each_instance_is_a_run_and_a_repeat_is_numbered(night):
    night.apply(BRANCHES)
    first, again = night.report_of_build("Close"), night.report_of_build("Close", instance="west")

    assert [run.name for run in first.runs + again.runs] == ["Close_East", "Close_West", "Close_West$0002"]
    assert night.run("Close_West").properties == {"BRANCH": "w"}
    assert [each.run for each in first.container_failures + again.container_failures] == [
        "Close_East",
        "Close_West",
        "Close_West$0002",
    ]
    with pytest.raises(Refusal, match=r"no instance 'North'. It has: East, West"):
        night.build("Close", instance="North")


def test_a_second_build_of_a_single_instance_workflow_only_fills_its_empty_containers(night):
    night.apply("{name: P, jobs: [{name: K, workflow: Leaf}]}")
    night.build("P")
    night.apply(LEAF)
    report = night.report_of_build("P")

    assert (report.runs, [each.name for each in report.skipped]) == ([], ["P"])
    assert (report.containers_expanded, report.nested_runs, report.jobs) == (1, 1, 0)
    assert night.job("P/K").description == ""


def test_a_job_fans_out_and_its_successor_waits_for_every_copy(night):
    night.apply(LEAF)
    night.start("""
        name: P
        jobs:
          - {name: K, workflow: Leaf, instances: [{name: A, properties: {R: a}}, {name: B, properties: {R: b}}]}
          - {name: Z, command: z, dependsOn: K}
    """)
    assert night.active() == ["P/K_A/X", "P/K_B/X"]
    assert night.variables("P/K_B/X")["R"] == "b"

    night.finish("P/K_B/X")
    assert night.status("P/Z") == "WAIT_JOB_DEPENDENCY"
    night.finish("P/K_A/X")
    assert night.active() == ["P/Z"]


def test_run_on_each_gives_every_agent_of_the_pool_its_own_copy(night):
    night.add_agent("local", pools=["other"])
    night.add_agent("north", pools=["stores"]), night.add_agent("south", pools=["stores"])
    night.start("{name: P, jobs: [{name: Sync, command: x, pool: stores, runOn: each}]}")

    for agent in ("north", "south"):
        assert (
            night.attempt(f"P/Sync_{agent}").agent.name
            == night.variables(f"P/Sync_{agent}")["AGENT"]
            == agent
        )


def test_run_on_each_with_an_empty_pool_is_one_job_in_error(night):
    night.add_agent("local", pools=["other"])
    night.start(
        "{name: P, jobs: [{name: Sync, command: x, runOn: each}, {name: Z, noop: true, dependsOn: Sync}]}"
    )

    assert night.statuses("P") == {"Sync": "INITIALIZATION_ERROR", "Z": "NOT_RUN"}
    assert night.run("P").status == "FAILED"


def test_expand_has_fresh_limits_and_keeps_what_exists(night, settings):
    settings.MAX_NESTED_RUNS = 2
    night.apply(LEAF)
    night.apply("{name: P, jobs: [{name: K, workflow: Leaf, instances: [A, B, C, D, E]}]}")
    run = night.build("P")
    kept = set(Run.objects.values_list("pk", flat=True))

    report = expand(run, actor="o")

    assert (report.nested_runs, [each.job for each in report.container_failures]) == (2, ["K_E"])
    assert kept < set(Run.objects.values_list("pk", flat=True))
    assert [job.name for job in run.jobs.filter(expansion_failed=True)] == ["K_E"]
