"""One thread waits on all of an agent's commands, so a waiting command costs no thread and no connection."""

import logging
import threading
import time
import uuid
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from engine.agents.launch import launch, not_launched, pick_up
from engine.agents.link import CheckIn, Claimed, Link, Unreachable, as_link
from engine.agents.link import Replaced as Replaced
from engine.agents.outcome import outcome_of
from engine.agents.spool import Spool
from engine.agents.watch import Watch
from engine.rules.order import Order
from workflows.rules.errors import Invalid

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
CHECK_IN_SECONDS = 1.0
GATHER_SECONDS = 0.03
CHECK_IN = "check-in"


class Supervisor:
    def __init__(self, agent: Link | Any, spool: Spool, allowed_users: Collection[str] = ()) -> None:
        """`agent` is the agent's link to the engine, or its row, which stands for a direct link."""
        self.agent = agent
        self._link = as_link(agent)
        self._spool = spool
        self._allowed_users = allowed_users
        picked_up = (pick_up(spool, attempt, self._link) for attempt in spool.entries())
        self._watches: dict[uuid.UUID, Watch] = {watch.attempt: watch for watch in picked_up if watch}
        # A launch can be slow, so the supervising thread hardly waits for this lock.
        self._launching = threading.Lock()
        self._launcher: ThreadPoolExecutor | None = None
        # Held from a claim until it is in `_unlaunched`, or a check-in would take the claim for lost.
        self._noting = threading.Lock()
        self._unlaunched: set[str] = set()
        self._rang_early: set[str] = set()
        self._not_in_spool: set[str] = set()
        self._next_look = self._next_check_in = 0.0
        self._leaving = threading.Event()

    @property
    def running(self) -> int:
        return sum(watch.report is None for watch in list(self._watches.values()))

    def launch_queued(self) -> None:
        with self._launching:
            self._launch_all(self._claim())

    def ask_to_check_in(self) -> None:
        self._spool.ring(CHECK_IN)

    def supervise(self) -> None:
        """Until `leave` is called. Raises `Replaced`."""
        threading.Thread(target=self._guard_cut_offs, name="cut-offs", daemon=True).start()
        self._launcher = ThreadPoolExecutor(1, thread_name_prefix="launches")
        while not self._leaving.is_set():
            try:
                with suppress(Unreachable):
                    self.step()
            except Replaced:
                raise
            except Exception:
                logger.exception("The supervisor stumbled, and carries on.")
        self._launcher.shutdown()
        with self._launching, suppress(Unreachable, Replaced):
            self._link.check_in(CheckIn(leaving=True))

    def leave(self) -> None:
        self._leaving.set()
        self.ask_to_check_in()

    def step(self) -> None:
        pause = max((self._next_look if self._watches else self._next_check_in) - time.monotonic(), 0)
        rung = self._spool.wait(min(pause, LOOK_SECONDS))
        if rung and self._unlaunched:
            rung |= self._rung_by_end_of_launches()
        now = time.monotonic()
        look_at_all, check_in = now >= self._next_look, now >= self._next_check_in or CHECK_IN in rung
        if look_at_all:
            self._next_look = now + LOOK_SECONDS
        if check_in:
            self._next_check_in = now + CHECK_IN_SECONDS
        if rung:
            # A quick command can ring before its launch has returned.
            with self._noting:
                self._rang_early |= rung & self._unlaunched
        self._look(
            watch for watch in list(self._watches.values()) if look_at_all or watch.attempt.hex in rung
        )
        if check_in:
            self.check_in()

    def check_in(self) -> None:
        """Compare the spool with what the engine expects, and do whatever a lost hint would have asked for."""
        # Taken first: the engine's answer cannot know of an attempt that is claimed while it travels.
        watches = list(self._watches.values())
        timing_out = {watch.attempt.hex: watch.timing_out for watch in watches if watch.timing_out}
        state = CheckIn(sorted(self._not_in_spool), self._spool.is_intact(), timing_out)
        expected = {each.attempt: each for each in self._link.check_in(state)}
        with self._noting:
            held = self._unlaunched.union(attempt.hex for attempt in self._watches)
            self._not_in_spool = expected.keys() - held
        if self._launcher is None:  # The caller takes the steps itself.
            self.launch_queued()
        elif not self._unlaunched and (claims := self._claim()):
            self._launcher.submit(self._launch_aside, claims)
        if self._not_in_spool.difference(state.not_in_spool):
            self.ask_to_check_in()
        for watch in watches:
            attempt = expected.get(watch.attempt.hex)
            if attempt is None or attempt.stop:
                watch.stop()
            if attempt:
                watch.ship_log()

    def _rung_by_end_of_launches(self) -> set[str]:
        """Quick commands that were launched together are then reported together, and cost one pass."""
        if self._launching.acquire(timeout=GATHER_SECONDS):
            self._launching.release()
        return self._spool.wait(0)

    def _guard_cut_offs(self) -> None:
        """In a thread of its own, because a call to an engine that is down can hang past a cut-off."""
        while not self._leaving.wait(LOOK_SECONDS):
            for watch in list(self._watches.values()):
                try:
                    if watch.is_past_cut_off():
                        watch.interrupt()
                except Exception:
                    logger.exception("Attempt %s could not be stopped at its cut-off yet.", watch.attempt)

    def _claim(self) -> list[Claimed]:
        with self._noting, suppress(Unreachable):
            claims = [] if self._leaving.is_set() else self._link.claim()
            self._unlaunched.update(claimed.attempt for claimed in claims)
            return claims
        return []

    def _launch_aside(self, claims: list[Claimed]) -> None:
        try:
            with self._launching:
                self._launch_all(claims)
        except Exception:
            logger.exception("A launch failed. The next check-in accounts for it.")

    def _launch_all(self, claims: list[Claimed]) -> None:
        try:
            with suppress(Unreachable):
                for claimed in claims:
                    self._watch(self._launch(claimed))
        finally:
            # A check-in finds that any which are left are not in the spool, and has them queued again.
            with self._noting:
                self._unlaunched.difference_update(claimed.attempt for claimed in claims)
                self._rang_early &= self._unlaunched

    def _watch(self, watch: Watch) -> None:
        attempt = watch.attempt.hex
        with self._noting:
            self._watches[watch.attempt] = watch
            self._unlaunched.discard(attempt)
            if watch.report or attempt in self._rang_early:
                self._spool.ring(attempt)

    def _launch(self, claimed: Claimed) -> Watch:
        attempt = uuid.UUID(claimed.attempt)
        try:
            order = Order.read(claimed.order)
        except Invalid as error:
            return not_launched(attempt, error.message)
        return launch(self._spool, attempt, order, self._link, self._allowed_users)

    def _look(self, watches: Iterable[Watch]) -> None:
        ended = []
        for watch in watches:
            watch.look()
            if watch.is_past_cut_off():
                watch.stop()
            if watch.report:
                ended.append(watch)
        if ended:
            self._report(ended)

    def _report(self, ended: list[Watch]) -> None:
        """A result that cannot be stored holds up neither the others nor the agent's sign of life."""
        try:
            self._link.report([outcome_of(watch, self._link) for watch in ended])
        except Unreachable:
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
