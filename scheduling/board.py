"""The part of an environment's schedule that one locked transaction has touched.

Rows are loaded on demand and kept, so each is one object however it was reached; changes are noted and
written together. That is what lets a pass climb ten levels in memory and still cost only what changed.
"""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import models, transaction
from django.utils import timezone

from config.hints import wake
from deployments.models import Environment
from scheduling.batch_writes import update_rows
from scheduling.models import Job, Run

ENGINE = "engine"


class Board:
    def __init__(self, environment: Environment, now: datetime, actor: str = ENGINE) -> None:
        self.environment = environment
        self.now = now
        self.actor = actor
        # The agenda: what has changed, and so what must be looked at before the board is settled.
        self.jobs_to_review: OrderedDict[int, Job] = OrderedDict()
        self.runs_to_review: OrderedDict[int, Run] = OrderedDict()
        self.changed_outcomes: deque[Job] = deque()
        self.changed_workflows: set[str] = set()
        self.newly_queued: dict[int, Job] = {}
        self.resource_holders: dict[int, Job] | None = None
        self.notifications: list[Any] | None = None
        self._jobs: dict[int, Job] = {}
        self._runs: dict[int, Run] = {}
        self._positions: dict[int, dict[int, Job]] = defaultdict(dict)
        self._whole_runs: set[int] = set()
        self._nested: dict[int, Run | None] = {}
        self._changes: dict[models.Model, set[str]] = defaultdict(set)
        self._additions: dict[type[models.Model], list[Any]] = defaultdict(list)

    def jobs(self, found: Iterable[Job]) -> list[Job]:
        """The board's own objects for rows just read. They may have changed since they were stored."""
        jobs = [self._jobs.setdefault(job.pk, job) for job in found]
        for job in jobs:
            self._positions[job.run_id][job.position] = job
        self.runs_by_id(job.run_id for job in jobs)
        return jobs

    def runs(self, found: Iterable[Run]) -> list[Run]:
        return [self._runs.setdefault(run.pk, run) for run in found]

    def jobs_by_id(self, ids: Iterable[int]) -> dict[int, Job]:
        ids = set(ids)
        if missing := ids - self._jobs.keys():
            self.jobs(Job.objects.filter(pk__in=missing))
        return {pk: self._jobs[pk] for pk in ids if pk in self._jobs}

    def runs_by_id(self, ids: Iterable[int]) -> None:
        if missing := set(ids) - self._runs.keys():
            self.runs(Run.objects.filter(pk__in=missing))

    def job(self, pk: int) -> Job:
        return self._jobs.get(pk) or self.jobs([Job.objects.get(pk=pk)])[0]

    def run(self, pk: int) -> Run:
        return self._runs.get(pk) or self.runs([Run.objects.get(pk=pk)])[0]

    def run_of(self, job: Job) -> Run:
        return self._runs[job.run_id]

    def jobs_at(self, run: Run, positions: Iterable[int]) -> list[Job]:
        positions = list(positions)
        known = self._positions[run.pk]
        if missing := [position for position in positions if position not in known]:
            self.jobs(Job.objects.filter(run_id=run.pk, position__in=missing))
        return [known[position] for position in positions]

    def jobs_of(self, run: Run) -> list[Job]:
        if run.pk not in self._whole_runs:
            self.jobs(Job.objects.filter(run_id=run.pk))
            self._whole_runs.add(run.pk)
        return [job for _, job in sorted(self._positions[run.pk].items())]

    def nested_run(self, container: Job) -> Run | None:
        if container.pk not in self._nested:
            found = self.runs(Run.objects.filter(parent_job_id=container.pk, index=0))
            self._nested[container.pk] = found[0] if found else None
        return self._nested[container.pk]

    def forget_nested_run(self, container: Job) -> None:
        self._nested.pop(container.pk, None)

    def parent_of(self, run: Run) -> Job | None:
        return self.job(run.parent_job_id) if run.parent_job_id else None

    def ancestors(self, run: Run) -> Iterator[Job]:
        """The jobs above a run, nearest first."""
        while parent := self.parent_of(run):
            yield parent
            run = self.run_of(parent)

    def path_of(self, job: Job) -> str:
        return self.run_of(job).names.path_to(job.name)

    def review(self, row: Job | Run) -> None:
        if isinstance(row, Job):
            self.jobs_to_review[row.pk] = row
        else:
            self.runs_to_review[row.pk] = row

    def set(self, row: models.Model, **values: Any) -> None:
        for name, value in values.items():
            if getattr(row, name) != value:
                setattr(row, name, value)
                self._changes[row].add(name)

    def add(self, row: models.Model) -> None:
        self._additions[type(row)].append(row)

    def flush(self) -> None:
        """Write what is pending. Call it before a query that must see it."""
        for model, rows in self._additions.items():
            model._default_manager.bulk_create(rows)
        alike = defaultdict(list)
        for row, names in self._changes.items():
            alike[type(row), frozenset(names)].append(row)
        for (model, columns), rows in alike.items():
            update_rows(model, columns, rows)
        self._additions.clear()
        self._changes.clear()


@contextmanager
def locked_board(environment_id: int, actor: str = ENGINE) -> Iterator[Board]:
    """One writer at a time per environment: slots, resources and roll-ups need no other lock."""
    with transaction.atomic():
        # `no_key` leaves inserts that merely refer to the environment free to go on.
        environment = Environment.objects.select_for_update(no_key=True).get(pk=environment_id)
        board = Board(environment, timezone.now(), actor)
        yield board
        board.flush()
        _wake_dependents(board)


def _wake_dependents(board: Board) -> None:
    """Leave the jobs that wait for a changed workflow to the next pass."""
    if board.changed_workflows:
        waiting = Job.objects.filter(environment=board.environment, awaits_workflow__gt="")
        if waiting.filter(awaits_workflow__in=board.changed_workflows).update(due_at=board.now):
            wake(board.environment.pk)
