"""A part of a document that is JSON already.

The garbage collector stops every thread while it walks the lists and dicts that are alive. Text gives it nothing
to walk, so a web process holds many messages in this form.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Self

ITEMS_PER_PIECE = 200

as_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class Written:
    """In pieces, because copying one long string would keep the GIL for as long as that takes."""

    pieces: list[bytes]

    @classmethod
    def list_of(cls, texts: Iterable[str]) -> Self:
        remaining, pieces = iter(texts), list[bytes]()
        while some := list(islice(remaining, ITEMS_PER_PIECE)):
            pieces += b",", ",".join(some).encode()
        return cls([b"[", *pieces[1:], b"]"])
