"""A place for work that is rolled back, where it keeps no other writer waiting."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

# SQLite keeps a database without a name in a file that it has already unlinked, so a crash leaves nothing.
_NAMELESS = "file:"


def takes_a_copy() -> bool:
    shared = connections[DEFAULT_DB_ALIAS]
    return shared.vendor == "sqlite" and not shared.in_atomic_block


@contextmanager
def on_private_copy() -> Iterator[None]:
    """Turns this thread to a copy of the SQLite database as it is now. Whatever is written inside is lost.

    PostgreSQL locks only the rows that are written, so it needs no copy. Nor does a transaction that has begun,
    which holds the lock already and must go on seeing its own writes.
    """
    if not takes_a_copy():
        yield
        return
    shared = connections[DEFAULT_DB_ALIAS]
    with closing(shared.copy()) as private:
        private.settings_dict["NAME"] = _NAMELESS
        shared.ensure_connection()
        private.ensure_connection()
        with shared.wrap_database_errors:
            shared.connection.backup(private.connection)
        connections[DEFAULT_DB_ALIAS] = private
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = shared
