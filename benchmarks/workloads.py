"""The four shapes of work. Every job is a real `true` process."""

from typing import Any

SLOTS = 8
CHAIN, FAN, DEPTH, CONTAINERS, PER_CONTAINER = 50, 200, 10, 20, 10
JOBS = {"chain": CHAIN, "fan": FAN, "nest": 1, "tree": CONTAINERS * PER_CONTAINER}

Document = dict[str, Any]


def definitions() -> list[Document]:
    """Each workload, and ten times each under a name that ends in `x10`."""
    levels = [workflow(f"level{n}", [{"name": "down", "workflow": f"level{n + 1}"}]) for n in range(1, DEPTH)]
    shared = [
        *levels,
        workflow(f"level{DEPTH}", commands(1)),
        workflow("nest", [{"name": "down", "workflow": "level1"}]),
        workflow("branch", commands(PER_CONTAINER)),
    ]
    return [*shared, *_sized("", 1), *_sized("x10", 10)]


def workflow(name: str, jobs: list[Document]) -> Document:
    return {"name": name, "allowMultiInstance": True, "jobs": jobs}


def commands(count: int, command: str = "true") -> list[Document]:
    return [{"name": f"job{n}", "command": command} for n in range(count)]


def containers(count: int, child: str) -> list[Document]:
    return [{"name": f"container{n}", "workflow": child} for n in range(count)]


def _sized(suffix: str, times: int) -> list[Document]:
    chain = [
        job | ({"dependsOn": f"job{n - 1}"} if n else {}) for n, job in enumerate(commands(CHAIN * times))
    ]
    return [
        workflow(f"chain{suffix}", chain),
        workflow(f"fan{suffix}", commands(FAN * times)),
        workflow(f"tree{suffix}", containers(CONTAINERS * times, "branch")),
    ]
