"""The chain of jobs that decided when a run ended, or is deciding it now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Span:
    start: datetime
    end: datetime
    after: Sequence[int] = ()


def critical_path(spans: Mapping[int, Span]) -> list[int]:
    """Back from the job that ended last, through the predecessor that each one waited for longest."""
    path: dict[int, None] = {}
    candidates = list(spans)
    while candidates:
        # Of jobs that ended in the same instant, one that another follows is not the last.
        latest = max(spans[key].end for key in candidates)
        tied = [key for key in candidates if spans[key].end == latest]
        followed = {before for key in tied for before in spans[key].after}
        last = next((key for key in tied if key not in followed), tied[0])
        path[last] = None
        candidates = [
            key
            for key in spans[last].after
            if key in spans and key not in path and spans[key].end <= spans[last].start
        ]
    return list(reversed(path))
