"""Whether every workflow that a deployment embeds is deployed beside it, on each of its dates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from typing import Any, Literal
from uuid import UUID

from deployments.rules.windows import ALWAYS, Window
from workflows.rules.cycles import find_cycles
from workflows.rules.references import WorkflowReference, matches, name_key

Embedding = tuple[str, WorkflowReference]


@dataclass(frozen=True)
class Placement:
    """A deployment, with what its version embeds, by job."""

    id: int
    workflow_id: UUID
    name: str
    window: Window
    version: int
    pinned: bool = False
    active: bool = True
    rules: list[Any] = field(default_factory=list)
    embeddings: tuple[Embedding, ...] = ()

    def is_live(self, today: date) -> bool:
        return self.active and self.window.overlaps(Window(first=today))


@dataclass(frozen=True)
class Gap:
    parent: Placement
    job: str
    child: WorkflowReference
    window: Window
    cause: Literal["missing", "ambiguous", "unnamed"] = "missing"

    def sentence(self, environment: str) -> str:
        job = f"Job '{self.job}' of '{self.parent.name}'"
        if self.cause == "unnamed":
            return f"{job} does not name the workflow to run."
        state = "not deployed" if self.cause == "missing" else "the name of several workflows deployed"
        # "Not deployed on every date" would read as deployed on some.
        dates = "on any date" if self.cause == "missing" and self.window == ALWAYS else self.window
        return f"{job} embeds '{self.child.name}', which is {state} in {environment} {dates}."


class Coverage:
    """The active deployments of one environment."""

    def __init__(self, placements: Iterable[Placement]) -> None:
        self.placements = [placement for placement in placements if placement.active]
        self._index: dict[UUID | str, list[Placement]] = defaultdict(list)
        for placement in self.placements:
            self._index[placement.workflow_id].append(placement)
            self._index[name_key(placement.name)].append(placement)

    def matching(self, reference: WorkflowReference) -> list[Placement]:
        candidates = self._index.get(reference.id or name_key(reference.name or ""), [])
        return [each for each in candidates if matches(reference, each.workflow_id, each.name)]

    def gaps(self, parent: Placement) -> Iterator[Gap]:
        for job, reference in parent.embeddings:
            if reference.name is None:
                yield Gap(parent, job, reference, parent.window, "unnamed")
                continue
            covers = [each.window for each in self.matching(reference)]
            yield from (Gap(parent, job, reference, window) for window in uncovered(parent.window, covers))
            for one, other in combinations(covers, 2):
                if (both := one.shared(other)) and (doubled := both.shared(parent.window)):
                    yield Gap(parent, job, reference, doubled, "ambiguous")

    def live_gaps(self, today: date) -> list[Gap]:
        return [gap for parent in self.placements if parent.is_live(today) for gap in self.gaps(parent)]

    def cycles(self) -> Iterator[list[str]]:
        edges: dict[str, list[str]] = defaultdict(list)
        for parent in self.placements:
            children = (child for _, reference in parent.embeddings for child in self.matching(reference))
            edges[parent.name] += (child.name for child in children if child.window.overlaps(parent.window))
        return find_cycles(edges)


def uncovered(window: Window, covers: Iterable[Window]) -> list[Window]:
    """Adjacent covers add up."""
    left = [window]
    for cover in covers:
        left = [rest for part in left for rest in part.without(cover)]
    return left


def opened(before: Sequence[Gap], after: Iterable[Gap]) -> list[Gap]:
    """The gaps that a change made. One that a commit left earlier is no reason to refuse somebody else."""
    known: dict[tuple[UUID, str, str], list[Window]] = defaultdict(list)
    for gap in before:
        known[gap.parent.workflow_id, gap.job, gap.cause].append(gap.window)
    return [gap for gap in after if uncovered(gap.window, known[gap.parent.workflow_id, gap.job, gap.cause])]


def explain(gaps: Sequence[Gap], environment: str, most: int = 10) -> str:
    sentences = list(dict.fromkeys(gap.sentence(environment) for gap in gaps))
    more = [f"And {len(sentences) - most} more."] if len(sentences) > most else []
    return "\n".join(f"  {sentence}" for sentence in sentences[:most] + more)
