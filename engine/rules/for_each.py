"""The messages that a for-each job makes of its children. They are joined as text, so numbers keep their digits."""

import json
from collections.abc import Iterable
from enum import StrEnum


class ItemState(StrEnum):
    PENDING = "pending"
    LIVE = "live"
    DONE = "done"
    FAILED = "failed"


def result_message(run_id: int, results: Iterable[str]) -> str:
    return f'{{"executionId": {run_id}, "results": [{", ".join(results)}]}}'


def error_message(error: str, run_id: int | None, message: str) -> str:
    return f'{{"error": {json.dumps(error)}, "executionId": {json.dumps(run_id)}, "message": {message}}}'
