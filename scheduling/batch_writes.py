"""Updates of many rows in few trips. `bulk_update` builds a CASE per column, which costs more than a pass."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models


def update_rows(model: type[models.Model], names: frozenset[str], rows: Iterable[models.Model]) -> None:
    statement, fields = _update_statement(model, names)
    connection = connections[DEFAULT_DB_ALIAS]
    values = [
        [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields] for row in rows
    ]
    with connection.cursor() as cursor:
        if len(values) == 1:
            cursor.execute(statement, values[0])
        else:
            cursor.executemany(statement, values)


@cache
def _update_statement(model: type[models.Model], names: frozenset[str]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field.attname in names]
    assert len(fields) == len(names), f"{model.__name__} lacks one of {sorted(names)}"
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {assignments} WHERE "{meta.pk.column}" = %s', [*fields, meta.pk]
