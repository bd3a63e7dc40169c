"""Reads and writes whole rows with SQL that is composed once.

The ORM compiles each query anew, and for tables this wide that costs several times what the database does.
Only what runs on every hop comes here; everything else uses the ORM.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

from scheduling.json_rows import as_json, source_of
from scheduling.kept_cursors import kept_cursor, plain_cursor

Row = TypeVar("Row", bound=models.Model)

# Statements stay well within SQLite's limit on parameters.
ROWS_PER_INSERT = 200
_SENT_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)


def select(model: type[Row], where: str, *parameters: Any, lock: str = "", without: str = "") -> list[Row]:
    """`where` may go on to order and limit. `lock` is PostgreSQL's; on SQLite the transaction is the lock."""
    connection = connections[DEFAULT_DB_ALIAS]
    statement, names, converters = _reader(model, without)
    locking = f" {lock}" if lock and connection.features.has_select_for_update else ""
    rows = []
    for values in query(f"{statement} WHERE {where}{locking}", *parameters):
        row = model.__new__(model)
        fields = row.__dict__ = dict(zip(names, values, strict=True))
        for name, convert, column in converters:
            if fields[name] is not None:
                fields[name] = convert(fields[name], column, connection)
        row._state = ModelState()
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        rows.append(row)
    return rows


def select_among(model: type[Row], where: str, *parameters: Any, among: Collection[int]) -> list[Row]:
    """`where` has `{among}` after a column, and after every other parameter."""
    if not among:
        return []
    if len(among) == 1:  # The usual case, and the one whose plan the server keeps.
        return select(model, where.format(among="= %s"), *parameters, *among)
    if _is_postgres():
        return select(model, where.format(among="= ANY(%s::bigint[])"), *parameters, list(among))
    listed = where.format(among="IN (SELECT value FROM json_each(%s))")
    return select(model, listed, *parameters, json.dumps(list(among)))


def query(statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with _cursor(statement) as (cursor, statement):
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


@contextmanager
def together() -> Iterator[None]:
    """On PostgreSQL, the writes inside go to the server in one trip."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.wrap_database_errors, getattr(connection.connection, "pipeline", nullcontext)():
        yield


def stored(model: type[models.Model], name: str, value: Any) -> Any:
    """A value as a parameter for the column: SQLite has its own forms of times and UUIDs."""
    field: Any = model._meta.get_field(name)
    return field.get_db_prep_value(value, connections[DEFAULT_DB_ALIAS])


def insert(model: type[Row], rows: Iterable[Row]) -> None:
    """Like `bulk_create`, it gives each row its id."""
    (start, marks, fields), remaining = _inserter(model), iter(rows)
    while some := list(islice(remaining, ROWS_PER_INSERT)):
        if _is_postgres():
            ids = query(f"{_json_inserter(model)} RETURNING id", as_json(some, fields))
        else:
            values = (value for row in _values(some, fields) for value in row)
            ids = query(f"{start} {', '.join([marks] * len(some))} RETURNING id", *values)
        # Ids rise in the order of the rows, whatever order they come back in.
        for row, (pk,) in zip(some, sorted(ids), strict=True):
            row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def append(model: type[Row], rows: Collection[Row]) -> None:
    """Insert rows whose ids nobody needs, so that nothing has to be waited for."""
    start, marks, fields = _inserter(model)
    if _is_postgres():
        _write(_json_inserter(model), [[as_json(rows, fields)]])
    else:
        _write(f"{start} {marks}", _values(rows, fields))


def update(model: type[Row], names: frozenset[str], rows: Collection[Row]) -> None:
    """Write the named fields. `bulk_update` would build a CASE for each."""
    statement, fields = _updater(model, names)
    _write(statement, _values(rows, fields))


def _is_postgres() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "postgresql"


def _write(statement: str, values: list[list[Any]]) -> None:
    with _cursor(statement) as (cursor, statement):
        if len(values) == 1:
            cursor.execute(statement, values[0])
        else:
            cursor.executemany(statement, values)


def _cursor(statement: str) -> AbstractContextManager[tuple[Any, str]]:
    connection = connections[DEFAULT_DB_ALIAS]
    return (kept_cursor if connection.vendor == "postgresql" else plain_cursor)(connection, statement)


@cache
def _inserter(model: type[models.Model]) -> tuple[str, str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES', f"({', '.join(['%s'] * len(fields))})", fields


@cache
def _json_inserter(model: type[models.Model]) -> str:
    columns = ", ".join(f'"{field.column}"' for field in _inserter(model)[2])
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) SELECT {columns} FROM {source_of(model)}'


def _values(rows: Iterable[models.Model], fields: Sequence[Any]) -> list[list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    plan = [(field.attname, _preparer(field)) for field in fields]
    return [
        [
            prepare(value, connection) if (value := row.__dict__[name]) is not None and prepare else value
            for name, prepare in plan
        ]
        for row in rows
    ]


@cache
def _preparer(field: Any) -> Callable[[Any, Any], Any] | None:
    plain = isinstance(field.target_field if field.is_relation else field, _SENT_AS_THEY_ARE)
    return None if plain else field.get_db_prep_save


@cache
def _reader(model: type[models.Model], without: str) -> tuple[str, list[str], list[tuple[str, Any, Any]]]:
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    fields = [field for field in meta.concrete_fields if field.name != without]
    converters = [
        (field.attname, _from_json if isinstance(field, models.JSONField) else convert, column)
        for field in fields
        for column in [field.get_col(meta.db_table)]
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f'SELECT {columns} FROM "{meta.db_table}"', [field.attname for field in fields], converters


def _from_json(text: str, *_: object) -> Any:
    """Most of a job's JSON columns are empty, and the parser is slow to start."""
    return [] if text == "[]" else {} if text == "{}" else json.loads(text)


@cache
def _updater(model: type[models.Model], names: frozenset[str]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field.attname in names]
    assert len(fields) == len(names), f"{model.__name__} lacks one of {sorted(names)}"
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {assignments} WHERE "{meta.pk.column}" = %s', [*fields, meta.pk]
