"""The JSON of a run and of a job, which the commands and the API share."""

import threading
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from engine.presenters.acknowledgement import acknowledgement_facts
from engine.presenters.business_dates import dates_of_runs
from engine.presenters.gates import question_facts, received_facts
from engine.presenters.masks import masks_of
from engine.presenters.overruns import overruns
from engine.presenters.tree import RunTree, deleted_meanwhile, for_presenting
from engine.presenters.waiting import Circumstances
from engine.presenters.written import Written, as_json
from engine.rules.actions import job_actions
from engine.rules.warning import shows_warning
from scheduling.messages import count_messages
from scheduling.models import Job, Message, Run
from scheduling.rules.messages import value_of
from scheduling.seen import revision_of

Document = dict[str, Any]

KEYS_PER_QUERY = 30_000  # SQLite takes 32,766 parameters in a statement.
MANY_MESSAGES = 5_000

# Threads compute no faster side by side, and each one that does lengthens every other's wait for the GIL.
_reading_many = threading.Lock()


def present_run(
    run: Run, *, revision: bool = False, max_messages: int | None = None, written: bool = False
) -> Document:
    """The run as it is now, with its jobs and every run beneath them."""
    tree = RunTree(run)
    outputs = Outputs(_rows_of(tree.run, tree), max_messages, written=written)
    document = _run(tree.run, tree, outputs, Circumstances(run.environment_id))
    return document | _revision(tree.run) if revision else document


def present_job(job: Job, *, max_messages: int | None = None, written: bool = False) -> Document:
    tree = RunTree(job.run)
    for current in tree.jobs_of(tree.run):
        if current.pk == job.pk:
            beneath = (row for nested in tree.runs_under(current) for row in _rows_of(nested, tree))
            outputs = Outputs([current, *beneath], max_messages, written=written)
            document = _job(current, tree, outputs, Circumstances(job.environment_id))
            return document | received_facts(current) | _revision(current)
    raise deleted_meanwhile(job.run)


def present_runs(runs: QuerySet[Run], *, max_messages: int | None = None) -> list[Document]:
    return list_runs(list(for_presenting(runs)), max_messages=max_messages)


def list_runs(
    runs: Sequence[Run], *, max_messages: int | None = None, written: bool = False
) -> list[Document]:
    """Without their jobs. The runs carry the annotations of `for_presenting`."""
    outputs = Outputs(runs, max_messages, written=written)
    return [_run_facts(run, outputs) | _revision(run) for run in runs]


def list_jobs(
    jobs: Sequence[Job], *, max_messages: int | None = None, written: bool = False
) -> list[Document]:
    """Without their nested runs, and each with the run that it is in."""
    outputs, circumstances = Outputs(jobs, max_messages, written=written), cache(Circumstances)
    overrunning = overruns((job.run, job) for job in jobs)
    return [
        _job_facts(job, outputs, circumstances(job.environment_id))
        | _overrun(job, overrunning)
        | _revision(job)
        | {
            "run": job.run.name,
            "run_id": job.run_id,
            "environment": job.run.environment.name,
            "schedule_date": job.run.schedule_date,
        }
        for job in jobs
    ]


