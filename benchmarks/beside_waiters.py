"""An installation that runs the chain on request: alone, or beside the crowd that its argument names."""

import json
import sys
import time
from datetime import date, timedelta
from itertools import count

from django.conf import settings
from django.utils import timezone

from benchmarks.driver import prepare, start, stop
from benchmarks.serving import serve
from benchmarks.waits import CROWDS, FOLLOWED, FOLLOWERS, SIZE, Crowd
from benchmarks.workloads import CHAIN, SLOTS, Document, commands, workflow
from deployments.environments import find_environment
from engine.actions.holds import place_hold
from engine.actions.instruction import Instruction
from engine.actions.runs import act_on_run
from engine.apply import apply
from scheduling.build import BuildRequest, build
from scheduling.models import Job, Run
from tests.support.waiting import wait_until
from workflows.lookup import find_workflow


def gather(crowd: Crowd) -> None:
    _deploy(crowd.workflows(SIZE), crowd.environment)
    if crowd.held_resource:
        place_hold(find_environment(), actor="benchmark", resource=crowd.held_resource)
    for name in crowd.builds:
        _build(name)


def time_chain(on: date, *, followed: bool) -> float:
    """From the release of its run, so that its followers can be built and be waiting first."""
    run = _build("chain", on=on, hold=True)
    followers = _build("followers", on=on) if followed else None
    began = time.time()
    act_on_run(run, Instruction("release"), actor="benchmark")
    for each in filter(None, (run, followers)):
        while not Run.objects.filter(pk=each.pk, status="COMPLETED").exists():
            assert time.time() < began + 120, f"{each} has not completed."
            time.sleep(0.1)
    run.refresh_from_db()
    return run.finished_at.timestamp() - began


def _deploy(workflows: list[Document], keys: Document) -> None:
    path = settings.HOME / "waiters.json"
    path.write_text(json.dumps([{"kind": "Environment", "name": "default", **keys}, *workflows]))
    apply([path], actor="benchmark", deploy_to="default")


def _build(name: str, **options: object) -> Run:
    report = build(BuildRequest(find_workflow(name), find_environment(), **options), actor="benchmark")
    wait_until(_is_at_rest, timeout=120)
    return Run.objects.get(pk=report.runs[0].id)


def _is_at_rest() -> bool:
    return not any(model.objects.filter(due_at__lte=timezone.now()).exists() for model in (Run, Job))


if __name__ == "__main__":
    [awaited] = sys.argv[1:] or [""]
    prepare()
    services = start("scheduler"), start("agent", "--slots", SLOTS)
    need = {"workflow": "chain", "job": f"job{CHAIN - 1}"}
    jobs = [{"name": job["name"], "noop": True, "dependsOn": need} for job in commands(FOLLOWERS)]
    _deploy([workflow("followers", jobs)], {})
    if awaited in CROWDS:
        gather(CROWDS[awaited])
    # A date for each round, or the followers would be freed by an earlier chain.
    dates = (timezone.now().date() - timedelta(days) for days in count(2))
    serve(lambda _: time_chain(next(dates), followed=awaited == FOLLOWED), lambda: stop(*services))
