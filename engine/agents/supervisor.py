"""One thread waits on all of an agent's commands, so a waiting command costs no thread and no connection."""

import logging
import threading
import time
import uuid
from collections.abc import Iterable

from engine.agents import claims
from engine.agents.launch import launch, pick_up
from engine.agents.registration import sign_in
from engine.agents.spool import Spool
from engine.agents.watch import Watch
from engine.rules.attempts import AttemptState
from engine.services.outages import OUTAGES, surviving_outage
from scheduling.models import Agent

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
CHECK_IN_SECONDS = 1.0
CHECK_IN = "check-in"


class Replaced(Exception):
    """Another agent has taken this one's name."""


class Supervisor:
    def __init__(self, agent: Agent, spool: Spool) -> None:
        self.agent = agent
        self._spool = spool
        picked_up = (pick_up(spool, attempt) for attempt in spool.entries())
        self._watches: dict[uuid.UUID, Watch] = {watch.attempt: watch for watch in picked_up if watch}
        # Held from a claim until its launch is in the spool, or a check-in would take the claim for lost.
        self._launching = threading.RLock()
        self._next_look = self._next_check_in = 0.0
        self._leaving = threading.Event()

    @property
    def running(self) -> int:
        return sum(watch.report is None for watch in list(self._watches.values()))

    def launch_queued(self) -> None:
        with self._launching:
            for attempt in () if self._leaving.is_set() else claims.claim_queued(self.agent):
                watch = launch(self._spool, attempt.pk, attempt.order)
                self._watches[attempt.pk] = watch
                if watch.report:
                    self._spool.ring(attempt.pk.hex)

    def ask_to_check_in(self) -> None:
        self._spool.ring(CHECK_IN)

    def supervise(self) -> None:
        """Until `leave` is called. Raises `Replaced`."""
        while not self._leaving.is_set():
            try:
                with surviving_outage():
                    self.step()
            except Replaced:
                raise
            except Exception:
                logger.exception("The supervisor stumbled, and carries on.")
        with self._launching, surviving_outage():
            sign_in(self.agent, stopped=True)

    def leave(self) -> None:
        self._leaving.set()
        self.ask_to_check_in()

    def step(self) -> None:
        pause = max((self._next_look if self._watches else self._next_check_in) - time.monotonic(), 0)
        rung = self._spool.wait(min(pause, LOOK_SECONDS))
        now = time.monotonic()
        look_at_all, check_in = now >= self._next_look, now >= self._next_check_in or CHECK_IN in rung
        if look_at_all:
            self._next_look = now + LOOK_SECONDS
        if check_in:
            self._next_check_in = now + CHECK_IN_SECONDS
        if rung:
            # A quick command can ring before its launch has returned.
            with self._launching:
                pass
        self._look(
            watch for watch in list(self._watches.values()) if look_at_all or watch.attempt.hex in rung
        )
        if check_in:
            self.check_in()

    def check_in(self) -> None:
        """Compare the spool with the database, and do whatever a lost hint would have asked for."""
        if not sign_in(self.agent):
            raise Replaced
        with self._launching:
            self.launch_queued()
            expected = {attempt.pk: attempt for attempt in claims.unreported(self.agent)}
            watches = dict(self._watches)
        unknown = [attempt for pk, attempt in expected.items() if pk not in watches]
        claims.disown(self.agent, unknown, spool_intact=self._spool.is_intact())
        for pk, watch in watches.items():
            attempt = expected.get(pk)
            if attempt is None or attempt.stop:
                watch.stop()
            elif watch.timing_out and attempt.state == AttemptState.CLAIMED:
                claims.note_timeout(attempt, watch.timing_out)
            if attempt:
                watch.ship_log()

    def _look(self, watches: Iterable[Watch]) -> None:
        ended = []
        for watch in watches:
            watch.look()
            if watch.report:
                ended.append(watch)
        if ended:
            self._report(ended)

    def _report(self, ended: list[Watch]) -> None:
        """A result that cannot be stored holds up neither the others nor the agent's sign of life."""
        try:
            claims.report(ended)
        except OUTAGES:
            raise
        except Exception:
            if len(ended) == 1:
                logger.exception("The result of attempt %s could not be stored yet.", ended[0].attempt)
                return
            for watch in ended:
                self._report([watch])
        else:
            for watch in ended:
                del self._watches[watch.attempt]
                watch.discard()