class Outputs:
    """The messages and dates of many runs and jobs, read together and not with a query for each.

    With `written`, many messages come as `Written`, which only the API's renderer takes.
    """

    def __init__(self, rows: Iterable[Run | Job], most: int | None = None, *, written: bool = False) -> None:
        self._most = most
        rows = list(rows)
        self.dates = dates_of_runs(row for row in rows if isinstance(row, Run))
        counts = {key: count for row in rows for key, count in self._batches_of(row)}
        self._batches: dict[str, list[Any]] = defaultdict(list)
        many = sum(counts.values()) > MANY_MESSAGES
        self._written = written and many
        with _reading_many if many else nullcontext():
            keys = list(counts)
            for first in range(0, len(keys), KEYS_PER_QUERY):
                self._read(keys[first : first + KEYS_PER_QUERY], streamed=many)

    def _read(self, keys: list[str], *, streamed: bool) -> None:
        """It keeps no object for each row, or the garbage collector would stop every thread to walk them."""
        stored = Message.objects.filter(batch__in=keys)
        if self._most is not None:
            stored = stored.filter(index__lt=self._most)
        found = stored.order_by("batch", "index").values_list("batch", "family", "text")
        texts: dict[tuple[str, UUID], list[str]] = defaultdict(list)
        for key, family, text in found.iterator() if streamed else found:
            texts[key, family].append(text)
        masks = masks_of({family for _, family in texts})
        for (key, family), batch in texts.items():
            mask = masks[family]
            values = (value_of(mask.message(text)) for text in batch)
            self._batches[key] += map(as_json, values) if self._written else values

    def of(self, row: Run | Job) -> list[Any] | Written:
        batches = (self._batches[key] for key, _ in self._batches_of(row))
        values = islice(chain.from_iterable(batches), self._most)
        return Written.list_of(values) if self._written else list(values)

    def counted(self, name: str, row: Run | Job) -> Document:
        """A list that may have been cut short comes with its whole length."""
        return {} if self._most is None else {name: count_messages(row.output)}

    def _batches_of(self, row: Run | Job) -> Iterator[tuple[str, int]]:
        """Each that is needed, with the number of its messages that will be read."""
        before = 0
        for key, count, _ in row.output:
            if self._most is not None and before >= self._most:
                return
            yield key, count if self._most is None else min(count, self._most)
            before += count


def _revision(row: Run | Job) -> Document:
    """Only what was asked for has one, and not the rows nested in it."""
    return {"revision": str(revision_of(row))}


def _overrun(job: Job, overrunning: Container[int]) -> Document:
    return {"overrunning": True} if job.pk in overrunning else {}


def _rows_of(run: Run, tree: RunTree) -> Iterator[Run | Job]:
    yield run
    for job in tree.all_jobs(run):
        yield job
        yield from tree.runs_under(job)


def _run(run: Run, tree: RunTree, outputs: Outputs, circumstances: Circumstances) -> Document:
    jobs = [_job(job, tree, outputs, circumstances) for job in tree.jobs_of(run)]
    return _run_facts(run, outputs) | {"jobs": jobs}


def _job(job: Job, tree: RunTree, outputs: Outputs, circumstances: Circumstances) -> Document:
    nested = [_run(run, tree, outputs, circumstances) for run in tree.runs_under(job)]
    return _job_facts(job, outputs, circumstances) | _overrun(job, tree.overruns) | {"nested_runs": nested}


def _run_facts(run: Any, outputs: Outputs) -> Document:
    """`run` carries the annotations of `for_presenting`."""
    is_child = run.index > 0
    return {
        "id": run.pk,
        "workflow": run.workflow_name,
        "name": run.name,
        "full_name": run.name if run.depth else None,
        "hierarchy_path": run.path or None,
        "environment": run.environment_name,
        "schedule_date": run.schedule_date,
        "version": run.version,
        "status": run.status,
        "depth": run.depth,
        "parent_job": run.parent_job_id,
        "labels": {"depth": run.depth, "parentExecutionId": run.parent_run_id} if is_child else {},
        "results": outputs.of(run),
        **outputs.counted("result_count", run),
        **({"dates": outputs.dates[run.pk]} if run.dates else {}),
        **({"finish_by": run.finish_by, "late": run.late or None} if run.finish_by else {}),
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


def _job_facts(job: Job, outputs: Outputs, circumstances: Circumstances) -> Document:
    return {
        "id": job.pk,
        "name": job.name,
        "type": job.type,
        "status": job.status,
        "waiting_reason": circumstances.waiting_reason(job) or None,
        "termination_description": job.description or None,
        "warning": shows_warning(job.status, expansion_failed=job.expansion_failed),
        "late": job.late or None,
        "planned_start": job.not_before or job.planned_start,
        **({"finish_by": job.finish_by} if job.finish_by else {}),
        **({"stop_at": job.stop_at} if job.stop_at else {}),
        **({"expected_seconds": job.expected.total_seconds()} if job.expected else {}),
        **acknowledgement_facts(job),
        **question_facts(job),
        "attempts": job.attempts,
        "exit_code": job.exit_code,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
        "actions": [*job_actions(job.status), *(("approve", "reject") if job.awaits_answer else ())],
        "messages": outputs.of(job),
        **outputs.counted("message_count", job),
    }
