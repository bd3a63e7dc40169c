from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from deployments.environments import find_environment
from scheduling.models import Delivery
from scheduling.nightly import nightly_build
from scheduling.rules.statuses import JobStatus, RunStatus
from workflows.models import Notification
from workflows.rules.errors import Refusal
from workflows.rules.notification_definition import STATUSES

TREE = """
{name: Top, jobs: [{name: RunMid, workflow: Mid}, {name: Own, command: x}]}
---
{name: Mid, subWorkflow: true, jobs: [{name: RunLeaf, workflow: Leaf}]}
---
{name: Leaf, subWorkflow: true, jobs: [{name: Load, command: x}]}
"""
LOAD = "Top/RunMid/RunLeaf/Load"
JOB, LEAF = "Job Top/RunMid/RunLeaf/Load is FAILED", "Run Top/RunMid/RunLeaf is FAILED"
MID, TOP = "Run Top/RunMid is FAILED", "Run Top is FAILED"


def subscribe(night, match, name="Page", url="json://127.0.0.1/hook"):
    night.apply(f"{{kind: Notification, name: {name}, match: {{{match}}}, urls: '{url}'}}")


def pages():
    return [each.body.splitlines()[0].replace("\\", "/") for each in Delivery.objects.order_by("pk")]


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ("", [JOB]),
        ("to: FAILED", [JOB]),
        ("workflow: top, job: 'L*'", [JOB]),
        ("job: Other", []),
        ("workflow: Other", []),
        ("environment: 'prod*'", []),
        ("late: true", []),
        ("subject: build", []),
        ("from: ON_HOLD, to: FAILED", []),
        ("includeContainers: true", [JOB, "Job Top/RunMid/RunLeaf is FAILED", "Job Top/RunMid is FAILED"]),
        ("subject: run, to: FAILED, workflow: '*'", [LEAF]),
        ("subject: run, workflow: Mid", [MID]),
        ("subject: run, workflow: Top", [TOP]),
        ("subject: run, includeContainers: true", [LEAF, MID, TOP]),
        ("to: FINISHED_OK", ["Job Top/Own is FINISHED_OK"]),
    ],
)
def test_who_hears_of_a_failure_three_levels_down(night, match, expected):
    subscribe(night, match)
    night.start(TREE)
    night.run_all(failing=[LOAD])

    assert pages() == expected


def test_a_run_with_a_fault_of_its_own_is_a_second_page_that_names_that_fault(night):
    subscribe(night, "subject: run")
    night.start(TREE)
    night.run_all(failing=[LOAD, "Top/Own"])

    assert pages() == [LEAF, TOP]
    first, second = Delivery.objects.order_by("pk")
    assert "Failed at Top\\RunMid\\RunLeaf\\Load" in first.body and "Failed at Top\\Own" in second.body


def test_a_failed_job_is_told_at_once_with_its_reason_and_a_link(night, settings):
    settings.BASE_URL = "https://flow.example"
    subscribe(night, "")
    subscribe(night, "to: FAILED", name="Overlapping")
    night.start(TREE)
    night.finish(LOAD, 3)

    job = night.job(LOAD)
    assert Delivery.objects.get().body.splitlines()[1:] == [
        job.description,
        "Environment: default",
        "Date: 2026-09-11",
        f"https://flow.example/runs/{job.run_id}/?job={job.pk}",
    ]


def test_only_the_last_retry_is_a_failure(night):
    subscribe(night, "")
    night.start("{name: W, jobs: [{name: A, command: x, retry: {times: 2, delay: 1s}}]}")
    for _ in range(3):
        night.finish("W/A", 1)
        night.wait("1m")

    assert pages() == ["Job W/A is FAILED"]


def test_failed_includes_a_job_that_could_not_be_launched(night):
    subscribe(night, "to: FAILED")
    night.start("{name: W, jobs: [{name: A, command: x, resources: {unknown: 1}}]}")

    assert pages() == ["Job W/A is INITIALIZATION_ERROR"]


def test_lateness_is_told_once(night):
    subscribe(night, "late: true")
    night.start("{name: W, jobs: [{name: A, command: x, lateToFinish: '20:30'}]}")
    night.wait("1h")
    night.wait("1h")

    assert pages() == ["Job W/A is late to finish"]


def test_each_recycle_of_a_nested_run_is_a_transition(night):
    subscribe(night, "from: COMPLETED, to: WAIT_CONTAINER_JOB")
    night.start(
        "{name: W, jobs: [{name: C, workflow: S, repeat: {every: 1m, times: 3}}]}\n---\n"
        "{name: S, subWorkflow: true, jobs: [{name: A, noop: true}]}"
    )
    night.wait("1m")
    night.wait("1m")

    assert pages() == ["Run W/C is WAIT_CONTAINER_JOB"] * 2


def test_a_reaped_run_is_no_news(night):
    subscribe(night, "subject: run, to: CANCELLED")
    night.start(TREE.replace("workflow: Mid", "workflow: Mid, dependsOn: Own"))
    night.run_all(failing=["Top/Own"])

    assert night.run("Top/RunMid").status == "CANCELLED" and pages() == []


@pytest.mark.parametrize(
    ("match", "count"), [("", 1), ("subject: build, workflow: W", 1), ("subject: job", 0)]
)
def test_a_nightly_build_tells_of_each_failure_once(night, match, count):
    subscribe(night, match)
    night.apply("{name: W, autoBuildSettings: {}, jobs: [{name: C, workflow: Missing}]}")
    for _ in range(2):
        nightly_build(find_environment(), date(2026, 9, 11), actor="ops")

    assert pages() == ["The nightly build failed"] * count
    assert all("Missing" in each.body for each in Delivery.objects.all())


def test_a_pass_reads_the_notifications_once_and_passes_over_a_broken_one(night):
    Notification.objects.create(name="Broken", match={"to": "NEVER"}, urls=[])
    night.apply("{name: W, jobs: [{name: A, noop: true}, {name: B, noop: true, dependsOn: A}]}")
    night.build("W")
    with CaptureQueriesContext(connection) as queries:
        night.one_pass()

    assert night.run("W").status == "COMPLETED"
    assert sum('"urls"' in query["sql"] for query in queries) == 1


@pytest.mark.parametrize(
    ("match", "url", "complaint"),
    [
        ("to: FALED", "json://127.0.0.1/s3cret", "Did you mean 'FAILED'"),
        ("subject: job, to: COMPLETED", "json://127.0.0.1/s3cret", "not a status of a job"),
        ("subject: build, late: true", "json://127.0.0.1/s3cret", "never late"),
        ("subject: run, job: A", "json://127.0.0.1/s3cret", "does not apply"),
        ("", "slak://s3cret", "number 1"),
        ("", "json://[s3cret", "number 1"),
    ],
)
def test_what_could_never_be_sent_is_refused_without_showing_the_url(night, match, url, complaint):
    with pytest.raises(Refusal, match=complaint) as refusal:
        subscribe(night, match, url=url)

    assert "s3cret" not in refusal.value.message
    assert not Notification.objects.exists()


def test_a_match_may_name_every_status():
    assert {"job": set(JobStatus), "run": set(RunStatus)} == STATUSES
