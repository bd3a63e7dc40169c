import json

import pytest

from scheduling.models import Event, Run
from workflows.models import History
from workflows.rules.errors import Invalid, NotFound, Refusal

TREE = """
    {name: Top, jobs: [{name: Box, workflow: Leaf}]}
    ---
    {name: Leaf, jobs: [{name: A, command: x}, {name: B, command: x, dependsOn: A}]}
"""
SETTINGS = """
    {kind: Environment, name: default, resources: {db: 1}, properties: {DIR: old, PATH: /bin}}
    ---
    {name: Top, jobs: [{name: A, command: x, resources: {db: 1}, instances: [E, W]}]}
"""


@pytest.mark.parametrize(
    "text",
    [
        "$SCHEDULE:HOLD,,Leaf",
        "$JOB:HOLD,,Leaf,B",
        "$JOB:ADD,,Leaf,B",
        "$JOB:ADD,,Top\\Box,B",
        "$SCHEDULE:HOLD,,Top_Box[Leaf]",
    ],
)
def test_a_nested_run_is_not_found(night, send, text):
    night.start(TREE)
    with pytest.raises(NotFound, match="target was not found"):
        send(text)
    assert Event.objects.get().outcome == "refused"


@pytest.mark.parametrize("target", [",Top\\Box", "LATEST,top_box[leaf]"])
def test_a_job_event_reaches_a_nested_run_by_path_or_full_name(night, send, target):
    night.start(TREE)
    send(f"$JOB:GOOD,{target},B")
    assert night.status("Top/Box/B") == "MARKED_FINISHED_OK"


def test_a_workflows_name_finds_every_instance_and_a_composed_name_one(night, send):
    night.start("{name: Top, allowMultiInstance: true, instances: [E, W], jobs: [{name: A, command: x}]}")
    send("$SCHEDULE:HOLD,,Top_E")
    assert [night.run(name).held for name in ("Top_E", "Top_W")] == [True, False]
    send("$SCHEDULE:HOLD,,Top")
    assert night.run("Top_W").held


def test_earliest_and_latest_are_among_the_dates_built(night, send):
    night.apply(TREE)
    for day in (14, 15, 16):
        send(f"$SCHEDULE:BUILDHLD,2026-09-{day},Leaf")
    send("$SCHEDULE:DELETE,EARLIEST,Leaf")
    send("$SCHEDULE:START,LATEST,Leaf")
    assert {run.schedule_date.day: run.status for run in Run.objects.all()} == {
        15: "ON_HOLD",
        16: "IN_PROCESS",
    }


def test_cancel_lets_active_commands_finish(night, send):
    night.start(TREE)
    send("$SCHEDULE:CANCEL,CURRENT,Top")
    assert not night.attempt("Top/Box/A").stop
    night.finish("Top/Box/A")
    assert night.statuses("Top/Box") == {"A": "FINISHED_OK", "B": "CANCELLED"}


def test_an_event_stays_in_its_environment(night, send):
    night.start(TREE + "    ---\n    {kind: Environment, name: other}")
    with pytest.raises(NotFound):
        send("$SCHEDULE:HOLD,,Top", "other")


def test_a_refusal_for_one_instance_undoes_the_others(night, send):
    night.start("{name: Top, allowMultiInstance: true, instances: [E, W], jobs: [{name: A, command: x}]}")
    night.finish("Top_E/A")
    with pytest.raises(Refusal, match="is active"):
        send("$SCHEDULE:DELETE,,Top")
    assert Run.objects.count() == 2


def test_more_units_start_what_waited(night, send):
    night.start(SETTINGS)
    send("$PROPERTY:SET,DIR,new")
    send("$RESOURCE:SET,DB,2")
    assert [night.variables(f"Top/A_{each}")["DIR"] for each in "EW"] == ["old", "new"]
    assert History.objects.filter(action="set", actor="ops").latest("pk").before == {"resources": {"db": 1}}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("$RESOURCE:SET,tape,1", "no resource"),
        ("$PROPERTY:SET,NEW,1", "does not declare"),
        ("$PROPERTY:SET,PATH,/tmp", "only a definition"),
    ],
)
def test_only_harmless_declared_names_can_be_set(night, send, text, why):
    night.start(SETTINGS)
    with pytest.raises(Refusal, match=why):
        send(text)


def test_a_malformed_event_is_not_even_stored(send):
    with pytest.raises(Invalid):
        send("$JOB:ADD")
    assert not Event.objects.exists()


def test_the_command_applies_an_event_with_no_engine(night, cli):
    night.apply(TREE)
    assert "Built Top" in cli("event", "$SCHEDULE:BUILD,,Top").stdout
    assert [each["outcome"] for each in json.loads(cli("event", "--list", "--json").stdout)] == ["applied"]


@pytest.mark.parametrize(
    ("verb", "job", "status"),
    [
        ("START", "B", "RUNNING"),
        ("SKIP", "B", "JOB_TO_BE_SKIPPED"),
        ("CANCEL", "A", "CANCELLED"),
        ("KILL", "A", "FAILED"),
        ("BAD", "B", "MARKED_FAILED"),
    ],
)
def test_a_job_event_is_the_operators_action(night, send, verb, job, status):
    night.start(TREE)
    send(f"$JOB:{verb},,Top\\Box,{job}")
    night.obey_stops()
    assert night.status(f"Top/Box/{job}") == status


def test_release_starts_what_was_built_on_hold(night, send):
    night.apply(TREE)
    send("$SCHEDULE:BUILDHLD,,Top")
    assert night.active() == []
    send("$SCHEDULE:RELEASE,,Top")
    assert night.active() == ["Top/Box/A"]
