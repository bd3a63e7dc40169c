"""The rights that depend on where a workflow is deployed.

Deployments belong to the app above, so this module alone reaches them, through the workflow's relation.
"""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from workflows.models import Workflow
from workflows.rules.access import Right
from workflows.rules.caller import Actor, Caller, authorise


def authorise_commit(actor: Actor, workflow: Workflow) -> Caller:
    """A new version runs wherever the latest is followed, so it needs a builder of each such place."""
    return authorise_commits(actor, [workflow])


def authorise_commits(actor: Actor, workflows: Iterable[Workflow]) -> Caller:
    caller = authorise(actor, Right.BUILD)
    if not caller.allows_everywhere(Right.BUILD):
        deployments = Workflow.deployments.field.model._default_manager
        _require_builder(caller, _following(deployments.filter(workflow__in=list(workflows))))
    return caller


def authorise_everywhere_deployed(actor: Actor, workflow: Workflow) -> Caller:
    """A new name or a deletion reaches every deployment, pinned and inactive ones too."""
    caller = authorise(actor, Right.BUILD)
    _require_builder(caller, workflow.deployments.select_related("environment"))
    return caller


def served_next(workflow: Workflow) -> list[Any]:
    """The live deployments that will serve the workflow's next version."""
    return _following(workflow.deployments)


def _following(deployments: Any) -> list[Any]:
    following = deployments.filter(pinned_version=None).select_related("environment")
    return [each for each in following if each.is_live(each.environment.today(timezone.now()))]


def _require_builder(caller: Caller, deployments: Iterable[Any]) -> None:
    for deployment in deployments:
        caller.require(Right.BUILD, deployment.environment)
