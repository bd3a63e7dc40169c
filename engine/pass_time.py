"""How long passes take. A scheduler adds them up in memory, so that a pass costs no write of its own."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F

from engine.models import Pulse


class PassTime:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._passes, self._seconds = 0, 0.0

    @contextmanager
    def measuring(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        with self._lock:
            self._passes += 1
            self._seconds += time.perf_counter() - began

    def publish(self) -> None:
        """Add to the totals that all schedulers share, where the web process can read them."""
        with self._lock:
            passes, seconds = self._passes, self._seconds
            self._passes, self._seconds = 0, 0.0
        if passes:
            Pulse.objects.update(passes=F("passes") + passes, pass_seconds=F("pass_seconds") + seconds)
