"""One writer at a time for definitions and deployments."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_ADVISORY_LOCK = int.from_bytes(b"nestflow")


@contextmanager
def authoring() -> Iterator[None]:
    """A transaction that no other author's overlaps. Enter it before taking any environment's lock.

    Rules here span rows that may not exist yet (a free name, a free window), so no row lock would do.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":  # SQLite has only one writer anyway.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield
