"""The one policy that pages and the API ask."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from deployments.impact import following_latest
from deployments.models import Deployment, Environment, Grant
from deployments.rules.access import Forbidden, Granted, Right, allows, role_for
from workflows.models import Workflow


class Policy:
    def __init__(self, user: Any) -> None:
        self.user = user

    @classmethod
    def of(cls, request: Any) -> "Policy":
        """Kept on the user of the request, so its grants are read once however often a page asks."""
        if not hasattr(request.user, "nestflow_policy"):
            request.user.nestflow_policy = cls(request.user)
        policy: Policy = request.user.nestflow_policy
        return policy

    def allows(self, right: Right, environment: Environment | None = None) -> bool:
        """With no environment, whether the user has the right in any."""
        return allows(self._grants, right, environment.pk if environment else None)

    def require(self, right: Right, environment: Environment | None = None) -> None:
        if not self.allows(right, environment):
            where = (
                f" in environment '{environment}'" if environment and right is not Right.ADMINISTER else ""
            )
            raise Forbidden(
                f"That needs the {role_for(right)} role{where}, which '{self.user}' does not have."
            )

    def require_commit(self, workflow: Workflow) -> None:
        """A new version runs wherever the latest is followed, so it needs a builder of each such place."""
        self._require_builder(following_latest(workflow))

    def require_everywhere_deployed(self, workflow: Workflow) -> None:
        self._require_builder(workflow.deployments.select_related("environment"))

    def _require_builder(self, deployments: Iterable[Deployment]) -> None:
        self.require(Right.BUILD)
        for deployment in deployments:
            self.require(Right.BUILD, deployment.environment)

    @cached_property
    def _grants(self) -> list[Granted]:
        if not (self.user.is_authenticated and self.user.is_active):
            return []
        if self.user.is_superuser:
            return [Granted("administrator", None)]
        return [
            Granted(*row)
            for row in Grant.objects.filter(user=self.user).values_list("role", "environment_id")
        ]
