"""What a change of deployments or of an environment asks for when it meets the seal."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any
from uuid import UUID

from deployments.emergency import check_emergency
from deployments.models import Environment
from deployments.rules.coverage import Placement
from deployments.rules.environment_definition import EnvironmentDefinition
from workflows.rules.caller import Caller
from workflows.rules.seal import ChangeRequest
from workflows.rules.strictness import Notice

DEPLOYMENTS, ENVIRONMENT = "deployments", "environment"
MOST_NAMES = 5


def deployments_request(
    environment: str, action: str, workflows: Mapping[UUID, str], after: Iterable[Placement], placed: set[int]
) -> ChangeRequest:
    """It holds the outcome and not the command, so that a later version or promotion cannot slip in."""
    outcome: dict[UUID, list[dict[str, Any]]] = {pk: [] for pk in workflows}
    labels = {pk: f"'{name}'" for pk, name in workflows.items()}
    for each in sorted(after, key=lambda placement: placement.window.first or date.min):
        if each.workflow_id not in workflows:
            continue
        first, last = (day and day.isoformat() for day in (each.window.first, each.window.last))
        kept = {"version": each.version, "active": each.active, "rules": each.rules}
        outcome[each.workflow_id].append({"first": first, "last": last, **kept, "placed": each.id in placed})
        if each.id in placed:
            labels[each.workflow_id] = f"version {each.version} of '{each.name}'"
    stated = [{"id": str(pk), "name": name, "deployments": outcome[pk]} for pk, name in workflows.items()]
    stated.sort(key=lambda each: str(each["name"]))
    named = list(labels.values())
    more = f" and {len(named) - MOST_NAMES} more" if len(named) > MOST_NAMES else ""
    where = {"deploy": "to", "promote": "to", "undeploy": "from"}.get(action, "in")
    return ChangeRequest(
        DEPLOYMENTS,
        {"environment": environment, "action": action, "workflows": stated},
        f"{action.capitalize()} {', '.join(named[:MOST_NAMES])}{more} {where} {environment}",
    )


def environment_request(name: str, definition: EnvironmentDefinition) -> ChangeRequest:
    verb = "Change the settings of" if definition.require_approval else "Lift the seal of"
    document = definition.document() | {"name": name}
    return ChangeRequest(ENVIRONMENT, {"definition": document}, f"{verb} environment '{name}'")


def at_the_seal(request: ChangeRequest, environment_ids: Iterable[int], caller: Caller) -> Notice:
    """What a dry run says of a seal. An emergency that would be refused is refused here too."""
    if not caller.emergency:
        return would_wait(request)
    check_emergency(caller, Environment.objects.filter(pk__in=environment_ids).order_by("name_key"))
    summary = request.summary.rstrip(".")
    return Notice(f"This would be applied at once as an emergency, and then need a review: {summary}.")


def would_wait(request: ChangeRequest) -> Notice:
    """What a dry run says in place of asking."""
    return Notice(f"This would wait for a second person's approval: {request.summary.rstrip('.')}.")
