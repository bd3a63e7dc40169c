import json

import pytest

from engine.passes.places import busy_runs
from engine.presenters.documents import present_run
from scheduling.messages import message_values
from scheduling.models import Run
from workflows.models import History
from workflows.rules.errors import Refusal


def start(night, messages, each="", job="", more="", environment=""):
    return night.start(
        f"""
        {{kind: Environment, name: default, {environment}}}
        ---
        name: P
        jobs:
          - {{name: F, forEach: {{workflow: C, {each}}}, {job}}}
          {more}
        ---
        {{name: C, properties: {{ID: none, PATH: /bin}}, jobs: [{{name: X, command: x}}]}}
        """,
        input=[json.dumps(message) for message in messages],
    )


def child(number):
    return f"P/F#{number}/X"


def results(night):
    return [message["results"] for message in message_values(night.job("P/F").output)]


def test_children_are_built_in_turn_and_results_keep_the_order_of_the_messages(night):
    start(night, "abc", "concurrency: 2")
    assert (night.active(), Run.objects.count()) == ([child(1), child(2)], 3)

    for number in (2, 3, 1):
        night.finish(child(number), emits=night.received(child(number)))
    assert message_values(night.run("P").output) == [
        {"executionId": night.run(f"P/F#{number}").pk, "results": [text]}
        for number, text in enumerate("abc", 1)
    ]


def test_with_no_messages_it_succeeds(night):
    start(night, [])

    assert night.run("P").status == "COMPLETED"


def test_a_child_knows_its_place_and_its_message_fills_only_declared_properties(night):
    run = start(night, [{"ID": "$(touch x)", "OTHER": 1, "PATH": "/tmp"}])

    variables, labels = night.variables(child(1)), {"depth": 1, "parentExecutionId": run.pk}
    assert (variables["ID"], variables["PATH"], "OTHER" in variables) == ("$(touch x)", "/bin", False)
    assert (variables["NESTFLOW_DEPTH"], variables["NESTFLOW_PARENT_RUN_ID"]) == ("1", str(run.pk))
    shown = present_run(night.run("P/F#1"))
    assert (shown["name"], shown["labels"]) == ("P_F#1[C]", labels)
    assert History.objects.filter(run_id=shown["id"]).earliest("pk").after.items() >= labels.items()


def test_a_value_that_no_command_could_receive_fails_only_its_own_message(night):
    start(night, [{"ID": "a\0b"}, {"ID": 7}])
    assert night.variables(child(1))["ID"] == "7"

    night.run_all()
    assert night.job("P/F").description.startswith("1 of 2 messages failed. The message's 'ID'")


def test_match_routes_messages(night):
    start(
        night,
        [{"kind": "refund", "n": 1}, {"kind": "sale", "n": 1}, 7, {"kind": "refund", "n": 2}],
        "match: {kind: refund, n: 2}",
    )

    assert night.received(child(1)) == [{"kind": "refund", "n": 2}]
    night.run_all()
    assert len(results(night)) == 1


def test_twenty_children_run_on_their_parent_s_one_place_and_one_slot(night):
    run = start(night, range(20), "concurrency: 4", environment="maxRunningRuns: 1, maxRunningJobs: 1")
    night.build("C")
    for _ in range(20):
        assert (busy_runs(run.environment_id), night.run("C").status) == ({run.pk}, "WAIT_TO_START")
        (path,) = night.active()
        night.finish(path)

    assert night.run("P").status == "COMPLETED"


def test_a_failed_child_stops_no_sibling_and_a_restart_reruns_only_that_one(night):
    start(night, "abc")
    night.finish(child(1), emits="a"), night.finish(child(2), 1), night.finish(child(3), emits="c")
    assert (
        night.job("P/F").description == "1 of 3 messages failed. Failed at P\\F#2\\X: Exited with status 1."
    )

    night.act("restart", "P/F")
    night.finish(child(2), emits="b")
    assert (results(night), night.launches) == (
        [["a"], ["b"], ["c"]],
        {child(1): 1, child(2): 2, child(3): 1},
    )


def test_mending_a_child_heals_the_job(night):
    start(night, "ab")
    night.run_all(failing={child(1)})
    night.act("mark-ok", child(1))

    assert (night.run("P").status, len(results(night))) == ("COMPLETED", 2)


@pytest.mark.parametrize("paths", [["P/F"], [child(number) for number in range(1, 11)]])
def test_restarted_children_keep_to_the_concurrency(night, paths):
    start(night, range(10), "concurrency: 2")
    night.run_all(failing={child(number) for number in range(1, 11)})
    for path in paths:
        night.act("restart", path)

    for left in range(10, 0, -1):
        assert len(night.active()) == min(left, 2)
        night.finish(night.active()[0])
    assert night.run("P").status == "COMPLETED"


def test_a_retry_resumes_the_messages_without_a_completed_child(night):
    start(night, "ab", job="retry: {times: 1}")
    night.finish(child(1), 1)
    night.run_all()

    assert (night.run("P").status, night.launches) == ("COMPLETED", {child(1): 2, child(2): 1})


