from dataclasses import dataclass

from scheduling.models import Job, Run


@dataclass(frozen=True, slots=True)
class Happening:
    """A change of status, or lateness, of a job or else of its run: what events and notifications react to."""

    run: Run
    job: Job | None
    before: str = ""
    after: str = ""
    late: str = ""
    reason: str = ""
    # It really begins, rather than going on after a hold or a repair.
    begins: bool = False
