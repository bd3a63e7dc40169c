import contextlib
import threading
from datetime import date

import pytest
import time_machine
from django.db import connection

from deployments import changes
from deployments.activate import set_active
from deployments.deploy import deploy
from deployments.models import Deployment
from deployments.rules.windows import Window
from deployments.undeploy import undeploy
from tests.workflows.factories import WorkflowFactory, revise
from workflows.models import History
from workflows.rules.errors import Refusal

JANUARY, FEBRUARY = Window(date(2030, 1, 1), date(2030, 1, 31)), Window(date(2030, 2, 1), date(2030, 2, 28))
BOTH = Window(JANUARY.first, FEBRUARY.last)


@pytest.fixture(autouse=True)
def before_january():
    with time_machine.travel(date(2029, 12, 1)):
        yield


def stored():
    return list(Deployment.objects.order_by("pk").values()), History.objects.count()


def test_a_parent_is_refused_for_the_dates_that_its_child_lacks(default, parent, child):
    deploy([child], default, actor="b", window=JANUARY)
    before = stored()

    with pytest.raises(Refusal) as refusal:
        deploy([parent], default, actor="b", window=BOTH)

    expected = (
        "Job 'Run' of 'Parent' embeds 'child', which is not deployed in default "
        "from 2030-02-01 until 2030-02-28."
    )
    assert expected in refusal.value.message
    assert stored() == before


def test_adjacent_windows_of_a_child_add_up(default, parent, child):
    deploy([child], default, actor="b", window=JANUARY)
    deploy([child], default, actor="b", window=FEBRUARY, pin=1)

    assert deploy([parent], default, actor="b", window=BOTH).placements[0].window == BOTH


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "embedding", [{"workflow": "Gone"}, {"forEach": {"workflow": "Gone"}}, {"workflow": {}}]
)
def test_an_undeployed_child_is_refused_wherever_its_job_stands(default, position, embedding):
    jobs = [{"name": "A", "command": "a"}, {"name": "B", "command": "b"}][: 2 if position < 2 else 0]
    jobs.insert(2 * position, {"name": "Embeds", **embedding})

    with pytest.raises(Refusal, match="Job 'Embeds'"):
        deploy([WorkflowFactory(jobs=jobs)], default, actor="b")


@pytest.mark.parametrize("step", [1, -1])
def test_a_family_comes_and_goes_together_in_any_order(default, parent, child, step):
    deploy([parent, child][::step], default, actor="b")
    assert Deployment.objects.count() == 2

    undeploy([parent, child][::step], default, actor="b")
    assert not Deployment.objects.exists()


def test_with_children_adds_only_what_the_tree_lacks(default, parent, child):
    WorkflowFactory(name="Grandchild")
    deploy([child], default, actor="b", window=JANUARY, pin=1)
    revise(child, jobs=[{"name": "Run", "workflow": "Grandchild"}])

    deploy([parent], default, actor="b", window=BOTH, with_children=True)

    assert {
        (each.workflow.name, each.window, bool(each.pinned_version)) for each in Deployment.objects.all()
    } == {
        ("Parent", BOTH, False),
        ("Child", JANUARY, True),
        ("Child", FEBRUARY, False),
        ("Grandchild", FEBRUARY, False),
    }


def test_a_ring_of_embeddings_is_only_a_warning(default, parent, child):
    revise(child, jobs=[{"name": "Back", "workflow": "Parent"}])

    (warning,) = deploy([parent], default, actor="b", with_children=True).warnings
    assert "Child → Parent → Child" in warning


@pytest.mark.parametrize(
    "take_away",
    [
        lambda child, default: undeploy([child], default, actor="b"),
        lambda child, default: undeploy([child], default, actor="b", window=FEBRUARY),
        lambda child, default: set_active(child.deployments.get().pk, active=False, actor="b"),
    ],
)
def test_a_live_parent_keeps_its_child_in_place(default, parent, child, take_away):
    deploy([parent, child], default, actor="b", window=BOTH)
    before = stored()

    with pytest.raises(Refusal, match=r"(?s)leave 'Parent' without cover.*in default from 2030-0"):
        take_away(child, default)
    assert stored() == before


def test_a_parent_that_is_past_or_inactive_holds_nothing_and_cannot_return_uncovered(default, parent, child):
    deploy([parent, child], default, actor="b", window=Window(last=date(2029, 1, 1)))
    undeploy([child], default, actor="b")
    change = deploy([parent, child], default, actor="b", window=JANUARY)
    (january,) = (each.id for each in change.placements if each.name == "Parent")
    set_active(january, active=False, actor="b")
    undeploy([child], default, actor="b")

    with pytest.raises(Refusal, match="embeds 'child'"):
        set_active(january, active=True, actor="b")


def test_a_gap_left_by_a_commit_blocks_no_other_change(default, parent, child):
    deploy([parent, child], default, actor="b")
    revise(parent, jobs=[{"name": "Run", "workflow": "Unwritten"}])

    assert undeploy([child], default, actor="b").workflows == {child.pk: "Child"}


@pytest.mark.postgres
def test_deploying_a_parent_while_its_child_is_undeployed_ends_with_one_refused(
    transactional_db, default, parent, child, monkeypatch
):
    deploy([child], default, actor="b")
    judge, both_judged, refusals = changes._judge, threading.Barrier(2), []

    def judge_and_linger(change):
        judge(change)
        # Both get this far only if nothing keeps them apart.
        with contextlib.suppress(threading.BrokenBarrierError):
            both_judged.wait(0.5)

    def attempt(operation, workflow):
        try:
            operation([workflow], default, actor="b")
        except Refusal as refusal:
            refusals.append(refusal)
        finally:
            connection.close()

    monkeypatch.setattr(changes, "_judge", judge_and_linger)
    threads = [threading.Thread(target=attempt, args=each) for each in [(deploy, parent), (undeploy, child)]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(refusals) == 1
    assert Deployment.objects.count() in (0, 2)
