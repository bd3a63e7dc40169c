"""Which ended jobs beneath a container wait again, for each way of running it once more."""

from dataclasses import dataclass
from enum import StrEnum

from scheduling.rules.statuses import ENDED, FAILED, STOPPED


class Mode(StrEnum):
    ALL = "all"  # An operator's restart of everything.
    FAILED = "failed"  # An operator's restart of what did not end well.
    RETRY = "retry"  # The same, with nobody watching.
    RECYCLE = "recycle"  # The next cycle.
    REVIVE = "revive"  # Only what was reaped.


# Not a mode: the container merely follows a nested run that an operator reopened.
HEAL = "heal"


@dataclass(frozen=True, slots=True)
class Candidate:
    status: str
    reaped: bool
    needs_a_person: bool


def runs_again(mode: str, job: Candidate) -> bool:
    if job.status not in ENDED:
        return False
    if job.reaped or mode in (Mode.ALL, Mode.RECYCLE):
        return True
    if mode == Mode.REVIVE or job.status not in FAILED | STOPPED:
        return False
    return mode == Mode.FAILED or not job.needs_a_person
