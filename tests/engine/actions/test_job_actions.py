from datetime import date

import pytest

from engine.presenters.documents import present_job
from workflows.models import History
from workflows.rules.errors import Refusal

LINE = """
    {kind: Environment, name: default, maxRunningJobs: 1}
    ---
    name: P
    jobs:
      - {name: A, command: a}
      - {name: B, command: b, dependsOn: A, start: "21:00"}
      - {name: C, command: c, dependsOn: B}
"""


def test_a_disallowed_action_names_those_that_are_allowed_and_changes_nothing(night, cli):
    night.start(LINE)
    entries = History.objects.count()

    refused = cli("jobs", "restart", "P\\A")
    assert (refused.status, refused.stderr) == (
        1,
        "P\\A is RUNNING, which does not allow restart. It allows: cancel, kill.\n",
    )
    assert History.objects.count() == entries


def test_an_action_is_applied_at_once_printed_and_recorded(night, cli):
    night.apply(LINE)
    night.build("P")

    assert cli("jobs", "hold", "P\\B", "--reason", "late feed", "--json").json["status"] == "ON_HOLD"
    entry = History.objects.get(action="hold")
    assert (entry.before, entry.after, entry.reason) == ("WAIT_START_TIME", "ON_HOLD", "late feed")
    assert entry.actor not in ("", "engine")
    assert cli("runs", "cancel", "P", "--json").json["status"] == "CANCELLED"


def test_a_held_job_waits_for_its_release(night):
    night.start(LINE)
    night.act("hold", "P/B")
    night.finish("P/A"), night.wait("2h")
    assert night.active() == []

    night.act("release", "P/B")
    assert night.active() == ["P/B"]


def test_start_overrides_time_and_dependencies_but_not_slots(night):
    night.start(LINE)
    night.act("start", "P/B")
    assert night.status("P/B") == "WAIT_TO_START"

    night.finish("P/A", 1)
    assert night.active() == ["P/B"]


def test_start_does_not_override_the_job_s_run(night):
    night.start(LINE, hold=True)
    night.act("start", "P/B")

    assert night.job("P/B").waiting_reason == "Waiting for its run to be released from hold."


def test_starting_a_job_that_did_not_run_revives_its_successors(night):
    night.start(LINE)
    night.finish("P/A", 1)
    night.act("start", "P/B")

    assert night.statuses("P") == {"A": "FAILED", "B": "RUNNING", "C": "WAIT_JOB_DEPENDENCY"}


def test_a_skip_keeps_the_order_and_survives_a_hold(night):
    night.start(LINE)
    for action in ("skip", "hold", "release"):
        night.act(action, "P/B")
    night.finish("P/A")
    assert night.statuses("P")["B"] == "JOB_TO_BE_SKIPPED"

    night.wait("1h")
    assert (night.status("P/B"), night.active()) == ("SKIPPED", ["P/C"])


def test_skip_now_does_not_wait_and_restart_takes_a_skip_back(night):
    night.start(LINE)
    night.act("skip", "P/C"), night.act("restart", "P/C")
    night.act("skip", "P/B", now=True)

    assert night.statuses("P") == {"A": "RUNNING", "B": "SKIPPED", "C": "WAIT_TO_START"}


@pytest.mark.parametrize(("action", "status"), [("cancel", "CANCELLED"), ("kill", "FAILED")])
def test_a_stopped_container_ends_as_the_stop_intended_once_all_beneath_it_has(night, tree, action, status):
    night.settle()
    night.act(action, "P/K")
    assert night.status("P/K") == "FAILED_PENDING_TERM"

    night.finish("P/K/A")
    assert (night.status("P/K"), night.run("P/K").status, night.run("P").status) == (
        status,
        "CANCELLED",
        status,
    )
    assert night.statuses("P/K") == {"A": "FINISHED_OK", "L": "CANCELLED", "After": "CANCELLED"}


EMPTY = "{name: P, jobs: [{name: K, workflow: Missing, %s}, {name: Other, command: x}]}"
REASON = "No deployment found for workflow 'Missing' on 2026-09-12"


def shown(night):
    job = present_job(night.job("P/K"))
    return job["warning"], job["termination_description"]


@pytest.mark.parametrize(
    ("action", "options", "left"),
    [
        ("hold", {}, (True, REASON)),
        ("cancel", {}, (False, None)),
        ("mark-ok", {}, (False, None)),
        ("skip", {}, (False, None)),
        ("skip", {"now": True}, (False, None)),
        ("mark-failed", {"reason": "mine"}, (False, "mine")),
    ],
)
def test_what_clears_a_waiting_container_s_warning(night, action, options, left):
    night.start(EMPTY % "", on=date(2026, 9, 12))
    assert shown(night) == (True, REASON)

    night.act(action, "P/K", **options)
    assert shown(night) == left


@pytest.mark.parametrize(
    ("action", "left"), [("cancel", REASON), ("mark-ok", REASON), ("skip", REASON), ("restart", None)]
)
def test_what_a_failed_container_keeps(night, action, left):
    night.start(EMPTY % "", on=date(2026, 9, 12))
    night.wait("4h")
    assert (night.status("P/K"), shown(night)) == ("FAILED", (True, REASON))

    night.act_on_run("hold", "P")
    night.act(action, "P/K")
    assert shown(night) == (False, left)


def test_a_container_built_to_be_skipped_keeps_its_warning(night):
    night.start(EMPTY % "frequencies: {every: day, build: skip}", on=date(2026, 9, 12))

    assert (night.status("P/K"), shown(night)) == ("JOB_TO_BE_SKIPPED", (True, REASON))


def test_a_failed_nested_run_is_no_warning(night, broken):
    assert shown(night)[0] is False


def test_only_a_container_has_a_restart_mode(night, broken):
    with pytest.raises(Refusal, match="no mode"):
        night.act("restart", "P/K/L/B", mode="all")
