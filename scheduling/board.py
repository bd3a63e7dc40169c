"""The part of an environment's schedule that one locked transaction has touched.

Rows are loaded on demand and kept, so each is one object however it was reached; changes are noted and
written together. That is what lets a pass climb ten levels in memory and still cost only what changed.
"""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NoReturn, TypeVar

from django.db import DataError, IntegrityError, models, transaction
from django.utils import timezone

from config.hints import wake
from deployments.models import Environment
from scheduling import rows
from scheduling.models import Job, Run
from scheduling.news import News
from workflows.rules.access import Right
from workflows.rules.caller import THE_ENGINE, Actor, as_caller, authorise
from workflows.rules.errors import NotFound

ENGINE = THE_ENGINE.name
Row = TypeVar("Row", Job, Run)

# The database answers, and will not take what it was given.
REJECTIONS = (DataError, IntegrityError)


class RejectedRow(Exception):
    def __init__(self, row: models.Model) -> None:
        super().__init__(f"The database rejected a {type(row).__name__}.")
        self.row = row


class _Loaded(dict[int, Row]):
    """A board that only reads holds no lock, so a row that another refers to may have gone since."""

    def __missing__(self, key: int) -> NoReturn:
        raise NotFound("The run has just been deleted or overwritten.")


class Board:
    def __init__(self, environment: Environment, now: datetime, actor: Actor = THE_ENGINE) -> None:
        self.environment = environment
        self.now = now
        self.stored_now = rows.stored(Job, "due_at", now)
        self.caller = as_caller(actor)
        self.actor = self.caller.name
        # The agenda: what has changed, and so what must be looked at before the board is settled.
        self.jobs_to_review: OrderedDict[int, Job] = OrderedDict()
        self.runs_to_review: OrderedDict[int, Run] = OrderedDict()
        self.changed_outcomes: deque[Job] = deque()
        self.changed_workflows: set[str] = set()  # For every date. Narrower changes are in `news`.
        self.news = News()
        self.runs_looked_at: dict[Any, Any] = {}
        self.whole = True  # Else it is a pass that only follows the ends of attempts.
        self.may_have_dependents = True
        self.runs_await_turns = False
        self.newly_queued: dict[int, Job] = {}
        self.resource_holders: dict[int, Job] | None = None
        self.notifications: list[Any] | None = None
        self.previous_dates: Any = None
        # Slow, but it shows which row the database rejects.
        self.writes_singly = False
        self._jobs: dict[int, Job] = _Loaded()
        self._runs: dict[int, Run] = _Loaded()
        self._positions: dict[int, dict[int, Job]] = defaultdict(_Loaded)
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

    def has_job(self, pk: int) -> bool:
        return pk in self._jobs

    def has_met_resources(self) -> bool:
        return any(job.options.get("resources") for job in self._jobs.values())

    def has_met_turns(self) -> bool:
        return any(run.turn for run in self._runs.values())

    def jobs_by_id(self, ids: Iterable[int]) -> dict[int, Job]:
        ids = set(ids)
        if missing := ids - self._jobs.keys():
            self.jobs(rows.select_among(Job, "id {among}", among=missing))
        return {pk: self._jobs[pk] for pk in ids if pk in self._jobs}

    def runs_by_id(self, ids: Iterable[int]) -> None:
        if missing := set(ids) - self._runs.keys():
            self.runs(rows.select_among(Run, "id {among}", among=missing))

    def job(self, pk: int) -> Job:
        if pk not in self._jobs:
            self.jobs_by_id([pk])
        return self._jobs[pk]

    def run(self, pk: int) -> Run:
        self.runs_by_id([pk])
        return self._runs[pk]

    def run_of(self, job: Job) -> Run:
        return self._runs[job.run_id]

    def jobs_at(self, run: Run, positions: Iterable[int]) -> list[Job]:
        positions = list(positions)
        known = self._positions[run.pk]
        if missing := [position for position in positions if position not in known]:
            self.jobs(rows.select_among(Job, "run_id = %s AND position {among}", run.pk, among=missing))
        return [known[position] for position in positions]

    def jobs_of(self, run: Run) -> list[Job]:
        if run.pk not in self._whole_runs:
            self.jobs(rows.select(Job, "run_id = %s", run.pk))
            self._whole_runs.add(run.pk)
        return [job for _, job in sorted(self._positions[run.pk].items())]

    def load_jobs_of(self, runs: Iterable[Run]) -> None:
        """One query, for runs that `jobs_of` would read one by one."""
        missing = {run.pk for run in runs} - self._whole_runs
        self.jobs(rows.select_among(Job, "run_id {among}", among=missing))
        self._whole_runs |= missing

    def nested_run(self, container: Job) -> Run | None:
        if container.pk not in self._nested:
            found = self.runs(rows.select(Run, 'parent_job_id = %s AND "index" = 0', container.pk))
            self._nested[container.pk] = found[0] if found else None
        return self._nested[container.pk]

    def nested_runs(self, found: Iterable[Run]) -> list[Run]:
        """Like `runs`, and `nested_run` then needs no query for their containers."""
        runs = self.runs(found)
        for run in runs:
            if run.parent_job_id and not run.index:
                self._nested.setdefault(run.parent_job_id, run)
        return runs

    def knows_nested_run(self, container: Job) -> bool:
        return container.pk in self._nested

    def forget_nested_run(self, container: Job) -> None:
        self._nested.pop(container.pk, None)

    def parent_of(self, run: Run) -> Job | None:
        return self.job(run.parent_job_id) if run.parent_job_id else None

    def ancestors(self, run: Run) -> Iterator[Job]:
        """The jobs above a run, nearest first."""
        while parent := self.parent_of(run):
            yield parent
            run = self.run_of(parent)

    def levels_down_to(self, run: Run) -> list[tuple[Job, Run]]:
        """Each job above a run, outermost first, with the nested run through which it leads there."""
        above = list(self.ancestors(run))
        return list(zip(above, [run, *map(self.run_of, above)], strict=False))[::-1]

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
        if not (self._additions or self._changes):
            return
        if self.writes_singly:
            self._write_singly()
        else:
            self._write_together()
        self._additions.clear()
        self._changes.clear()

    def _write_singly(self) -> None:
        row: models.Model
        try:
            for model, added in self._additions.items():
                for row in added:
                    rows.append(model, [row])
            for row, names in self._changes.items():
                rows.update(type(row), frozenset(names), [row])
        except REJECTIONS as error:
            raise RejectedRow(row) from error

    def _write_together(self) -> None:
        alike = defaultdict(list)
        for row, names in self._changes.items():
            alike[type(row), frozenset(names)].append(row)
        with rows.together():
            for model, added in self._additions.items():
                rows.append(model, added)
            for (model, columns), changed in alike.items():
                rows.update(model, columns, changed)


@contextmanager
def locked_board(environment_id: int, actor: Actor = THE_ENGINE) -> Iterator[Board]:
    """One writer at a time per environment: slots, resources and roll-ups need no other lock."""
    with transaction.atomic():
        # NO KEY leaves inserts that merely refer to the environment free to go on.
        found = rows.select(Environment, "id = %s", environment_id, lock="FOR NO KEY UPDATE")
        if not found:
            raise NotFound("The environment has been deleted.")
        environment = found[0]
        board = Board(environment, timezone.now(), authorise(actor, Right.OPERATE, environment))
        yield board
        board.flush()
        _wake_dependents(board)


def _wake_dependents(board: Board) -> None:
    """Leave the jobs that a change may have freed to the next pass."""
    if board.may_have_dependents and board.news.wake(
        board.environment.pk, board.stored_now, board.changed_workflows
    ):
        wake(board.environment.pk)
