import pytest

from workflows.rules.errors import NotFound, Refusal

CHAIN = """
    name: Top
    properties: {NOTE: none}
    jobs:
      - {name: First, command: x}
      - {name: Extra, command: x, dependsOn: First, frequencies: [{onRequest: true}]}
      - {name: Last, command: x, dependsOn: [{job: Extra, required: %s}]}
      - {name: Off, command: x, disabled: true}
"""


@pytest.mark.parametrize("required", ["true", "false"])
def test_an_added_job_takes_its_place_in_the_order(night, send, required):
    night.start(CHAIN % required)
    send("$JOB:ADD,,Top,Extra,,NOTE=urgent")
    assert night.active() == ["Top/First"]
    night.finish("Top/First", emits=[1])
    assert (night.active(), night.variables("Top/Extra")["NOTE"]) == (["Top/Extra"], "urgent")
    night.finish("Top/Extra", emits=[2])
    assert night.received("Top/Last") == [2]
    night.finish("Top/Last")
    assert night.run("Top").status == "COMPLETED"


def test_a_second_copy_reopens_a_finished_run_as_it_was_built(night, send):
    night.start("{name: Top, jobs: [{name: A, command: old}]}")
    night.run_all()
    night.apply("{name: Top, jobs: [{name: A, command: new}, {name: B, command: x}]}")
    send("$JOB:ADD,,Top,A")
    send("$JOB:ADDHLD,,Top,A")
    assert night.run("Top").status == "IN_PROCESS"
    assert (night.active(), night.status("Top/A$0003")) == (["Top/A$0002"], "ON_HOLD")
    assert night.job("Top/A$0002").task["parameters"]["command"] == "old"
    with pytest.raises(NotFound, match="Version 1"):
        send("$JOB:ADD,,Top,B")


def test_an_added_container_fans_out_and_is_expanded(night, send):
    night.start("""
        name: Top
        jobs:
          - {name: A, noop: true}
          - {name: Box, workflow: Leaf, frequencies: [{onRequest: true}], instances: [{name: E, properties: {R: e}}, W]}
        ---
        {name: Leaf, jobs: [{name: B, command: x}]}
    """)
    send("$JOB:ADDHLD,,Top,Box")
    assert night.run("Top/Box_W").status == "WAIT_CONTAINER_JOB"
    send("$JOB:RELEASE,,Top,Box")
    assert night.variables("Top/Box_E/B")["R"] == "e"
    night.run_all()
    assert night.run("Top").status == "COMPLETED"


@pytest.mark.parametrize(
    ("fields", "why"), [("Extra,,OTHER=1", "does not declare"), ("Off", "disabled"), ("Extra", "limit")]
)
def test_a_refused_addition_leaves_the_run_finished(night, send, monkeypatch, fields, why):
    night.start(CHAIN % "false")
    night.run_all()
    monkeypatch.setattr("scheduling.rules.job_graph.MAX_JOBS", 2)
    with pytest.raises(Refusal, match=why):
        send(f"$JOB:ADD,,Top,{fields}")
    assert (night.run("Top").status, len(night.statuses("Top"))) == ("COMPLETED", 2)
