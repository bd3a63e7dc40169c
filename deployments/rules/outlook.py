"""When a version that was just applied will next run, or why it will not."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from workflows.rules.definition import WorkflowDefinition


class LiveDeployment(NamedTuple):
    environment: str
    pin: int | None


def outlook(
    definition: WorkflowDefinition,
    version: int,
    live: Sequence[LiveDeployment],
    next_dates: Mapping[str, date | None],
) -> str:
    """`next_dates` holds each environment's next date that runs unasked or, with no auto build, qualifies."""
    if not live:
        return "Will not run: it is not deployed. Apply it with --deploy ENV."
    serving = sorted({environment for environment, pin in live if pin in (None, version)})
    pinned = sorted(
        {f"{name} is pinned to version {pin}" for name, pin in live if pin not in (None, version)}
    )
    if not serving:
        return f"This version will not run: {', '.join(pinned)}."
    where = ", ".join(serving)
    dates = {name: on for name in serving if (on := next_dates[name])}
    when = ", ".join(
        f"{on:%a} {on}" + (f" in {name}" if len(serving) > 1 else "") for name, on in dates.items()
    )
    automatic = definition.auto_build_settings
    if definition.sub_workflow:
        sentence = f"Deployed in {where} as a sub-workflow: it runs only inside another workflow."
    elif not dates and any(frequency.on_request for frequency in definition.frequencies):
        sentence = f"Deployed in {where}, to run on request only: start it with `nestflow run`."
    elif not dates:
        sentence = f"Deployed in {where}, but will not run: nothing qualifies in the next ten years."
    elif automatic and automatic.enabled:
        held = ", on hold" if automatic.on_hold else ""
        sentence = f"Deployed in {where}, with auto build on. It next runs for {when}{held}."
    else:
        sentence = f"Deployed in {where}, with no auto build: start it with `nestflow run`. "
        sentence += f"It next qualifies on {when}."
    return f"{sentence} Note that {', '.join(pinned)}." if pinned else sentence
