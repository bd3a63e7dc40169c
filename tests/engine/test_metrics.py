from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families

from engine import tasks
from engine.metrics import metrics_text
from engine.models import Pulse

NIGHTLY = """
name: Nightly
jobs:
  - {name: Post, workflow: Ledger}
  - {name: Slow, command: "true", lateToFinish: "20:10"}
  - {name: Last, command: "true", dependsOn: [Post]}
---
name: Ledger
subWorkflow: true
jobs: [{name: Load, command: "true"}]
---
kind: Environment
name: idle
"""


def scrape(environment="default"):
    return {
        sample.name.removeprefix("nestflow_"): sample.value
        for family in text_string_to_metric_families(metrics_text().decode())
        for sample in family.samples
        if sample.labels.get("environment", environment) == environment
    }


def work(environment="default"):
    found = scrape(environment)
    return [found[name] for name in ("running_jobs", "running_runs", "waiting_jobs", "late_jobs")]


def test_work_is_counted_in_its_environment_until_it_ends(night):
    night.apply(NIGHTLY)
    night.build("Nightly")
    night.settle()
    assert (work(), work("idle")) == ([2, 1, 1, 0], [0, 0, 0, 0])
    night.wait("11m")
    assert work() == [2, 1, 1, 1]
    night.finish("Nightly/Slow")
    assert work() == [1, 1, 1, 0]
    night.run_all()
    assert work() == [0, 0, 0, 0]


def test_dispatch_delay_grows_until_the_agent_claims(night):
    night.apply(NIGHTLY)
    night.build("Nightly")
    night.one_pass()
    night.clock.shift(timedelta(seconds=7))
    assert scrape()["dispatch_delay_seconds"] == 7
    night.claim()
    assert scrape()["dispatch_delay_seconds"] == 0


def test_a_silent_agent_and_a_silent_engine_show(night):
    night.add_agent("far", slots=3)
    night.silent.add("far")
    night.wait("1m")
    found = scrape()
    assert [found[name] for name in ("agents_alive", "agents_down", "agent_slots", "engine_alive")] == [
        1,
        1,
        1000,
        1,
    ]
    night.clock.shift(timedelta(minutes=1))
    assert scrape()["engine_alive"] == 0


def test_passes_are_added_up_when_the_scheduler_beats(night):
    environment = night.start("{name: One, jobs: [{name: A, noop: true}]}").environment_id
    tasks.reap()
    Pulse.objects.update(passes=5, pass_seconds=1)
    tasks.run_pass(environment)
    tasks.run_pass(environment)
    assert scrape()["pass_seconds_count"] == 5
    tasks.reap()
    tasks.reap()
    assert scrape()["pass_seconds_count"] == 7
    assert scrape()["pass_seconds_sum"] > 1
