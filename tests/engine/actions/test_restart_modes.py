import pytest

from engine.actions.edit import Edit, edit_job
from scheduling.delete import delete_run
from scheduling.models import Run
from workflows.rules.errors import Refusal

FANNED = """
{name: P, jobs: [{name: K, workflow: C}]}
---
{name: C, jobs: [{name: X, command: x, instances: [a, b, c]}]}
"""


@pytest.mark.parametrize(
    ("failing", "mode", "rerun"),
    [({"P/K/X_b"}, None, "b"), ({"P/K/X_b"}, "all", "abc"), (set(), None, "abc"), (set(), "failed", "")],
)
def test_what_a_container_s_restart_runs_again(night, failing, mode, rerun):
    night.start(FANNED)
    night.run_all(failing)
    night.act("restart", "P/K", mode=mode)

    assert night.active() == [f"P/K/X_{copy}" for copy in rerun]


def test_rebuild_takes_what_is_deployed_now(night):
    night.start(FANNED)
    night.run_all()
    night.apply("{name: C, jobs: [{name: New, command: x}]}")
    night.act("restart", "P/K", mode="rebuild")

    assert (night.active(), Run.objects.count()) == (["P/K/New"], 2)


def test_a_rebuild_that_cannot_succeed_leaves_the_old_run(night):
    night.start(FANNED)
    night.run_all()
    night.run("P/K").workflow.deployments.all().delete()

    with pytest.raises(Refusal, match="No deployment found"):
        night.act("restart", "P/K", mode="rebuild")
    assert night.run("P/K").status == "COMPLETED"


@pytest.mark.parametrize(
    "restart", [lambda night: night.act("restart", "P/K"), lambda night: night.act_on_run("restart", "P")]
)
def test_a_failed_container_that_is_pointed_elsewhere_runs_the_new_workflow(night, broken, restart):
    edit_job(night.job("P/K"), Edit(workflow={"name": "Last"}), actor="builder")
    restart(night)

    assert (night.active(), night.run("P/K").name) == (["P/K/End"], "P_K[Last]")


def test_an_edit_changes_the_run_and_not_the_workflow(night, tree):
    edit_job(night.job("P/K/A"), Edit(command="mended"), actor="builder")
    edit_job(night.job("P/K"), Edit(name="First"), actor="builder")
    edit_job(night.job("P/Z"), Edit(workflow={"name": "G"}), actor="builder")
    assert night.run("P/First/L").name == "P_First[C]_L[G]"
    assert night.run("P/Z").workflow_name == "G"

    night.settle()
    attempt = night.attempt("P/First/A")
    assert (attempt.order["parameters"]["command"], attempt.edited) == ("mended", True)
    assert night.run("P/First").workflow.versions.count() == 1


@pytest.mark.parametrize(
    ("path", "edit", "complaint"),
    [
        ("P/K/A", Edit(command="x"), "only while it is not active"),
        ("P/K/After", Edit(name="a"), "already"),
        ("P/K/After", Edit(command=" "), "blank"),
        ("P/Z", Edit(command="x"), "runs no command"),
    ],
)
def test_edits_that_are_refused(night, tree, path, edit, complaint):
    night.settle()

    with pytest.raises(Refusal, match=complaint):
        edit_job(night.job(path), edit, actor="builder")


PAYMENT = """
    {name: P, allowMultiInstance: true, jobs: [{name: K, workflow: C, retry: {times: 1}}]}
    ---
    {name: C, jobs: [{name: Pay, command: x, rerun: confirm}]}
"""


@pytest.mark.parametrize(
    "again",
    [
        lambda night, **consent: night.act("restart", "P/K/Pay", **consent),
        lambda night, **consent: night.act("restart", "P/K", **consent),
        lambda night, **consent: night.act("restart", "P/K", mode="rebuild", **consent),
        lambda night, **consent: night.act_on_run("restart", "P", **consent),
        lambda night, **consent: night.build("P", overwrite=True, **consent),
    ],
)
def test_a_confirm_job_runs_again_only_with_force_and_a_reason(night, again):
    night.start(PAYMENT)
    night.run_all(failing={"P/K/Pay"})
    for consent in ({}, {"force": True}, {"reason": "the bank lost it"}):
        with pytest.raises(Refusal, match="rerun: confirm"):
            again(night, **consent)
    assert (night.launches["P/K/Pay"], night.run("P").status) == (1, "FAILED")

    again(night, force=True, reason="the bank lost it")
    night.run_all()
    assert night.launches["P/K/Pay"] == 2


@pytest.mark.parametrize("delete_first", [True, False])
def test_a_confirm_job_that_comes_round_by_another_path_holds(night, delete_first):
    first = night.start(PAYMENT)
    night.run_all()
    if delete_first:
        delete_run(first, actor="ops")
    path = f"{night.build('P').name}/K/Pay"
    night.settle()
    assert night.status(path) == "ON_HOLD"

    with pytest.raises(Refusal, match="rerun: confirm"):
        night.act("release", path)
    night.act("release", path, force=True, reason="meant")
    assert night.active() == [path]
