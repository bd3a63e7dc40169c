"""Whether a version that was just applied will run, and if not, why."""

from collections.abc import Sequence
from typing import NamedTuple

from workflows.rules.definition import WorkflowDefinition


class LiveDeployment(NamedTuple):
    environment: str
    pin: int | None


def outlook(definition: WorkflowDefinition, version: int, live: Sequence[LiveDeployment]) -> str:
    if not live:
        return "Will not run: it is not deployed. Apply it with --deploy ENV."
    serving = sorted({environment for environment, pin in live if pin in (None, version)})
    pinned = sorted(
        {f"{name} is pinned to version {pin}" for name, pin in live if pin not in (None, version)}
    )
    if not serving:
        return f"This version will not run: {', '.join(pinned)}."
    where = ", ".join(serving)
    if definition.sub_workflow:
        sentence = f"Deployed in {where} as a sub-workflow: it runs only inside another workflow."
    elif definition.auto_build_settings and definition.auto_build_settings.enabled:
        sentence = f"Deployed in {where}, with auto build on."
    else:
        sentence = f"Deployed in {where}, with no auto build: start it with `nestflow run`."
    return f"{sentence} Note that {', '.join(pinned)}." if pinned else sentence
