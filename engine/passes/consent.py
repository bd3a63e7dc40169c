"""What an operator has forced, kept for the children of a for-each job that later passes deal with."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple, Self

from engine.passes.slices import noted, progress_with
from scheduling.board import Board
from scheduling.models import Job

_STEP = "consent"


class Consent(NamedTuple):
    """Its fields are stored as a JSON list."""

    actor: str
    reason: str
    given: str

    @classmethod
    def of(cls, board: Board, *, force: bool, reason: str) -> Self | None:
        return cls(board.actor, reason, board.now.isoformat()) if force and reason.strip() else None

    @property
    def given_at(self) -> datetime:
        return datetime.fromisoformat(self.given)

    @contextmanager
    def in_their_name(self, board: Board) -> Iterator[None]:
        """For the history, which must say who agreed."""
        actor, board.actor = board.actor, self.actor
        try:
            yield
        finally:
            board.actor = actor


def keep_consent(board: Board, job: Job, consent: Consent | None) -> None:
    """It holds for the job's latest restart of what failed."""
    board.set(job, progress=progress_with(job, _STEP, consent and list(consent)) or None)


def kept_consent(job: Job) -> Consent | None:
    return Consent(*kept) if (kept := noted(job, _STEP)) else None
