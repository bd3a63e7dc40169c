import threading
from collections.abc import Callable, Hashable


class Coalescer:
    """Runs work one at a time per key. Requests that arrive meanwhile become one more run, so none is lost."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked_again: dict[Hashable, bool] = {}

    def run(self, key: Hashable, work: Callable[[], None]) -> None:
        with self._lock:
            if key in self._asked_again:
                self._asked_again[key] = True
                return
            self._asked_again[key] = False
        again = True
        try:
            while again:
                work()
                with self._lock:
                    again = self._asked_again.pop(key)
                    if again:
                        self._asked_again[key] = False
        except BaseException:
            with self._lock:
                self._asked_again.pop(key, None)
            raise
