"""Hands PostgreSQL many rows as one JSON value, which it takes apart far faster than a driver binds parameters."""

import json
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.db import models


def source_of(model: type[models.Model]) -> str:
    """For a FROM clause. Its one parameter is from `as_json`, and its columns have the table's types."""
    return f'json_populate_recordset(NULL::"{model._meta.db_table}", %s)'


def as_json(rows: Iterable[models.Model], fields: Sequence[Any]) -> Any:
    from psycopg.types.json import Json

    names = [(field.column, field.attname) for field in fields]
    return Json([{column: row.__dict__[name] for column, name in names} for row in rows], _encoded)


def _as_text(value: object) -> str:
    match value:
        case date() | UUID():
            return str(value)
        case timedelta():
            return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
        case bytes() | memoryview():
            return f"\\x{value.hex()}"
    raise TypeError(f"A {type(value).__name__} cannot be stored.")


_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text)


def _encoded(value: object) -> bytes:
    # Half a surrogate pair is left for the database to reject, which then names the row at fault.
    return _encoder.encode(value).encode(errors="backslashreplace")
