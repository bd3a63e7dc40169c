from typing import Any

from django.utils import timezone

from deployments.changes import Change
from deployments.models import Environment
from deployments.rules.coverage import Placement
from scheduling.models import Run
from scheduling.rules.report import BuildReport


def present_deployment(environment: Environment, placement: Placement) -> dict[str, Any]:
    return {
        "id": placement.id,
        "workflow": placement.name,
        "environment": environment.name,
        "from": placement.window.first,
        "until": placement.window.last,
        "mode": "PINNED" if placement.pinned else "LATEST",
        "version": placement.version,
        "active": placement.active,
        "live": placement.is_live(environment.today(timezone.now())),
        "rules": placement.rules,
    }


def present_change(change: Change, stale: list[Run], rebuilt: BuildReport | None = None) -> dict[str, Any]:
    left = change.outcome
    remaining = {each.workflow_id for each in left}
    return {
        "deployments": [present_deployment(change.environment, each) for each in left],
        "removed": [name for pk, name in change.workflows.items() if pk not in remaining],
        "stale_runs": [{"id": run.pk, "name": run.name, "schedule_date": run.schedule_date} for run in stale],
        "rebuilt": rebuilt.document() if rebuilt else None,
        "warnings": change.warnings,
    }
