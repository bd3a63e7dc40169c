import pytest
from django.db import OperationalError

from engine import build_beneath, reaper
from engine.models import Attempt
from scheduling.models import Job, Run

TREE = """
    name: P
    jobs:
      - {name: A, command: a}
      - {name: K, workflow: C, dependsOn: A}
      - {name: Z, command: z, dependsOn: K}
    ---
    {name: C, subWorkflow: true, jobs: [{name: L, workflow: G}]}
    ---
    {name: G, subWorkflow: true, jobs: [{name: X, command: x}]}
"""
CHILD = "{name: C, jobs: [{name: X, command: x}]}"


def test_a_container_adopts_the_run_that_was_built_for_it_and_ends_with_it(night):
    night.start(TREE)
    built = set(Run.objects.values_list("pk", flat=True))
    assert night.run("P/K").status == night.run("P/K/L").status == "WAIT_CONTAINER_JOB"

    night.finish("P/A")
    assert (night.status("P/K"), night.run("P/K").status) == ("RUNNING", "IN_PROCESS")
    assert night.active() == ["P/K/L/X"]

    night.finish("P/K/L/X")
    assert (night.status("P/K"), night.run("P/K").status) == ("FINISHED_OK", "COMPLETED")
    assert set(Run.objects.values_list("pk", flat=True)) == built


def test_one_pass_carries_an_ending_through_every_level_and_starts_what_follows(night):
    night.start(TREE)
    night.finish("P/A")
    night.report(night.attempt("P/K/L/X"))
    night.one_pass()

    assert night.status("P/Z") == "STARTING"


def test_a_failure_fails_every_ancestor_and_each_names_the_job_at_fault(night):
    night.start(TREE)
    night.run_all(failing={"P/K/L/X"})

    assert {run.status for run in Run.objects.all()} == {"FAILED"}
    assert night.job("P/K").description == "Failed at P\\K\\L\\X: Exited with status 1."
    assert night.run("P").description == night.job("P/K").description
    assert night.status("P/Z") == "NOT_RUN"


def test_runs_whose_container_will_never_start_are_reaped_at_every_level(night):
    night.start(TREE)
    night.finish("P/A", 1)

    assert night.run("P/K").status == night.run("P/K/L").status == "CANCELLED"
    assert night.status("P/K/L/X") == "CANCELLED"
    assert night.run("P").status == "FAILED"


def test_the_sweep_reaps_a_run_that_was_left_waiting(night):
    run = night.start(TREE)
    run.jobs.filter(name="K").update(status="CANCELLED")
    reaper.reconcile(run.environment_id)

    assert night.run("P/K").status == night.run("P/K/L").status == "CANCELLED"


def test_the_sweep_leaves_a_run_with_an_active_job_alone(night):
    run = night.start(TREE)
    run.jobs.filter(name="K").update(status="CANCELLED")
    Job.objects.filter(name="L").update(status="RUNNING")
    reaper.reconcile(run.environment_id)

    assert night.run("P/K").status == "WAIT_CONTAINER_JOB"


def test_reconciliation_settles_a_container_whose_run_ended_unnoticed(night):
    run = night.start(TREE)
    night.finish("P/A")
    Run.objects.filter(pk=night.run("P/K/L").pk).update(status="COMPLETED")
    reaper.reconcile(run.environment_id)
    night.settle()

    assert night.statuses("P") == {"A": "FINISHED_OK", "K": "FINISHED_OK", "Z": "RUNNING"}


def test_a_container_with_no_run_builds_one_when_it_starts(night):
    night.start("{name: P, jobs: [{name: K, workflow: C, start: '21:00'}]}")
    assert night.job("P/K").expansion_failed

    night.apply(CHILD)
    night.wait("1h")
    assert night.active() == ["P/K/X"]
    assert night.job("P/K").description == ""


def test_a_fault_of_configuration_at_dispatch_fails_the_job_and_replaces_the_build_s_reason(night, settings):
    night.start("{name: P, jobs: [{name: K, workflow: C, start: '21:00'}]}")
    night.apply(CHILD)
    settings.MAX_DEPTH = 0
    night.wait("1h")

    job = night.job("P/K")
    assert (job.status, job.expansion_failed) == ("FAILED", True)
    assert job.description == "Maximum nested workflow depth 0 exceeded by 'C'"


def test_a_passing_fault_defers_the_container_which_turns_late_and_holds_nothing(night, monkeypatch):
    night.start("""
        {kind: Environment, name: default, resources: {db: 1}}
        ---
        {name: P, jobs: [{name: K, workflow: C, start: '21:00', resources: {db: 1}}]}
    """)
    night.apply(CHILD)
    night.clock.shift(3600)
    night.one_pass()
    with monkeypatch.context() as outage, pytest.raises(OperationalError):
        outage.setattr(build_beneath, "store_nested", _fail_over)
        night.chores()
    night.clock.shift(3)
    night.one_pass()

    job = night.job("P/K")
    assert (job.status, job.late, job.holding) == ("WAIT_TO_START", "start", False)
    assert job.planned_start.hour == 21
    night.settle()
    assert night.active() == ["P/K/X"]


def test_two_builders_of_one_container_make_one_run(night, monkeypatch):
    night.start("{name: P, jobs: [{name: K, workflow: C, start: '21:00'}]}")
    night.apply(CHILD)
    night.clock.shift(3600)
    night.one_pass()
    plan = build_beneath.plan_beneath

    def plan_and_be_overtaken(job):
        monkeypatch.undo()
        planned = plan(job)
        build_beneath.build_beneath(job.pk)
        return planned

    monkeypatch.setattr(build_beneath, "plan_beneath", plan_and_be_overtaken)
    night.settle()

    assert night.job("P/K").nested_runs.count() == Attempt.objects.count() == 1


def _fail_over(*arguments):
    raise OperationalError("the database is failing over")
