"""The jobs that a failed run has to thank for it."""

from collections.abc import Iterator

from engine.presenters.tree import RunTree
from scheduling.models import Job, Run
from scheduling.rules.statuses import FAILED


def jobs_at_fault(tree: RunTree, run: Run) -> Iterator[Job]:
    """Past every container that failed only because something beneath it did."""
    for job in tree.jobs_of(run):
        if job.status in FAILED and not job.allows_failure:
            nested = tree.runs_under(job) if job.inherited_failure else []
            yield from [
                each for below in nested if not below.superseded for each in jobs_at_fault(tree, below)
            ] or [job]
