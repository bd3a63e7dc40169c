"""When a container warns that its workflow could not be built."""

from scheduling.rules.statuses import UNSTARTED, JobStatus

_UNRESOLVED = UNSTARTED | {JobStatus.FAILED, JobStatus.FAILED_PENDING_TERM, JobStatus.INITIALIZATION_ERROR}


def shows_warning(status: str, *, expansion_failed: bool) -> bool:
    return expansion_failed and status in _UNRESOLVED
