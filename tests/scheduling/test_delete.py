import pytest

from engine.models import Attempt
from scheduling.delete import delete_run
from scheduling.models import Job, Message, Run
from workflows.models import History
from workflows.rules.errors import Refusal

TREE = """
    {kind: Environment, name: default, resources: {db: 1}}
    ---
    name: P
    jobs:
      - {name: K, workflow: C, resources: {db: 1}}
      - {name: Later, workflow: C, dependsOn: K}
    ---
    {name: C, jobs: [{name: L, workflow: G}]}
    ---
    {name: G, jobs: [{name: X, command: x, resources: {db: 1}}, {name: Y, command: y, dependsOn: X}]}
"""


def test_deleting_a_run_takes_its_whole_tree_and_leaves_the_history(night):
    run = night.start(TREE, input=["1"])
    night.run_all()
    delete_run(run, actor="o")

    assert not any(model.objects.exists() for model in (Run, Job, Attempt, Message))
    assert History.objects.filter(run_id=run.pk).latest("pk").action == "delete"


def test_what_is_running_is_detached_and_still_lists_shows_and_finishes(night, cli):
    report = delete_run(night.start(TREE), actor="o")

    (survivor,) = report.left_running
    assert [run["name"] for run in cli("runs", "list", "--json").json] == [survivor.name] == ["P_K[C]"]
    assert Run.objects.count() == 2
    night.run_all()
    shown = cli("runs", "show", survivor.id, "--json").json
    assert shown["status"] == shown["jobs"][0]["nested_runs"][0]["status"] == "COMPLETED"


def test_an_overwrite_beside_a_survivor_is_held_and_the_survivor_keeps_its_units(night):
    night.start(TREE)
    replacement = night.build("P", overwrite=True)
    night.start("{name: Rival, jobs: [{name: R, command: r, resources: {db: 1}}]}")

    assert (replacement.status, replacement.name) == ("ON_HOLD", "P")
    assert night.status("Rival/R") == "WAIT_RESOURCE"


def test_a_run_with_an_active_command_of_its_own_stays(night):
    run = night.start("{name: P, jobs: [{name: A, command: a}]}")

    for remove in (lambda: delete_run(run, actor="o"), lambda: night.build("P", overwrite=True)):
        with pytest.raises(Refusal, match="while its job 'A' is active"):
            remove()
    assert Run.objects.get() == run


def test_a_nested_run_is_not_deleted_by_itself(night):
    night.start(TREE)

    with pytest.raises(Refusal, match="nested run"):
        delete_run(night.run("P/Later"), actor="o")
