"""Gives the planner what it reads from the database. Planning needs no lock."""

import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from django.conf import settings
from django.utils import timezone

from deployments.catalog import Catalog
from deployments.models import Deployment, Environment
from deployments.rules.served import Served
from scheduling import rows
from scheduling.board import Board
from scheduling.models import Agent, Job, Run
from scheduling.rules.job_graph import plan_jobs
from scheduling.rules.plan import PlannedJob, PlannedRun
from scheduling.rules.planner import Ancestor, Limits, Planner, Setting
from scheduling.rules.qualification import Qualified
from scheduling.rules.stored_job import CannotExpand, stored_reference
from workflows.calendars import load_calendars
from workflows.models import Version, Workflow
from workflows.rules.errors import Refusal
from workflows.rules.references import WorkflowReference, matches, name_key
from workflows.rules.task_definition import JobType

NestedPlan = PlannedRun | CannotExpand


class Sources(Catalog):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self.calendars = load_calendars()
        self._graphs: dict[Hashable, tuple[PlannedJob, ...]] = {}

    def job_graph(self, served: Served, qualified: Sequence[Qualified]) -> tuple[PlannedJob, ...]:
        """Planned once for all the dates on which the same jobs qualify in the same way."""
        # The catalog keeps what it serves, so identity tells deployments apart.
        key = (id(served), *((each.job.name, each.job.start, each.status) for each in qualified))
        if key not in self._graphs:
            self._graphs[key] = plan_jobs(served.definition, qualified, self.agents_in)
        return self._graphs[key]

    def agents_in(self, pool: str) -> list[str]:
        return [agent.name for agent in self._agents if agent.serves_pool(pool)]

    def _read_version(self, pk: int) -> Version:
        found = rows.select(Version, "id = %s", pk)
        return found[0] if found else super()._read_version(pk)

    @cached_property
    def _agents(self) -> list[Agent]:
        agents = Agent.objects.filter(revoked=False)
        return [agent for agent in agents if agent.serves_environment(self.environment.name)]


def new_planner(sources: Sources, on: date) -> Planner:
    """A planner with fresh limits, whose deadline runs from now."""
    limits = Limits(
        settings.MAX_DEPTH,
        settings.MAX_NESTED_RUNS,
        settings.EXPANSION_BUDGET_MS,
        settings.MAX_FOR_EACH_DEPTH,
    )
    began = time.monotonic()
    return Planner(sources, on, limits, lambda: (time.monotonic() - began) * 1000)


def setting_beneath(board: Board, job: Job) -> Setting:
    """What a run built now beneath `job` inherits."""
    run = board.run_of(job)
    ancestors: list[Ancestor] = []
    for step in (job, *board.ancestors(run)):
        # Data can end a for-each job's recursion, so the search for a cycle stops at one.
        if step.type == JobType.FOR_EACH:
            break
        above = board.run_of(step)
        ancestors.insert(0, Ancestor(above.workflow_id or above.family, above.workflow_name))
    return Setting(run.depth + 1, tuple(ancestors), run.properties | job.policy.properties, run.calendar)


def plan_beneath(job: Job) -> NestedPlan:
    """Plan the run that a built container embeds."""
    return next(plans_beneath(job, [None]))


def plans_beneath(job: Job, messages: Iterable[str | None]) -> Iterator[NestedPlan]:
    """One plan for each message of a for-each job, each with fresh limits."""
    board = Board(job.environment, timezone.now())
    board.jobs([job])
    return _plans(board, Sources(job.environment), job, messages)


def flat_plans_beneath(board: Board, job: Job, messages: Iterable[str]) -> Iterator[PlannedRun]:
    """Reads only the job's own workflow, so it is quick enough for the lock. It stops at a plan that needs more."""
    sources = Sources(board.environment)
    try:
        sources.serve_only(_deployed(board.environment, stored_reference(job.task)))
    except CannotExpand:
        return
    for plan in _plans(board, sources, job, messages):
        if isinstance(plan, CannotExpand) or plan.nested:
            return
        yield plan


def _deployed(
    environment: Environment, reference: WorkflowReference
) -> Iterator[tuple[Deployment, str, Version]]:
    column, value = ("id", reference.id) if reference.id else ("name_key", name_key(reference.name or ""))
    for workflow in rows.select(Workflow, f"{column} = %s", rows.stored(Workflow, column, value)):
        key = rows.stored(Workflow, "id", workflow.pk)
        active = "workflow_id = %s AND environment_id = %s AND active"
        for deployment in rows.select(Deployment, active, key, environment.pk):
            if deployment.pinned_version_id:
                served = rows.select(Version, "id = %s", deployment.pinned_version_id)
            else:
                served = rows.select(Version, "workflow_id = %s ORDER BY number DESC LIMIT 1", key)
            yield from ((deployment, workflow.name, version) for version in served)


def _plans(board: Board, sources: Sources, job: Job, messages: Iterable[str | None]) -> Iterator[NestedPlan]:
    run, setting = board.run_of(job), setting_beneath(board, job)
    levels = sum(step.type == JobType.FOR_EACH for step in (job, *board.ancestors(run)))
    for message in messages:
        try:
            planner = new_planner(sources, run.schedule_date)
            yield planner.expand(job.task, replace(setting, message=message, for_each_depth=levels))
        except Refusal as too_large:
            yield CannotExpand(too_large.message)


def is_outdated(job: Job, nested: Run) -> bool:
    """Whether the job has been pointed at another workflow since this run was built for it."""
    if not job.edited:
        return False
    try:
        return not matches(
            stored_reference(job.task), nested.workflow_id or nested.family, nested.workflow_name
        )
    except CannotExpand:
        return True
