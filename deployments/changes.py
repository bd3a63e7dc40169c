"""The one door for changes to deployments: it authorises, judges the end state, minds the seal and records."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from uuid import UUID

from django.utils import timezone

from deployments.breakage import breakage
from deployments.change_requests import at_the_seal, deployments_request
from deployments.models import Environment
from deployments.placements import placements_in
from deployments.rules.coverage import Coverage, Placement, explain, opened
from deployments.snapshot import scene_of
from workflows.history import record
from workflows.locking import authoring
from workflows.rules.access import Right
from workflows.rules.caller import THE_ENGINE, Actor, Caller, authorise
from workflows.rules.errors import Refusal
from workflows.rules.seal import ChangeRequest
from workflows.seal import stop_at_seal


@dataclass
class Change:
    environment: Environment
    before: list[Placement]
    after: list[Placement] = field(default_factory=list)
    # The ids of deployments that this change puts into service. Each must be covered on all its dates.
    placed: set[int] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # Those of the warnings that say what will hang or fail.
    broken: list[str] = field(default_factory=list)
    action: str = "deploy"

    def request(self) -> ChangeRequest:
        return deployments_request(
            self.environment.name, self.action, self.workflows, self.after, self.placed
        )

    def warn_if_it_would_wait(self, caller: Caller = THE_ENGINE) -> None:
        """For a dry run, which passes through the seal."""
        if self.environment.require_approval and self.workflows:
            self.warnings.append(at_the_seal(self.request(), [self.environment.pk], caller))

    @property
    def placements(self) -> list[Placement]:
        return [placement for placement in self.after if placement.id in self.placed]

    @property
    def workflows(self) -> dict[UUID, str]:
        """Those whose deployments are now different."""
        names = {each.workflow_id: each.name for each in (*self.before, *self.after)}
        before, after = _by_workflow(self.before), _by_workflow(self.after)
        return {pk: name for pk, name in names.items() if before.get(pk) != after.get(pk)}

    @property
    def outcome(self) -> list[Placement]:
        """How the workflows that it touched are deployed now."""
        changed = self.workflows
        return [each for each in self.after if each.workflow_id in changed or each.id in self.placed]

    def alters(self, workflow_id: UUID | None, on: date) -> bool:
        """Whether a build of the workflow for that date would now come out differently."""
        before, after = (
            [
                (each.version, each.rules)
                for each in placements
                if each.workflow_id == workflow_id and each.active and on in each.window
            ]
            for placements in (self.before, self.after)
        )
        return before != after


@contextmanager
def changing(environment: Environment, action: str, actor: Actor) -> Iterator[Change]:
    caller = authorise(actor, Right.BUILD, environment)
    with authoring():
        environment.refresh_from_db()
        change = Change(environment, placements_in(environment), action=action)
        yield change
        change.after = placements_in(environment)
        _judge(change)
        if change.workflows:
            stop_at_seal(caller, [environment], change.request)
        _find_broken(change)
        before, after = _by_workflow(change.before), _by_workflow(change.after)
        for pk, name in change.workflows.items():
            record(
                actor,
                action,
                "deployment",
                name,
                before=before.get(pk),
                after=after.get(pk),
                environment=environment.name,
            )


def _judge(change: Change) -> None:
    name, today = change.environment.name, change.environment.today(timezone.now())
    coverage = Coverage(change.after)
    if gaps := [gap for parent in change.placements for gap in coverage.gaps(parent)]:
        way_on = "Deploy what is missing in the same step, as --with-children does."
        if not any(gap.cause == "missing" for gap in gaps):
            way_on = "Give each of these jobs the name and the id of its workflow."
        message = f"A workflow is deployed only where all that it embeds is:\n{explain(gaps, name)}\n{way_on}"
        raise Refusal(message, code="uncovered")
    if gaps := opened(Coverage(change.before).live_gaps(today), coverage.live_gaps(today)):
        parents = ", ".join(sorted({f"'{gap.parent.name}'" for gap in gaps}))
        raise Refusal(
            f"That would leave {parents} without cover:\n{explain(gaps, name)}\n"
            f"Undeploy {parents} for those dates first, or in the same step.",
            code="in_use",
        )
    placed = {placement.name for placement in change.placements}
    change.warnings += [
        f"These workflows embed one another: {' → '.join(cycle)}. A container that closes the ring will fail."
        for cycle in coverage.cycles()
        if placed.intersection(cycle)
    ]


def _find_broken(change: Change) -> None:
    environment = change.environment
    before, after = (
        {environment.name: scene_of(environment, each)} for each in (change.before, change.after)
    )
    change.broken = breakage(before, after, [each.workflow_id for each in change.placements])
    change.warnings += change.broken


def _by_workflow(placements: list[Placement]) -> dict[UUID, list[dict[str, Any]]]:
    found: dict[UUID, list[dict[str, Any]]] = {}
    for each in sorted(placements, key=lambda placement: placement.window.first or date.min):
        found.setdefault(each.workflow_id, []).append(
            {
                "window": str(each.window),
                "version": each.version if each.pinned else "LATEST",
                "active": each.active,
                "rules": each.rules,
            }
        )
    return found
