"""Crowds of jobs that wait, one for each thing that a job can wait for. Nothing that the chain does frees them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.workloads import Document, commands, containers, workflow

SIZE, FOLLOWERS = 2000, 200
FOLLOWED = "the chain's last job"
ASLEEP = {"name": "asleep", "approval": {"prompt": "Go on?"}}


@dataclass(frozen=True)
class Crowd:
    """`workflows(size)` gives its definitions. `builds` are started in turn, the last with the waiting jobs."""

    workflows: Callable[[int], list[Document]]
    builds: tuple[str, ...] = ("crowd",)
    environment: Document = field(default_factory=dict)
    held_resource: str | None = None


def _crowd(size: int, **keys: Any) -> list[Document]:
    return [workflow("crowd", [job | keys for job in commands(size)])]


def _short_of_units(size: int) -> list[Document]:
    return [workflow("holder", [ASLEEP | {"resources": {"db": 4}}]), *_crowd(size, resources={"db": 2})]


def _borrowers(size: int) -> list[Document]:
    lenders = [job | {"resources": {"db": 2}} for job in containers(2, "borrowers")]
    jobs = [job | {"resources": {"db": 2}} for job in (ASLEEP, *commands(size // 2))]
    return [workflow("crowd", lenders), workflow("borrowers", jobs)]


def _beside_a_lender(size: int) -> list[Document]:
    lender = {"name": "lender", "workflow": "idle", "resources": {"db": 4}}
    jobs = [job | {"resources": {"db": 2}} for job in commands(size)]
    return [workflow("crowd", [lender, *jobs]), workflow("idle", [ASLEEP])]


def _in_line(size: int) -> list[Document]:
    line = workflow("line", [ASLEEP, *(job | {"dependsOn": "asleep"} for job in commands(9))])
    return [workflow("crowd", containers(size // 10, "line")), line | {"exclusive": True}]


def _behind_yesterday(size: int) -> list[Document]:
    [crowd] = _crowd(size, dependsOn={"workflow": "crowd", "dayOffset": -1, "required": True})
    return [crowd | {"exclusive": True}]


def _gates(size: int) -> list[Document]:
    return [workflow("crowd", [ASLEEP | {"name": f"gate{n}"} for n in range(size)])]


_DB = {"resources": {"db": 5}}
CROWDS = {
    "two units of a resource": Crowd(_short_of_units, ("holder", "crowd"), _DB),
    "units that their containers have lent": Crowd(_borrowers, environment=_DB),
    "units that a container beside them holds": Crowd(_beside_a_lender, environment=_DB),
    "a pool with no agent": Crowd(lambda size: _crowd(size, pool="nobody")),
    "a hold": Crowd(lambda size: _crowd(size, resources={"db": 1}), environment=_DB, held_resource="db"),
    "their turn": Crowd(_in_line),
    "an earlier date": Crowd(_behind_yesterday),
    "a time": Crowd(lambda size: _crowd(size, start="47:00")),
    "an approval": Crowd(_gates),
    "the chain of another date": Crowd(
        lambda size: _crowd(size, dependsOn={"workflow": "chain", "dayOffset": 1, "required": True})
    ),
}
