import pytest

from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from scheduling.models import Run
from workflows.rules.errors import Refusal

ONCE_EACH = {"P/K/A": 1, "P/K/L/B": 1, "P/K/After": 1, "P/Z/End": 1}


def test_a_restart_deep_down_reopens_everything_above_before_it_returns(night, broken):
    act_on_job(night.job("P/K/L/B"), Instruction("restart"), actor="ops")

    assert [night.run(path).status for path in ("P", "P/K", "P/K/L")] == ["IN_PROCESS"] * 3
    assert night.statuses("P") == {"K": "RUNNING", "Z": "WAIT_JOB_DEPENDENCY"}
    assert night.run("P/Z").status == "WAIT_CONTAINER_JOB"
    assert night.job("P/K").holding


def test_a_job_that_fails_again_fails_every_ancestor_again(night, broken):
    night.act("restart", "P/K/L/B")
    night.finish("P/K/L/B", 1)

    assert night.transitions(broken) == ["IN_PROCESS", "FAILED", "IN_PROCESS", "FAILED"]
    assert night.status("P/Z") == "NOT_RUN"


@pytest.mark.parametrize(("action", "launches"), [("restart", 2), ("mark-ok", 1), ("skip", 1)])
def test_mending_the_job_at_fault_lets_the_night_finish_with_nothing_done_twice(
    night, broken, action, launches
):
    night.act(action, "P/K/L/B")
    night.run_all()

    assert {run.status for run in Run.objects.all()} == {"COMPLETED"}
    assert night.launches == ONCE_EACH | {"P/K/L/B": launches}


@pytest.mark.parametrize("path", ["P", "P/K"])
def test_restarting_a_run_resumes_it(night, broken, path):
    night.act_on_run("restart", path)
    night.run_all()

    assert night.run("P").status == "COMPLETED"
    assert night.launches == ONCE_EACH | {"P/K/L/B": 2}


def test_a_reopened_container_takes_its_resources_before_anything_beneath_it_runs(night, broken):
    night.start("{name: Rival, jobs: [{name: R, command: x, resources: {db: 1}}]}")
    night.act("restart", "P/K/L/B")
    assert (night.status("P/K"), night.active()) == ("WAIT_RESOURCE", ["Rival/R"])

    night.finish("Rival/R")
    assert night.active() == ["P/K/L/B"]


def test_a_container_that_awaits_its_retry_resumes_at_once(night):
    night.start("""
        {name: P, jobs: [{name: K, workflow: C, retry: {times: 1, delay: 5h}}]}
        ---
        {name: C, jobs: [{name: X, command: x}]}
    """)
    night.finish("P/K/X", 1)
    night.act("mark-ok", "P/K/X")

    assert night.run("P").status == "COMPLETED"


def test_mending_one_of_two_faults_only_moves_the_blame(night):
    night.start(
        "{name: P, jobs: [{name: K, workflow: C}]}\n---\n{name: C, jobs: [{name: X, command: x, instances: [a, b]}]}"
    )
    night.run_all(failing={"P/K/X_a", "P/K/X_b"})
    night.act("mark-ok", "P/K/X_a")

    assert night.transitions(night.run("P")) == ["IN_PROCESS", "FAILED"]
    assert "X_b" in night.run("P").description


def test_reopening_clears_a_cancellation(night, tree):
    night.settle()
    night.act_on_run("cancel", "P")
    night.obey_stops()
    night.act("restart", "P/K/A")

    assert (night.run("P").status, night.run("P").cancelled, night.active()) == (
        "IN_PROCESS",
        False,
        ["P/K/A"],
    )


HANDLED = """
    name: P
    jobs:
      - {name: A, command: a, latestStart: "20:05"}
      - {name: Handler, command: h, dependsOn: {job: A, when: failure}}
      - {name: Next, command: n, dependsOn: A}
"""


def test_a_restart_rearms_the_failure_handler_but_not_while_it_is_active(night):
    night.start(HANDLED)
    night.finish("P/A", 1)
    with pytest.raises(Refusal, match="Handler follows"):
        night.act("restart", "P/A")

    night.finish("P/Handler")
    night.wait("1h")
    night.act("restart", "P/A")
    night.finish("P/A", 1)
    assert night.launches == {"P/A": 2, "P/Handler": 2}


def test_mark_failed_reaches_unstarted_successors_and_the_run(night):
    night.start(HANDLED)
    night.act("hold", "P/Next")
    night.finish("P/A")
    night.act("mark-failed", "P/A", reason="wrong file")

    assert night.statuses("P") == {"A": "MARKED_FAILED", "Handler": "RUNNING", "Next": "NOT_RUN"}
    night.act("mark-ok", "P/A")
    assert night.status("P/Next") == "ON_HOLD"


@pytest.mark.parametrize(
    ("prepare", "path", "complaint"),
    [
        (
            lambda night: night.act("mark-failed", "P/K"),
            "P/K/L/B",
            r"beneath P\\K, which an operator resolved",
        ),
        (lambda night: night.act("skip", "P/K/L/B"), "P/K/L/B", r"beneath P\\K\\L, which ended well"),
        (lambda night: None, "P/Z/End", r"beneath P\\Z, which ended without running it"),
        (
            lambda night: (night.act("restart", "P/K"), night.act("kill", "P/K")),
            "P/K/A",
            "which is being stopped",
        ),
    ],
)
def test_an_action_beneath_a_decided_container_names_the_one_to_act_on(
    night, broken, prepare, path, complaint
):
    prepare(night)

    with pytest.raises(Refusal, match=complaint):
        night.act("restart", path)
