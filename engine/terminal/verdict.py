"""How a run ended, and who is at fault if it failed."""

from collections.abc import Iterator

from engine.logs import log_tail, started_attempts
from engine.presenters.durations import duration
from engine.presenters.faults import jobs_at_fault
from engine.presenters.tree import RunTree
from engine.terminal.wording import counted
from scheduling.models import Job, Run
from scheduling.rules.statuses import RunStatus

LOG_LINES = 20
LINE_LENGTH = 1000
MOST_FAULTS = 5


def verdict(run: Run) -> str:
    run.refresh_from_db()
    took = f" after {duration(run.started_at, run.finished_at)}" if run.started_at else ""
    summary = f"{run.name} (run {run.pk}) is {run.status}{took}."
    if run.status == RunStatus.FAILED:
        return "\n".join([summary, *fault_lines(RunTree(run))])
    return f"{summary} {run.description}".rstrip()


def fault_lines(tree: RunTree) -> Iterator[str]:
    faults = list(jobs_at_fault(tree, tree.run))
    for job in faults[:MOST_FAULTS]:
        yield ""
        yield f"{tree.path_of(job)} is {job.status}. {job.description}".rstrip()
        yield from _end_of_log(job)
    if unnamed := len(faults[MOST_FAULTS:]):
        yield ""
        yield f"{counted(unnamed, 'more job')} failed: nestflow runs show {tree.run.pk}"


def _end_of_log(job: Job) -> Iterator[str]:
    attempts = started_attempts(job)
    if attempts and (lines := log_tail(attempts[-1], LOG_LINES)):
        yield f"The end of its log (all of it: nestflow jobs logs {job.pk}):"
        for line in lines:
            yield f"  {line}" if len(line) <= LINE_LENGTH else f"  …{line[-LINE_LENGTH:]}"
