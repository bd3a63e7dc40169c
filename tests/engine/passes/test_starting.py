from datetime import date

from django.utils import timezone

from engine.passes.places import busy_runs


def test_a_job_waits_for_its_time_then_its_dependencies_and_says_so(night):
    night.start("""
        name: P
        jobs:
          - {name: A, command: a}
          - {name: B, command: b, dependsOn: A, start: "22:30"}
    """)
    assert night.status("P/B") == "WAIT_START_TIME"
    assert night.job("P/B").waiting_reason == "Waiting until 2026-09-11 22:30 UTC."

    night.wait("2h30m")
    assert night.status("P/B") == "WAIT_JOB_DEPENDENCY"
    assert night.job("P/B").waiting_reason == "Waiting for 'A' to succeed."

    night.finish("P/A")
    assert night.active() == ["P/B"]


def test_a_run_for_a_later_date_starts_when_that_date_does(night):
    night.start("{name: P, jobs: [{name: A, command: a}]}", on=date(2026, 9, 12))
    assert (night.run("P").status, night.status("P/A")) == ("WAIT_TO_START", "WAIT_START_TIME")

    night.wait("4h")
    assert (night.run("P").status, night.status("P/A")) == ("IN_PROCESS", "RUNNING")


def test_a_job_that_has_not_started_by_its_latest_start_has_missed_it(night):
    night.start("""
        name: P
        jobs:
          - {name: A, command: a}
          - {name: B, command: b, dependsOn: A, latestStart: "21:00"}
    """)
    night.wait("1h1s")
    night.finish("P/A")

    assert night.status("P/B") == "MISSED_START_TIME"
    assert night.run("P").status == "FAILED"


def test_higher_priority_goes_first_and_then_the_older(night):
    night.start("""
        {kind: Environment, name: default, maxRunningJobs: 1}
        ---
        name: P
        jobs:
          - {name: Old, command: x}
          - {name: Young, command: x}
          - {name: Urgent, command: x, priority: 5, pool: other}
    """)
    night.run_all()

    assert list(night.launches) == ["P/Urgent", "P/Old", "P/Young"]


def test_a_job_goes_only_to_a_live_agent_of_its_pool_and_environment_with_a_free_slot(night):
    night.silent.add("local")
    night.clock.shift(60)
    night.add_agent("ledger", pools=["ledger"], slots=1)
    night.add_agent("elsewhere", environments=["test"])
    night.start("""
        name: P
        jobs:
          - {name: A, command: a, pool: Ledger}
          - {name: B, command: b, pool: ledger}
          - {name: C, command: c}
    """)
    assert night.active() == ["P/A"]

    night.finish("P/A")
    assert night.active() == ["P/B"]
    assert night.job("P/C").waiting_reason == "Waiting for a free slot on an agent in pool 'default'."


def test_environments_that_share_an_agent_share_its_slots(night):
    night.add_agent("local", pools=["*"], environments=["*"], slots=1)
    text = "{kind: Environment, name: test}\n---\n{name: P, jobs: [{name: A, command: a}]}"
    night.start(text)
    night.apply(text, "test")
    night.build("P", "test")
    night.settle()

    assert len(night.active()) == 1


def test_a_null_job_and_a_container_queue_for_a_slot_but_hold_none(night):
    night.start("""
        {kind: Environment, name: default, maxRunningJobs: 1}
        ---
        name: P
        jobs:
          - {name: A, command: a}
          - {name: N, noop: true}
          - {name: K, workflow: C}
        ---
        {name: C, jobs: [{name: X, command: x}]}
    """)
    assert night.statuses("P") == {"A": "RUNNING", "N": "WAIT_TO_START", "K": "WAIT_TO_START"}

    night.finish("P/A")
    assert night.statuses("P") == {"A": "FINISHED_OK", "N": "FINISHED_OK", "K": "RUNNING"}
    assert night.active() == ["P/K/X"]


ONE_RUN_AT_A_TIME = """
    {kind: Environment, name: default, maxRunningRuns: 1}
    ---
    name: First
    jobs:
      - {name: K, workflow: Second}
      - {name: Later, command: x, dependsOn: K, start: "23:00"}
    ---
    {name: Second, jobs: [{name: A, command: x}, {name: B, command: x, dependsOn: A}]}
"""


def test_nested_runs_use_their_root_s_place_and_other_runs_wait_for_it(night):
    night.apply(ONE_RUN_AT_A_TIME)
    first, _ = night.build("First"), night.build("Second")
    night.settle()
    night.finish("First/K/A")

    assert night.active() == ["First/K/B"]
    assert night.run("Second").status == "WAIT_TO_START"
    assert busy_runs(first.environment_id) == {first.pk}


def test_a_run_that_waits_for_the_clock_gives_up_its_place_and_queues_for_it_again(night):
    night.apply(ONE_RUN_AT_A_TIME)
    night.build("First"), night.build("Second")
    night.settle()
    night.finish("First/K/A")
    night.finish("First/K/B")
    assert night.active() == ["Second/A"]

    night.wait("3h")
    night.finish("Second/A")
    assert night.active() == ["Second/B"]

    night.finish("Second/B")
    assert night.active() == ["First/Later"]


def test_a_command_is_told_where_it_is_and_gets_its_layered_properties(night):
    run = night.start("""
        {kind: Environment, name: default, timeZone: Europe/Berlin, properties: {A: env, B: env, C: env}}
        ---
        {name: P, jobs: [{name: K, workflow: C, properties: {C: container}}]}
        ---
        {name: C, properties: {B: child, C: child}, jobs: [{name: X, command: x, properties: {D: job}}]}
    """)
    assert night.variables("P/K/X") == {
        "A": "env",
        "B": "child",
        "C": "container",
        "D": "job",
        "TZ": "Europe/Berlin",
        "NESTFLOW_SCHEDULE_DATE": "2026-09-11",
        "NESTFLOW_ENVIRONMENT": "default",
        "NESTFLOW_WORKFLOW": "C",
        "NESTFLOW_RUN_ID": str(night.run("P/K").pk),
        "NESTFLOW_JOB": "X",
        "NESTFLOW_ATTEMPT": "1",
        "NESTFLOW_DEPTH": "1",
        "NESTFLOW_PARENT_RUN_ID": str(run.pk),
    }
    assert night.job("P/K/X").started_at == timezone.now()


def test_a_job_that_breaks_the_pass_is_set_aside_and_blocks_no_other(night):
    night.apply("{name: P, jobs: [{name: Bad, command: x}, {name: Good, command: x}]}")
    night.build("P").jobs.filter(name="Bad").update(options={"timeout": "soon"})
    night.settle()

    assert night.statuses("P") == {"Bad": "ON_HOLD", "Good": "RUNNING"}
    assert night.job("P/Bad").description.startswith("Set aside")


def test_more_work_than_one_pass_takes_is_finished_by_the_next(night):
    jobs = ", ".join(f"{{name: N{n}, noop: true, dependsOn: N{n - 1}}}" for n in range(1, 120))
    night.start(f"{{name: P, jobs: [{{name: N0, noop: true}}, {jobs}]}}")

    assert night.run("P").status == "COMPLETED"


def test_the_engine_rests_at_the_very_instant_of_a_latest_start(night):
    night.start(
        '{name: P, jobs: [{name: A, command: x}, {name: B, command: x, dependsOn: A, latestStart: "20:40"}]}'
    )
    night.wait("40m")
    assert night.status("P/B") == "WAIT_JOB_DEPENDENCY"
    night.wait("1s")
    assert night.status("P/B") == "MISSED_START_TIME"
