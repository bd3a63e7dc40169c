"""Make workflows available in an environment."""

from collections.abc import Iterable, Sequence

from deployments.models import Deployment, Environment
from deployments.rules.environment_definition import TransformRule
from deployments.rules.windows import ALWAYS, Window
from deployments.undeploy import clear_window
from workflows.locking import authoring
from workflows.lookup import find_version
from workflows.models import Workflow


@authoring()
def deploy(
    workflows: Iterable[Workflow],
    environment: Environment,
    *,
    actor: str,
    window: Window = ALWAYS,
    pin: int | None = None,
    rules: Sequence[TransformRule] = (),
) -> list[Deployment]:
    """Take over the window's dates for all of the workflows, or for none."""
    environment.refresh_from_db(fields=["require_pinned"])
    versions = {workflow: find_version(workflow, pin) for workflow in workflows}
    clear_window(versions, environment, window)
    return Deployment.objects.bulk_create(
        Deployment(
            workflow=workflow,
            environment=environment,
            first_date=window.first,
            last_date=window.last,
            pinned_version=version if pin is not None or environment.require_pinned else None,
            rules=[rule.document() for rule in rules],
        )
        for workflow, version in versions.items()
    )
