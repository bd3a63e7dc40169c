import pytest
from django.utils import timezone

from deployments.models import Deployment
from engine.models import Pulse
from engine.presenters.documents import present_job, present_run
from engine.rules.warning import shows_warning
from scheduling.models import Run
from scheduling.rules.statuses import JobStatus

NESTED = """
    name: Top
    jobs: [{name: K, workflow: Leaf}]
    ---
    name: Leaf
    jobs: [{name: Load, command: load}]
"""


def reason(night, path):
    return present_job(night.job(path))["waiting_reason"]


def test_a_run_carries_its_jobs_and_the_runs_beneath_them(night):
    top = night.start(NESTED)
    night.finish("Top/K/Load", emits=[{"rows": 3}])

    document = present_run(top)

    [container] = document["jobs"]
    [nested] = container["nested_runs"]
    now = timezone.now()
    assert nested == {
        "id": night.run("Top/K").pk,
        "workflow": "Leaf",
        "name": "Top_K[Leaf]",
        "full_name": "Top_K[Leaf]",
        "hierarchy_path": r"Top\K",
        "environment": "default",
        "schedule_date": now.date(),
        "version": 1,
        "status": "COMPLETED",
        "depth": 1,
        "parent_job": container["id"],
        "labels": {},
        "results": [{"rows": 3}],
        "started_at": now,
        "finished_at": now,
        "jobs": [
            {
                "id": night.job("Top/K/Load").pk,
                "name": "Load",
                "type": "agent:command",
                "status": "FINISHED_OK",
                "waiting_reason": None,
                "termination_description": None,
                "warning": False,
                "late": None,
                "planned_start": now.replace(hour=0),
                "attempts": 1,
                "exit_code": 0,
                "started_at": now,
                "finished_at": now,
                "actions": ["restart", "mark-ok", "mark-failed"],
                "messages": [{"rows": 3}],
                "nested_runs": [],
            }
        ],
    }
    assert [document[key] for key in ("full_name", "hierarchy_path", "parent_job")] == [None] * 3
    assert present_run(night.run("Top/K")) == nested


def test_a_numbered_child_is_labelled_with_its_depth_and_parent(night):
    top = night.start(NESTED)
    Run.objects.filter(depth=1).update(index=1)

    assert present_run(night.run("Top/K"))["labels"] == {"depth": 1, "parentExecutionId": top.pk}


def test_a_wide_tree_takes_as_few_queries_as_a_small_one(night, django_assert_max_num_queries):
    containers = ", ".join(f"{{name: K{number}, workflow: Leaf}}" for number in range(30))
    night.apply("{kind: Environment, name: default, maxRunningJobs: 5}")
    top = night.start(NESTED.replace("{name: K, workflow: Leaf}", containers))
    Pulse.beat(timezone.now())

    with django_assert_max_num_queries(6):
        assert len(present_run(top)["jobs"]) == 30


def test_a_retry_is_planned_for_its_own_time(night):
    night.start("{name: Top, jobs: [{name: J, command: work, retry: {times: 1, delay: 5m}}]}")
    night.finish("Top/J", 1)

    assert present_job(night.job("Top/J"))["planned_start"] == timezone.now().replace(minute=5)


def test_a_ready_job_says_when_no_engine_is_running(night):
    night.apply(NESTED)
    night.build("Top")

    assert "Waiting for an engine" in reason(night, "Top/K")


def test_a_queued_job_says_when_no_live_agent_serves_its_pool(night):
    night.silent.add("local")
    night.wait("1m")
    night.start("{name: Top, jobs: [{name: J, command: work, pool: gpu}]}")
    assert reason(night, "Top/J") == "Waiting for an agent: no live agent serves pool 'gpu' in 'default'."

    night.add_agent("trainer", pools=["GPU"])

    assert reason(night, "Top/J") == "Waiting for a free slot on an agent in pool 'gpu'."


def test_a_queued_job_says_when_the_environment_is_full(night):
    night.apply("{kind: Environment, name: default, maxRunningJobs: 1}")
    night.start("{name: Top, jobs: [{name: A, command: a}, {name: B, command: b}]}")
    Pulse.beat(timezone.now())

    assert "'default' has reached its maxRunningJobs of 1" in reason(night, "Top/B")


def test_a_container_warns_of_a_failed_expansion_and_not_of_a_failed_run(night):
    night.start(NESTED)
    night.finish("Top/K/Load", 1)
    assert present_job(night.job("Top/K"))["warning"] is False

    Deployment.objects.filter(workflow__name="Leaf").update(active=False)
    night.build("Top", overwrite=True)

    assert present_job(night.job("Top/K"))["warning"] is True


@pytest.mark.parametrize("status", JobStatus)
def test_the_warning_lasts_while_the_container_waits_or_has_failed(status):
    others = {"JOB_TO_BE_SKIPPED", "ON_HOLD", "FAILED", "FAILED_PENDING_TERM", "INITIALIZATION_ERROR"}

    assert shows_warning(status, expansion_failed=True) == (status.startswith("WAIT_") or status in others)
