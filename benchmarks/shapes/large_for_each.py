"""The longest time for which a for-each job over many messages holds the lock, at each step of its life."""

import time
from collections.abc import Callable
from functools import partial

from django.db import connection
from django.utils import timezone

from benchmarks.driver import install
from benchmarks.workloads import commands, workflow
from deployments.environments import find_environment
from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.build_beneath import build_beneath
from engine.models import Item
from engine.passes.run_pass import run_pass
from engine.rules.for_each import ItemState, result_message
from engine.rules.lanes import BUILD_LANE
from scheduling.build import BuildRequest, build
from scheduling.models import Job, Run
from workflows.lookup import find_workflow
from workflows.rules.errors import Refusal

MESSAGES = 50_000


def measure() -> list[tuple[str, str]]:
    each = {"name": "each", "forEach": {"workflow": "child", "concurrency": 1}}
    choosy = {"name": "each", "forEach": {"workflow": "child", "match": {"n": "none"}}, "ifEmpty": "skip"}
    (pay,) = commands(1)
    child = workflow("child", [pay | {"rerun": "confirm"}])
    install([child, workflow("each", [each]), workflow("choosy", [choosy])])
    found = {"finds no match among them": _longest_until(_built("choosy"), status="SKIPPED")}
    job = _built("each")
    found["reads them"] = _longest_until(job, input_fixed=True)
    _copy_first_child(job)

    def restarted(mode: str, *, force: bool = False, **reached: object) -> str:
        instruction = Instruction("restart", "To measure it.", force=force, mode=mode)
        action = partial(act_on_job, Job.objects.get(pk=job.pk), instruction, actor="benchmark")
        return _longest_until(job, action, **reached)

    def refused(mode: str) -> str:
        began = time.perf_counter()
        try:
            act_on_job(job, Instruction("restart", mode=mode), actor="benchmark")
        except Refusal:
            return f"{time.perf_counter() - began:.3f} s"
        raise AssertionError("The restart was not refused.")

    _end_children(job, well=False)
    found["fails"] = _longest_until(job, status="FAILED")
    first_is_live = {"items__index": 1, "items__state": ItemState.LIVE}
    found["restarts the failed"] = restarted("failed", **first_is_live)
    beneath = Job.objects.filter(run__parent_job=job)
    beneath.update(attempts=1)  # From here, their `rerun: confirm` counts.
    _end_children(job, well=False)
    _longest_until(job, status="FAILED")
    found["refuses to restart the failed unless forced"] = refused("failed")
    found["refuses to be rebuilt unless forced"] = refused("rebuild")
    found["is forced to restart the failed"] = restarted("failed", force=True, **first_is_live)
    beneath.update(attempts=0)
    _end_children(job, well=True)
    found["gathers the results"] = _longest_until(job, status="FINISHED_OK")
    found["restarts all"] = restarted("all", input_fixed=True)
    _end_children(job, well=False)
    _longest_until(job, status="FAILED")
    found["is rebuilt"] = restarted("rebuild", input_fixed=True)
    return [(f"A for-each job over {MESSAGES:,} messages {step}", longest) for step, longest in found.items()]


def _built(name: str) -> Job:
    messages = [f'{{"n": {n}}}' for n in range(MESSAGES)]
    report = build(BuildRequest(find_workflow(name), find_environment(), input=messages), actor="benchmark")
    return Job.objects.get(run_id=report.runs[0].id)


def _longest_until(job: Job, action: Callable[[], object] | None = None, **reached: object) -> str:
    seconds = [_timed(action)] if action else []
    while not Job.objects.filter(pk=job.pk, **reached).exists():
        seconds.append(_timed(partial(run_pass, job.environment_id)))
    share = f"; the action took {seconds[0]:.3f} s" if action else ""
    return f"{max(seconds):.3f} s, the longest of {len(seconds)} passes{share}"


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _copy_first_child(job: Job) -> None:
    """So many children would take minutes to run, so their rows are written for them."""
    Job.objects.filter(pk=job.pk).update(lane=BUILD_LANE)
    build_beneath(job.pk)
    child = Run.objects.get(parent_job=job)
    _end_children(job, well=False)
    with connection.cursor() as cursor:
        for model, column, values, source in (
            (Run, "index", f"generate_series(2, {MESSAGES})", f"id = {child.pk}"),
            (Job, "run_id", f"(SELECT id FROM scheduling_run WHERE id > {child.pk})", f"run_id = {child.pk}"),
        ):
            rest = ", ".join(
                f'"{each.column}"' for each in model._meta.concrete_fields[1:] if each.column != column
            )
            table = model._meta.db_table
            cursor.execute(
                f'INSERT INTO {table} ("{column}", {rest}) '
                f"SELECT n, {rest} FROM {table}, {values} AS each(n) WHERE {source}"
            )
        cursor.execute(
            "UPDATE engine_item SET run_id = run.id FROM scheduling_run run "
            'WHERE run.parent_job_id = job_id AND run."index" = engine_item."index"'
        )


def _end_children(job: Job, *, well: bool) -> None:
    now, status = timezone.now(), "COMPLETED" if well else "FAILED"
    Job.objects.filter(run__parent_job=job, finished_at=None).update(
        status="FAILED", finished_at=now, lane=""
    )
    Run.objects.filter(parent_job=job).exclude(status=status).update(
        status=status, finished_at=now, open_jobs=0
    )
    state = ItemState.DONE if well else ItemState.FAILED
    assert Item.objects.filter(job=job).update(state=state, result=result_message(0, [])) == MESSAGES
    Job.objects.filter(pk=job.pk).update(due_at=now)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
