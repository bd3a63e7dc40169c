from datetime import UTC, date, datetime

import pytest

from deployments.environments import find_environment
from scheduling.build import served_on
from scheduling.forecast import next_qualifying_date
from scheduling.planning import Sources, new_planner
from scheduling.rules.qualification import NothingQualifies
from workflows.lookup import find_workflow
from workflows.models import Calendar

FRIDAY = date(2026, 9, 11)
INHERITING = """
    {kind: Calendar, name: Bank, holidays: US}
    ---
    {name: P, calendar: Bank, jobs: {name: K, workflow: C}}
    ---
    {name: C, subWorkflow: true, jobs: {name: Close, command: close, frequencies: {workday: -1, of: month}}}
"""


def test_an_embedded_workflow_counts_workdays_by_its_parents_calendar(night):
    night.apply(INHERITING)
    [failure] = night.report_of_build("P", on=date(2027, 5, 31)).container_failures
    assert failure.reason == "Nothing in workflow 'C' qualifies on 2027-05-31: no frequency fired"
    night.clock.move_to(datetime(2027, 5, 28, 12, tzinfo=UTC))
    night.build("P")
    night.settle()
    assert night.active() == ["P/K/Close"]


def test_a_lost_calendar_fails_only_the_container_that_needs_it(night):
    night.apply(INHERITING.replace("P, calendar: Bank", "P").replace("name: C,", "name: C, calendar: Bank,"))
    Calendar.objects.all().delete()
    [failure] = night.report_of_build("P").container_failures
    assert failure.reason.startswith("There is no calendar 'Bank'.")


def test_a_command_two_levels_down_sees_last_friday(night):
    night.start(
        """
        {name: P, frequencies: {every: fri}, jobs: {name: K, workflow: C}}
        ---
        {name: C, jobs: {name: L, workflow: G}}
        ---
        {name: G, jobs: {name: A, command: a}}
        """,
        on=date(2026, 9, 4),
    )
    assert night.variables("P/K/L/A")["NESTFLOW_SCHEDULE_DATE"] == "2026-09-04"


@pytest.mark.parametrize(
    ("start", "due"),
    [("02:30", datetime(2027, 3, 14, 7, tzinfo=UTC)), ("01:30", datetime(2027, 11, 7, 5, 30, tzinfo=UTC))],
)
def test_a_start_in_new_yorks_clock_change_runs_once(night, start, due):
    night.apply(f"""
        {{kind: Environment, name: default, timeZone: America/New_York}}
        ---
        {{name: P, jobs: {{name: A, command: a, frequencies: {{every: sun, start: "{start}"}}}}}}
    """)
    night.clock.move_to(due.timestamp() - 60)
    night.build("P")
    night.settle()
    assert night.active() == []
    night.wait("1m")
    night.finish("P/A")
    night.wait("2h")
    assert night.launches == {"P/A": 1}


def test_the_first_frequency_to_fire_says_how_a_job_is_built(night):
    night.apply("""
        name: P
        jobs:
          - {name: Plain, noop: true, frequencies: [{every: mon, build: hold}, {every: day}]}
          - {name: Held, noop: true, frequencies: [{every: fri, build: hold}, {every: day}]}
          - {name: Skipped, noop: true, frequencies: {every: fri, build: skip}}
          - {name: Disabled, noop: true, frequencies: [{every: fri, build: disabled}, {every: day}]}
          - {name: Asked, noop: true, frequencies: {onRequest: true}}
    """)
    night.build("P")
    assert night.statuses("P") == {
        "Plain": "WAIT_TO_START",
        "Held": "ON_HOLD",
        "Skipped": "JOB_TO_BE_SKIPPED",
    }


@pytest.mark.parametrize(
    ("own", "jobs", "why"),
    [
        ("{every: mon}", "[]", "no frequency fired"),
        ("[]", "{every: mon}", "no frequency fired"),
        ("[]", "{every: fri, build: disabled}", "every job is disabled"),
    ],
)
def test_a_skipped_build_says_why(night, own, jobs, why):
    night.apply(f"{{name: P, frequencies: {own}, jobs: {{name: A, noop: true, frequencies: {jobs}}}}}")
    [skipped] = night.report_of_build("P").skipped
    assert skipped.reason.endswith(why)


def plan(sources, on, **how):
    return new_planner(sources, on).plan_top_level(served_on(sources, find_workflow("P"), on), {}, **how)


def test_a_workflow_on_request_is_built_by_hand_only(night):
    night.apply("{name: P, frequencies: {onRequest: true}, jobs: {name: A, noop: true}}")
    with pytest.raises(NothingQualifies):
        plan(Sources(find_environment("default")), FRIDAY, by_hand=False)
    assert night.build("P").jobs.count() == 1


def test_dates_share_a_job_graph_only_when_their_jobs_are_built_alike(night):
    night.apply(
        "{name: P, jobs: {name: A, noop: true, frequencies: [{every: fri, start: 9:00}, {every: day}]}}"
    )
    sources = Sources(find_environment("default"))
    wednesday, thursday, friday = (plan(sources, FRIDAY.replace(day=day)).jobs for day in (9, 10, 11))
    assert wednesday is thursday
    assert thursday[0].policy.start != friday[0].policy.start


def test_the_next_date_needs_both_the_workflow_and_a_job(night):
    night.apply(
        "{name: P, frequencies: {every: fri}, jobs: {name: A, noop: true, frequencies: {day: 13, of: month}}}"
    )

    found = next_qualifying_date(Sources(find_environment()), find_workflow("P").pk, FRIDAY)

    assert found == date(2026, 11, 13)
