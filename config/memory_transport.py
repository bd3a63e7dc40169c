"""Kombu's `memory://`, woken by each message. The stock transport polls, which costs latency or idle CPU."""

import threading
from typing import Any

from kombu.transport import memory

arrival = threading.Condition()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        with arrival:
            super()._put(queue, message, **kwargs)
            arrival.notify_all()

    def has_message(self) -> bool:
        return any(self._size(queue) for queue in self._active_queues)


class Transport(memory.Transport):
    Channel = Channel
    channels: Any
    cycle: Any

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        with arrival:
            if not arrival.wait_for(lambda: any(channel.has_message() for channel in self.channels), timeout):
                raise TimeoutError
        self.cycle.get(self._deliver)
