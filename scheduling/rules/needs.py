"""A built job's dependencies inside its run, and whether they are met."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from scheduling.rules.statuses import ENDED, ENDED_WELL, FAILED, JobStatus


class Need(NamedTuple):
    """A dependency on every copy of a job. Copies sit side by side, so a wide fan-out costs one entry."""

    job: str
    when: str
    first: int = 0
    copies: int = 0
    required: bool = False

    @property
    def positions(self) -> range:
        return range(self.first, self.first + self.copies)


class Answer(Enum):
    MET = auto()
    PENDING = auto()
    NEVER = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    answer: Answer
    reason: str = ""
    awaited: int | None = None


MET = Verdict(Answer.MET)


@dataclass(frozen=True, slots=True)
class Predecessor:
    position: int
    name: str
    status: str
    allow_failure: bool = False
    outcome_unknown: bool = False


AWAITED_END = {"success": "succeed", "failure": "fail", "any": "end"}


def answer(when: str, predecessor: Predecessor) -> Answer:
    status = predecessor.status
    if status not in ENDED:
        return Answer.PENDING
    if when == "success":
        met = status in ENDED_WELL or (status in FAILED and predecessor.allow_failure)
    else:
        met = when == "any" or status in FAILED
    if not met:
        return Answer.NEVER
    # The command may still be running somewhere, so nothing starts on the strength of its failure.
    return Answer.PENDING if predecessor.outcome_unknown else Answer.MET


def judge(when: str, predecessor: Predecessor) -> Verdict:
    name = predecessor.name
    match answer(when, predecessor):
        case Answer.MET:
            return MET
        case Answer.PENDING if predecessor.outcome_unknown:
            reason = f"Waiting for an operator to resolve '{name}', whose outcome is unknown."
            return Verdict(Answer.PENDING, reason, predecessor.position)
        case Answer.PENDING:
            return Verdict(
                Answer.PENDING, f"Waiting for '{name}' to {AWAITED_END[when]}.", predecessor.position
            )
    ended = "did not run" if predecessor.status == JobStatus.NOT_RUN else f"ended {predecessor.status}"
    return Verdict(Answer.NEVER, f"It needs '{name}' to {AWAITED_END[when]}, and '{name}' {ended}.")


def judge_unbuilt(need: Need) -> Verdict:
    """The verdict on a predecessor that is not in the run."""
    if need.required:
        return Verdict(Answer.PENDING, f"Waiting for '{need.job}' to be added to the run.")
    return Verdict(
        Answer.NEVER, f"It needs '{need.job}' to fail, and '{need.job}' was not built on this date."
    )


def combine(verdicts: Iterable[Verdict]) -> Verdict:
    """One that can never be met decides. Otherwise the last one pending, which is likely to end last."""
    combined = MET
    for verdict in verdicts:
        if verdict.answer is Answer.NEVER:
            return verdict
        if verdict.answer is Answer.PENDING:
            combined = verdict
    return combined
