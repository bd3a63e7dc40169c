"""Whatever changes are accepted, a live deployment can be built on each of its dates with no container empty."""

import contextlib
import random
import uuid
from datetime import date, timedelta

import pytest
import time_machine

from deployments.activate import set_active
from deployments.deploy import deploy
from deployments.models import Deployment
from deployments.rename import rename
from deployments.rules.windows import Window
from deployments.undeploy import undeploy
from scheduling.planning import Sources, new_planner
from scheduling.rules.names import RunName
from tests.workflows.factories import revise
from workflows.models import Workflow
from workflows.rules.errors import Refusal
from workflows.rules.references import WorkflowReference

DATES = [date(2030, 1, 1) + timedelta(days) for days in range(8)]
TODAY = DATES[2]


def random_family(chance):
    """Each embeds only later ones. The last two differ by case alone, so a bare name can be ambiguous."""
    family = [Workflow(id=uuid.UUID(int=number), name=name) for number, name in enumerate("ABCDd", 1)]
    for index, workflow in enumerate(family):
        for _ in range(2):
            later = family[index + 1 :] if index < 3 else []
            jobs = [
                {
                    "name": f"Run{number}",
                    "workflow": chance.choice([each.name.lower(), {"name": "Old", "id": each.id}]),
                }
                for number, each in enumerate(chance.sample(later, chance.randint(0, min(2, len(later)))))
            ]
            revise(workflow, jobs=[{"name": "Step", "command": uuid.uuid4().hex}, *jobs])
    return family


def random_change(chance, family, environment):
    some = chance.sample(family, chance.randint(1, 2))
    first, last = sorted(chance.choices(DATES[1:-1], k=2))
    window = Window(chance.choice([first, first, None]), chance.choice([last, last, None]))
    ids = list(Deployment.objects.order_by("pk").values_list("pk", flat=True))
    kind = chance.random()
    if kind < 0.45 or not ids:
        pin, with_children = chance.choice([None, 1, 2]), chance.random() < 0.6
        deploy(some, environment, actor="b", window=window, pin=pin, with_children=with_children)
    elif kind < 0.7:
        undeploy(some, environment, actor="b", window=window)
    elif kind < 0.93:
        set_active(chance.choice(ids), active=chance.random() < 0.5, actor="b")
    else:
        rename(some[0], chance.choice("abcdXY"), actor="b")


@pytest.mark.embedded
@pytest.mark.parametrize("seed", range(12))
@time_machine.travel(TODAY)
def test_no_accepted_change_leaves_a_live_parent_unable_to_build(default, seed):
    chance, checked = random.Random(seed), 0
    family = random_family(chance)
    for _ in range(30):
        with contextlib.suppress(Refusal):
            random_change(chance, family, default)
        sources = Sources(default)
        for deployment in Deployment.objects.all():
            for on in (on for on in DATES if deployment.is_live(TODAY) and on in deployment.window):
                (served,) = sources.matching(WorkflowReference(id=deployment.workflow_id), on)
                failures = new_planner(sources, on).plan_top_level(served, {}).failures(RunName("Top"))
                # On a past date a child may be there by a deployment that is no longer live itself.
                assert [each for each in failures if on >= TODAY or each.run == "Top"] == []
                checked += 1
    assert checked
