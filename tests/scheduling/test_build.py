from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from deployments.models import Deployment
from scheduling.models import Job, Run
from scheduling.rules import planner
from workflows.rules.errors import Refusal

THREE_LEVELS = """
    name: Top
    jobs:
      - {name: Open, command: open}
      - {name: RunMiddle, workflow: middle, dependsOn: Open}
    ---
    name: Middle
    subWorkflow: true
    jobs: [{name: RunLeaf, workflow: Leaf}]
    ---
    name: Leaf
    subWorkflow: true
    jobs: [{name: Load, command: load}]
"""


def test_every_nested_run_exists_and_waits_when_the_build_returns(night):
    night.apply(THREE_LEVELS)

    night.build("Top", on=date(2026, 9, 4))

    assert list(Run.objects.order_by("depth").values_list("workflow_name", "depth", "status")) == [
        ("Top", 0, "WAIT_TO_START"),
        ("Middle", 1, "WAIT_CONTAINER_JOB"),
        ("Leaf", 2, "WAIT_CONTAINER_JOB"),
    ]
    assert {(run.schedule_date, run.environment.name) for run in Run.objects.all()} == {
        (date(2026, 9, 4), "default")
    }
    assert night.run("Top/RunMiddle/RunLeaf").parent_job == night.job("Top/RunMiddle/RunLeaf")


def test_nested_runs_are_named_by_the_resolved_workflows(night):
    night.apply(THREE_LEVELS)

    night.build("Top")

    assert list(Run.objects.order_by("depth").values_list("name", "path")) == [
        ("Top", ""),
        ("Top_RunMiddle[Middle]", r"Top\RunMiddle"),
        ("Top_RunMiddle[Middle]_RunLeaf[Leaf]", r"Top\RunMiddle\RunLeaf"),
    ]


def test_long_names_are_cut_but_keep_the_workflow_and_tell_siblings_apart(night):
    top, step, leaf = "T" * 128, "S" * 127, "L" * 128
    night.apply(f"""
        name: {top}
        jobs: [{{name: {step}1, workflow: {leaf}}}, {{name: {step}2, workflow: {leaf}}}]
        ---
        name: {leaf}
        jobs: [{{name: Load, noop: true}}]
    """)

    first, second = night.build(top).descendants.order_by("pk")

    assert first.name != second.name
    assert [(len(run.name), run.name[-130:]) for run in (first, second)] == [(255, f"[{leaf}]")] * 2
    assert first.path == f"{top}\\{step}1"


def test_the_report_counts_top_level_jobs_and_containers_and_nested_runs_at_all_levels(night):
    night.apply(THREE_LEVELS)

    report = night.report_of_build("Top")

    assert [run.name for run in report.runs] == ["Top"]
    assert (report.jobs, report.containers_expanded, report.nested_runs) == (2, 1, 2)


def test_later_edits_do_not_reach_a_built_run(night):
    night.apply(THREE_LEVELS)
    night.build("Top")

    night.apply(THREE_LEVELS.replace("command: load", "command: reload"))

    load = night.job("Top/RunMiddle/RunLeaf/Load")
    assert (load.task["parameters"]["command"], load.run.version) == ("load", 1)


def test_a_build_takes_the_deployed_version_and_not_the_latest(night):
    night.apply(THREE_LEVELS)
    leaf = Deployment.objects.get(workflow__name="Leaf")
    leaf.pinned_version = leaf.workflow.latest_version()
    leaf.save()
    night.apply(THREE_LEVELS.replace("command: load", "command: reload"))

    night.build("Top")

    assert night.job("Top/RunMiddle/RunLeaf/Load").task["parameters"]["command"] == "load"


def test_a_date_outside_the_deployment_is_refused(night):
    night.apply(THREE_LEVELS)
    Deployment.objects.update(last_date=date(2026, 9, 10))

    with pytest.raises(Refusal, match="No deployment found for workflow 'Top' on 2026-09-11"):
        night.build("Top")


def test_a_build_that_breaks_half_way_stores_nothing(night, monkeypatch):
    def break_down(*_):
        raise OSError("disk full")

    night.apply(THREE_LEVELS)
    monkeypatch.setattr("scheduling.store_plan.nested_run", break_down)

    with pytest.raises(OSError, match="disk full"):
        night.build("Top")

    assert not Run.objects.exists()
    assert not Job.objects.exists()


def test_it_warns_of_start_times_that_have_passed_at_any_depth(night):
    night.apply(
        THREE_LEVELS.replace("command: load", "command: load, start: '19:00'").replace(
            "command: open", "command: open, start: '21:00'"
        )
    )

    assert night.report_of_build("Top").warnings == [
        "In Top, the start time has already passed for 'Load' (2026-09-11 19:00 UTC)."
    ]


def test_a_sub_workflow_is_not_built_by_itself(night):
    night.apply(THREE_LEVELS)

    with pytest.raises(Refusal) as refusal:
        night.build("Leaf")

    assert refusal.value.message == (
        "This workflow is marked as a sub-workflow and can only be run by a container job."
    )


def test_a_workflow_with_every_job_disabled_is_skipped_with_why(night):
    night.apply("{name: Idle, jobs: [{name: A, noop: true, disabled: true}]}")

    [skipped] = night.report_of_build("Idle").skipped

    assert skipped.reason == "Nothing in workflow 'Idle' qualifies on 2026-09-11: every job is disabled"
    assert not Run.objects.exists()


def test_a_disabled_container_builds_nothing_beneath_it(night):
    night.apply(THREE_LEVELS.replace("workflow: middle", "workflow: middle, disabled: true"))

    run = night.build("Top")

    assert list(night.statuses("Top")) == ["Open"]
    assert not run.descendants.exists()


def test_a_run_of_more_than_ten_thousand_jobs_after_fan_out_is_refused(night):
    for number in range(101):
        night.add_agent(f"agent{number}")
    instances = ", ".join(f"{{name: i{number}}}" for number in range(100))
    night.apply(f"{{name: Wide, jobs: [{{name: A, command: a, runOn: each, instances: [{instances}]}}]}}")

    with pytest.raises(Refusal, match="limit of 10,000 jobs in a run"):
        night.build("Wide")


def test_the_limit_on_jobs_in_one_build_counts_every_level(night, monkeypatch):
    night.apply(THREE_LEVELS)
    monkeypatch.setattr(planner, "MAX_JOBS_IN_BUILD", 3)

    with pytest.raises(Refusal, match="With 'Leaf', the build has more than the limit of 3 jobs"):
        night.build("Top")

    assert not Run.objects.exists()


def test_queries_grow_with_neither_jobs_nor_nested_runs(night):
    def queries(name, width):
        containers = ", ".join(f"{{name: K{number}, workflow: Leaf}}" for number in range(width))
        night.apply(f"{{name: {name}, jobs: [{containers}]}}")
        with CaptureQueriesContext(connection) as captured:
            night.report_of_build(name)
        # SQLite takes only so many values at once, so Django splits a large insert.
        return len([query for query in captured if not query["sql"].startswith("INSERT")]), len(captured)

    night.apply(THREE_LEVELS)

    (few_reads, few), (many_reads, many) = queries("Narrow", 1), queries("Wide", 100)

    assert many_reads == few_reads
    assert many < few + 25
