"""How the API reads bodies, writes JSON and pages its lists."""

import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import IO, Any

from django.core.exceptions import ValidationError
from rest_framework import exceptions, pagination, parsers, renderers
from rest_framework.utils import encoders

from engine.presenters.written import Written

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
ITEMS_BETWEEN_PAUSES = 500


class JsonParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
            if any(map(_UNSTORABLE.search, _strings(data))):
                raise exceptions.ParseError("The body holds a NUL character or half of a surrogate pair.")
        except RecursionError:
            raise exceptions.ParseError("The body is nested too deeply.") from None
        return data


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(part)


@dataclass
class _Pause:
    """The C encoder keeps the GIL, and so stops every other request, until it has to call `default`."""

    item: Any


def _with_pauses(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_pauses(part) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) <= ITEMS_BETWEEN_PAUSES:
        return [_with_pauses(item) for item in value]
    items = list(value)
    items[::ITEMS_BETWEEN_PAUSES] = map(_Pause, value[::ITEMS_BETWEEN_PAUSES])
    return items


class _Encoder(encoders.JSONEncoder):
    def __init__(self, keep_place: Callable[[Written], str], **options: Any) -> None:
        super().__init__(**options)
        self._keep_place = keep_place

    def encode(self, o: Any) -> str:
        return super().encode(_with_pauses(o))

    def default(self, obj: Any) -> Any:
        if isinstance(obj, _Pause):
            return obj.item
        if isinstance(obj, Written):
            return self._keep_place(obj)
        return obj.isoformat(timespec="microseconds") if isinstance(obj, datetime) else super().default(obj)


class JsonRenderer(renderers.JSONRenderer):
    encoder_class: Any  # type: ignore[misc]
    ensure_ascii = True  # A message from a command may hold any escape that JSON allows.

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        """The encoder takes no finished JSON, so a word that nobody can guess keeps its place."""
        stand_in, written = secrets.token_hex(), list[Written]()

        def keep_place(part: Written) -> str:
            written.append(part)
            return stand_in

        self.encoder_class = partial(_Encoder, keep_place)
        first, *rest = (
            super().render(data, accepted_media_type, renderer_context).split(f'"{stand_in}"'.encode())
        )
        pieces = [first]
        for part, after in zip(written, rest, strict=True):
            pieces += *part.pieces, after
        return b"".join(pieces)  # A long join of bytes lets go of the GIL.


class Pages(pagination.CursorPagination):
    """By cursor, because counting or skipping a million rows would make the last page the slowest."""

    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000

    def get_ordering(self, request: Any, queryset: Any, view: Any) -> tuple[str, ...]:
        return (view.ordering,) if isinstance(view.ordering, str) else tuple(view.ordering)

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, OverflowError, ValidationError):
            raise exceptions.NotFound(self.invalid_cursor_message) from None
