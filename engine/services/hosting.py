"""The two ways that a single process is the whole platform."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from django.conf import settings

from engine.deliveries.bursts import end_bursts
from engine.services.engine_lock import take_engine_lock
from engine.services.options import DEFAULT_SLOTS
from scheduling.models import Delivery, Event

if TYPE_CHECKING:
    from engine.services.platform import Platform

OUTBOX_SECONDS = 5


@contextmanager
def whole_platform(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    slots: int = DEFAULT_SLOTS,
    say: Callable[[str], None],
    allowed_users: Sequence[str] = (),
    pools: Sequence[str] = (),
) -> Iterator["Platform"]:
    from engine.services.platform import Platform

    with Platform(say) as platform:
        platform.claim_data_folder()
        # If the port is taken, no job should have been started. And `/readyz` should mean that all of it runs.
        with platform.starting_web(host, port):
            platform.start_own_agent(slots, allowed_users, pools)
            platform.start_scheduler()
        yield platform


class GuestEngine:
    """An engine for as long as one command needs it, on an embedded installation that has none."""

    def __init__(self, allowed_users: Sequence[str] = ()) -> None:
        self._allowed_users = allowed_users
        self._platform: Platform | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._platform is None:
            return
        from engine.services.platform import still_running

        if error_type is not KeyboardInterrupt:
            _let_the_outbox_empty()
        if running := self._platform.stop_agent():
            print(still_running(running), file=sys.stderr)

    def is_hosting(self) -> bool:
        return self._platform is not None

    def host_if_vacant(self) -> None:
        if self._platform or not (settings.EMBEDDED_DATABASE and settings.EMBEDDED_BROKER):
            return
        if lock := take_engine_lock():
            # Imported late: Celery is slow to load, and a command that finds an engine never needs it.
            from engine.services.platform import Platform

            self._platform = Platform(say=print, engine_lock=lock)
            self._platform.start_own_agent(DEFAULT_SLOTS, self._allowed_users)
            self._platform.start_scheduler(nightly=False)


def _let_the_outbox_empty() -> None:
    """What a run's last moment fired would otherwise wait for the next engine."""
    deadline = time.monotonic() + OUTBOX_SECONDS
    while time.monotonic() < deadline and (
        Delivery.objects.filter(tries__lte=1).exists()
        or Event.objects.filter(outcome=Event.Outcome.PENDING).exists()
    ):
        end_bursts()
        time.sleep(0.05)
