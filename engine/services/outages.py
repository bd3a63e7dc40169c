import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)

QUIET_SECONDS = 10
_last_warning = -float("inf")


@contextmanager
def surviving_outage() -> Iterator[None]:
    """Drop work that the database could not take. It is all driven by rows, so a timer finds it again."""
    global _last_warning
    try:
        yield
    except (InterfaceError, OperationalError) as error:
        connection.close()
        if time.monotonic() - _last_warning > QUIET_SECONDS:
            _last_warning = time.monotonic()
            logger.warning("The database is not answering (%s). Trying again.", str(error).partition("\n")[0])
