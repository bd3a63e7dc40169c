import threading
from datetime import date, timedelta

import pytest
from django.db import connection

from deployments.environments import find_environment
from scheduling import nightly, retention
from scheduling.delete import delete_run
from scheduling.models import NightlyBuild, Run
from scheduling.nightly import build_if_due, nightly_build
from tests.support.night import Night
from tests.support.waiting import wait_until

FRIDAY = date(2026, 9, 11)


def workflow(name="P", settings="{}", more=""):
    return f"{{name: {name}, autoBuildSettings: {settings}, jobs: [{{name: A, noop: true}}], {more}}}\n---\n"


def built():
    return [(run.name, run.schedule_date.day) for run in Run.objects.order_by("pk")]


def tonight():
    return nightly_build(find_environment(), FRIDAY, actor="o").report


def test_it_builds_the_days_ahead_of_each_workflow_that_asks(night):
    night.apply(
        workflow("Ahead", "{daysAhead: 1, days: 2, onHold: true}")
        + workflow("Off", "{enabled: false}")
        + workflow("Sub", more="subWorkflow: true")
        + workflow("ByHand", more="frequencies: {onRequest: true}")
    )
    tonight()

    assert built() == [("Ahead", 12), ("Ahead", 13)]
    assert {run.status for run in Run.objects.all()} == {"ON_HOLD"}


def test_nothing_is_built_twice_whether_built_by_hand_or_deleted_since(night):
    night.apply(workflow(more="allowMultiInstance: true, instances: [East, West]"))
    night.build("P", instance="East")
    tonight()
    assert built() == [("P_East", 11), ("P_West", 11)]

    for run in Run.objects.all():
        delete_run(run, actor="o")
    assert tonight().runs == built() == []


def test_one_workflow_s_failure_stops_no_other_and_the_report_is_kept(night):
    night.apply(workflow("Broken") + workflow("Sound"))
    find_environment().deployments.filter(workflow__name="Broken").update(
        rules=[{"op": "remove", "path": "name"}]
    )
    tonight(), tonight()

    report = NightlyBuild.objects.get().report
    assert [each["name"] for each in report["failed"] + report["runs"]] == ["Broken", "Sound"]


def test_it_is_due_when_the_date_changes_in_the_environment(night):
    night.apply(
        "{kind: Environment, name: default, timeZone: America/New_York, dayStartsAt: '06:00'}\n---\n"
        + workflow()
    )
    build_if_due(find_environment())
    night.clock.shift(timedelta(hours=13, minutes=59))
    build_if_due(find_environment())
    assert built() == [("P", 11)]

    night.clock.shift(60)
    build_if_due(find_environment())
    assert built() == [("P", 11), ("P", 12)]


def test_after_a_weekend_s_outage_monday_is_built_and_the_weekend_is_missed(night):
    night.apply(workflow())
    build_if_due(find_environment())
    night.clock.shift(timedelta(days=3))
    build_if_due(find_environment())

    assert built() == [("P", 11), ("P", 14)]
    assert [each.date.day for each in NightlyBuild.objects.filter(missed=True)] == [13, 12]


def test_finished_trees_past_their_time_are_deleted(night, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 1)
    night.apply(workflow(settings="{enabled: false, deleteAfterDays: 3}"))
    for day, hold in [(5, True), (6, False), (7, False), (8, False)]:
        night.build("P", on=date(2026, 9, day), hold=hold)
    night.settle()
    nightly_build(find_environment(), date(2027, 1, 1), actor="o")

    assert built() == [("P", 5), ("P", 8)]


def test_the_command_reports_what_it_built_and_missed(night, cli):
    night.apply(workflow())
    assert "Built P for 2026-09-11" in cli("autobuild").stdout

    report = cli("autobuild", "--today", "2026-09-13", "--json").json
    assert (len(report["runs"]), report["missed"]) == (1, ["2026-09-12"])


@pytest.mark.embedded
def test_beat_builds_the_day_on_start(embedded):
    embedded.json("apply", embedded.write("p.yaml", workflow()), "--deploy", "default")
    embedded.serve("up")

    wait_until(lambda: [run["status"] for run in embedded.json("runs", "list")] == ["COMPLETED"], "the run")


@pytest.mark.postgres
def test_two_schedulers_building_the_same_night_make_each_run_once(transactional_db, tmp_path, monkeypatch):
    Night(tmp_path, clock=None).apply(workflow(settings="{days: 3}", more="allowMultiInstance: true"))
    plan_build, both_planned, reports = nightly.plan_build, threading.Barrier(2), []

    def plan_together(*arguments, **options):
        plan = plan_build(*arguments, **options)
        both_planned.wait(10)
        return plan

    def scheduler():
        reports.append(tonight())
        connection.close()

    monkeypatch.setattr(nightly, "plan_build", plan_together)
    threads = [threading.Thread(target=scheduler) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert [report.failed for report in reports] == [[], []]
    assert sorted(built()) == [("P", 11), ("P", 12), ("P", 13)]


def test_apply_promises_no_date_that_the_nightly_build_will_not_reach(night):
    def outlook(*arguments):
        night.apply(workflow(*arguments))
        return night.apply(workflow(*arguments)).workflows[0].outlook

    assert "next runs for Fri 2026-09-11" in outlook("Early")
    assert "next runs for Sun 2026-09-13" in outlook("Ahead", "{daysAhead: 2}")

    tonight()

    assert "next runs for Sat 2026-09-12" in outlook("Late")
    assert "next runs for Fri 2026-09-11" in outlook("Early")
