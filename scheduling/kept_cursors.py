"""PostgreSQL cursors for statements that are run again and again.

Django's own cursor writes the values into the text, so the server would plan every statement afresh. And psycopg
works out how to convert each column afresh, unless one cursor is given the very same string again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

MOST_CURSORS = 100
# A cursor holds its last result, so one that has read more than this is not kept.
MOST_ROWS = 50


class _Kept(threading.local):
    def __init__(self) -> None:
        self.by_statement: dict[str, tuple[Any, str]] = {}


_kept = _Kept()


@contextmanager
def kept_cursor(connection: Any, statement: str) -> Iterator[tuple[Any, str]]:
    """A cursor on Django's `connection`, and the copy of the statement to run with it."""
    if connection.queries_logged:  # Django's log cannot tell the text of a prepared statement.
        with plain_cursor(connection, statement) as plain:
            yield plain
        return
    kept = _kept.by_statement
    cursor, text = kept.pop(statement, (None, statement))
    if cursor is None or cursor.connection is not connection.connection:
        cursor = _new_cursor(connection)
    yield connection.make_cursor(cursor), text
    if cursor.rowcount <= MOST_ROWS:
        kept[text] = cursor, text
        if len(kept) > MOST_CURSORS:
            del kept[next(iter(kept))]


@contextmanager
def plain_cursor(connection: Any, statement: str) -> Iterator[tuple[Any, str]]:
    with connection.cursor() as cursor:
        yield cursor, statement


def _new_cursor(connection: Any) -> Any:
    from psycopg import Cursor

    connection.ensure_connection()
    with connection.wrap_database_errors:
        return Cursor(connection.connection)