@pytest.mark.parametrize(("mode", "expected"), [("failed", ["b"]), ("all", ["a", "new"])])
def test_the_input_is_fixed_at_the_first_start_unless_all_is_restarted(night, mode, expected):
    start(night, [], job="dependsOn: List", more="- {name: List, command: l}")
    night.finish("P/List", emits="ab")
    night.run_all(failing={child(2)})
    night.act("restart", "P/List")
    night.finish("P/List", emits=["a", "new"])
    night.act("restart", "P/F", mode=mode)

    seen = []
    while night.active():
        seen += night.received(night.active()[0])
        night.finish(night.active()[0])
    assert (seen, night.run("P").status) == (expected, "COMPLETED")


def test_the_children_of_an_earlier_cycle_stay_readable_and_cannot_be_acted_on(night):
    night.start("""
        {name: Top, jobs: [{name: K, workflow: P, repeat: {every: 1m, times: 2, onFailure: continue}}]}
        ---
        {name: P, jobs: [{name: List, command: l}, {name: F, forEach: {workflow: C}, dependsOn: List}]}
        ---
        {name: C, jobs: [{name: X, command: x}]}
    """)
    night.finish("Top/K/List", emits=["bad"]), night.finish("Top/K/F#1/X", 1), night.wait("1m")
    night.finish("Top/K/List", emits=["good"])

    assert (night.active(), night.status("Top/K/F#1/X")) == (["Top/K/F#2/X"], "FAILED")
    with pytest.raises(Refusal, match="moved on"):
        night.act("restart", "Top/K/F#1/X")


def test_errors_are_routed_one_per_failed_child_and_allow_failure_emits_the_rest(night):
    more = "- {name: Errors, command: e, dependsOn: {job: F, when: failure}}"
    start(night, "abc", "childTimeout: 5m", "allowFailure: true", more)
    night.finish(child(1), 1)
    night.wait("5m"), night.obey_stops()
    night.finish(child(3), emits="c")

    assert results(night) == [["c"]]
    assert night.received("P/Errors") == [
        {
            "error": "Failed at P\\F#1\\X: Exited with status 1.",
            "executionId": night.run("P/F#1").pk,
            "message": "a",
        },
        {
            "error": "P\\F#2 was cancelled. Timed out after 5m.",
            "executionId": night.run("P/F#2").pk,
            "message": "b",
        },
    ]


@pytest.mark.parametrize(
    ("stop", "status"), [("cancel", "CANCELLED"), ("kill", "FAILED"), ("timeout", "FAILED")]
)
def test_stopping_it_cancels_the_live_children_and_starts_no_more(night, stop, status):
    start(night, range(100), "concurrency: 5", "timeout: 1h")
    night.wait("1h") if stop == "timeout" else night.act(stop, "P/F")
    night.obey_stops()

    assert night.status("P/F") == status
    assert [run.status for run in Run.objects.filter(depth=1)] == ["CANCELLED"] * 5


def test_a_hold_pauses_building_and_the_children_s_clocks(night):
    start(night, "abc", "concurrency: 2, childTimeout: 5m")
    night.act_on_run("hold", "P")
    night.finish(child(1))
    night.wait("1h")
    assert Run.objects.count() == 3

    night.act_on_run("release", "P")
    assert (night.status(child(2)), night.status(child(3))) == ("RUNNING", "RUNNING")


@pytest.mark.parametrize(
    "steps",
    [
        "hold P/F#1, release P/F#1",
        "hold P/F#1, hold P, release P, release P/F#1",
        "hold P, hold P/F#1, release P, release P/F#1",
        "hold P/F#1, hold P, release P/F#1, release P",
    ],
)
def test_holding_one_child_pauses_its_clock_for_just_as_long(night, steps):
    start(night, "a", "childTimeout: 5m")
    night.wait("2m")
    for number, step in enumerate(steps.split(", ")):
        if number:
            night.wait("1h")
        night.act_on_run(*step.split())

    night.wait("2m")
    assert night.status(child(1)) == "RUNNING"
    night.wait("2m")
    assert night.status(child(1)) == "FAILED_PENDING_TERM"


def test_it_may_recurse_to_five_levels(night):
    night.start(
        "{name: R, jobs: [{name: K, workflow: S}]}\n---\n{name: S, jobs: [{name: F, forEach: {workflow: S}}]}",
        input=["1"],
    )

    assert Run.objects.filter(index=1).count() == 5
    assert night.run("R").description.endswith("Maximum sub-workflow depth 5 exceeded by 'S'")


def test_a_workflow_that_cannot_be_built_fails_every_message_at_once(night):
    night.start("{name: P, jobs: [{name: F, forEach: {workflow: Gone}}]}", input=["1", "2"])

    assert (
        night.job("P/F").description
        == "2 of 2 messages failed. No deployment found for workflow 'Gone' on 2026-09-11"
    )
