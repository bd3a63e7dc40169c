"""Nestflow, on the stack that the NESTFLOW_ variables name. Importing this sets Django up."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from django.conf import settings
from django.core.management import call_command

from benchmarks.serving import serve
from benchmarks.workloads import JOBS, SLOTS, Document, definitions
from deployments.environments import find_environment
from engine.apply import apply
from engine.models import Attempt
from engine.services.platform import Platform
from scheduling.build import BuildRequest, build
from scheduling.models import Run
from workflows.lookup import find_workflow

NESTFLOW = str(Path(sys.executable).with_name("nestflow"))


def install(documents: list[Document]) -> None:
    path = settings.HOME / "benchmark.json"
    path.write_text(json.dumps(documents))
    apply([path], actor="benchmark", deploy_to="default")


def start(*arguments: object, **variables: str) -> subprocess.Popen:
    command = [NESTFLOW, *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=os.environ | variables
    )


def stop(*services: subprocess.Popen) -> None:
    for service in services:
        service.terminate()
    for service in services:
        service.wait()


def time_run(name: str, jobs: int, *, at_once: int = 1, **options: object) -> float:
    """From asking for the build until the last top-level run is recorded as finished."""
    request = BuildRequest(find_workflow(name), find_environment(), **options)
    began = time.time()
    ids = [build(request, actor="benchmark").runs[0].id for _ in range(at_once)]
    runs = Run.objects.filter(pk__in=ids)
    while runs.filter(finished_at=None).exists():
        time.sleep(0.1)
    assert {run.status for run in runs} == {"COMPLETED"}
    ran = Attempt.objects.filter(job__run__family__in=[run.family for run in runs], exit_code=0).count()
    assert ran == jobs, f"{ran} of {jobs} jobs ran"
    return max(run.finished_at for run in runs).timestamp() - began


def prepare() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    install(definitions())


if __name__ == "__main__":
    prepare()
    services = []
    if settings.EMBEDDED_BROKER:  # In this process, as under `nestflow run`.
        platform = Platform(say=print)
        platform.start_own_agent(SLOTS)
        platform.start_scheduler()
    else:
        services = [start("scheduler"), start("agent", "--slots", SLOTS)]
    serve(lambda workload: time_run(workload, JOBS[workload]), lambda: stop(*services))
