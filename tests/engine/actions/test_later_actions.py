"""What an earlier hold, retry or lost agent must not leave behind for a later action."""

import pytest

from scheduling.messages import message_values
from workflows.rules.errors import Refusal

DEEP = """
    {name: P, jobs: [{name: K, workflow: C}, {name: Other, command: x}]}
    ---
    {name: C, jobs: [{name: L, workflow: G}]}
    ---
    {name: G, jobs: [{name: B, command: b}]}
"""


def test_a_job_that_failed_under_a_hold_restarts_once_that_is_lifted(night):
    night.start(DEEP)
    night.act_on_run("hold", "P")
    night.finish("P/K/L/B", 1)
    night.act_on_run("release", "P")
    night.act("restart", "P/K/L/B")
    night.run_all()
    assert night.run("P").status == "COMPLETED"


def test_runs_that_reopen_beneath_a_hold_are_held_at_every_level(night):
    night.start(DEEP)
    night.finish("P/K/L/B", 1)
    night.act_on_run("hold", "P")
    night.act("restart", "P/K/L/B")
    assert [night.run(path).status for path in ("P/K", "P/K/L")] == ["PARENT_HOLD"] * 2


@pytest.mark.parametrize(
    ("policy", "exit_code"), [("retry: {times: 1, delay: 1h}", 1), ("repeat: {every: 1h, times: 2}", 0)]
)
def test_a_cancelled_retry_or_cycle_does_not_confirm_a_restart(night, policy, exit_code):
    night.start(f"{{name: P, jobs: [{{name: Pay, command: x, rerun: confirm, {policy}}}]}}")
    night.finish("P/Pay", exit_code)
    night.act_on_run("cancel", "P")
    with pytest.raises(Refusal, match="second time"):
        night.act("restart", "P/Pay")


@pytest.fixture
def lost(night):
    """The outcome of Load, which holds the only unit, is unknown."""
    night.start("""
        {kind: Environment, name: default, resources: {db: 1}}
        ---
        {name: P, jobs: [{name: K, workflow: C}]}
        ---
        {name: C, jobs: [{name: L, workflow: G}, {name: After, command: x, dependsOn: L}]}
        ---
        {name: G, jobs: [{name: Load, command: x, resources: {db: 1}}]}
    """)
    night.silent.add("local")
    night.wait("6m")
    night.silent.clear()


@pytest.mark.parametrize("action", ["cancel", "mark-ok", "skip", "mark-failed"])
def test_a_late_result_does_not_undo_a_decision_about_its_container(night, lost, action):
    night.act(action, "P/K")
    decided = night.status("P/K")
    night.finish("P/K/L/Load")
    assert (night.status("P/K"), night.active()) == (decided, [])


def test_deciding_about_a_container_frees_what_a_lost_job_beneath_it_held(night, lost):
    assert night.job("P/K/L/Load").holding
    night.act("mark-ok", "P/K")
    assert not night.job("P/K/L/Load").holding
    assert night.attempt("P/K/L/Load").stop


def test_a_completed_run_s_results_follow_a_later_skip(night):
    night.start("{name: P, jobs: [{name: A, command: x, allowFailure: true}]}", input=["7"])
    night.finish("P/A", 1)
    night.act("skip", "P/A")
    assert message_values(night.run("P").output) == [7]


def test_another_workflow_learns_that_a_failure_deep_down_is_certain(night, lost):
    night.start("{name: Q, jobs: [{name: Tidy, command: x, dependsOn: {workflow: P, when: failure}}]}")
    assert night.active() == []
    night.act("mark-failed", "P/K/L/Load")
    assert night.active() == ["Q/Tidy"]


def test_a_lost_job_in_a_child_that_is_replaced_keeps_nothing_from_its_replacement(night):
    night.start(
        """
        {kind: Environment, name: default, resources: {db: 1}}
        ---
        {name: P, jobs: [{name: F, forEach: {workflow: C}}]}
        ---
        {name: C, jobs: [{name: Load, command: x, resources: {db: 1}}]}
        """,
        input=["1"],
    )
    night.silent.add("local")
    night.wait("6m")
    night.silent.clear()
    night.act("restart", "P/F", mode="rebuild")
    assert night.active() == ["P/F#2/Load"]
    assert night.attempt("P/F#1/Load").stop
