"""An `apply` in which every workflow has changed, at two sizes. Each third workflow embeds the next."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.db import connection, transaction

from engine.apply import apply

SMALL, LARGE = 75, 750


def measure() -> list[tuple[str, str]]:
    small, large = _cost(SMALL), _cost(LARGE)
    return [
        (
            f"apply of {LARGE} changed workflows",
            f"{large.cpu:.1f} s of CPU, {large.cpu / small.cpu:.1f} times that of {SMALL}; "
            f"it holds the write lock for {large.locked:.1f} s of {large.whole:.1f}",
        )
    ]


class Seconds(NamedTuple):
    cpu: float
    whole: float
    locked: float


def _cost(size: int) -> Seconds:
    moments: list[float] = []

    def time_each_transaction(execute: Callable, *statement: object) -> object:
        if connection.in_atomic_block and len(moments) % 2 == 0:
            moments.append(time.perf_counter())
            transaction.on_commit(lambda: moments.append(time.perf_counter()))
        return execute(*statement)

    with TemporaryDirectory() as folder:
        path = Path(folder, "estate.yaml")
        path.write_text(_estate(size, "true"))
        apply([path], actor="benchmark", deploy_to="default")
        path.write_text(_estate(size, "false"))
        cpu, began = time.process_time(), time.perf_counter()
        with connection.execute_wrapper(time_each_transaction):
            report = apply([path], actor="benchmark")
        cpu, whole = time.process_time() - cpu, time.perf_counter() - began
    assert sum(each.changed for each in report.workflows) == size
    return Seconds(cpu, whole, sum(moments[1::2]) - sum(moments[::2]))


def _estate(size: int, command: str) -> str:
    documents = []
    for number in range(size):
        jobs = [{"name": "Work", "command": command}]
        if number % 3 == 0:
            jobs.append({"name": "Inner", "workflow": f"Estate{number + 1}"})
        documents.append(json.dumps({"name": f"Estate{number}", "jobs": jobs}))
    return "\n---\n".join(documents)
