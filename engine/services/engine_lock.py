import fcntl
from typing import IO

from django.conf import settings


def take_engine_lock() -> IO[str] | None:
    """The data folder admits one embedded engine. The lock lasts while the file that is returned stays open."""
    lock = (settings.HOME / "engine.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock
