"""A part of a document that is JSON already.

The garbage collector stops every thread while it walks the lists and dicts that are alive. Text gives it nothing
to walk, so a web process holds many messages in this form.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

as_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class Written:
    text: str

    @classmethod
    def list_of(cls, texts: Iterable[str]) -> Self:
        return cls(f"[{','.join(texts)}]")
