from datetime import date

import pytest

from engine.events.applying import apply_event, apply_pending
from scheduling.models import Event, Run
from workflows.models import History
from workflows.rules.errors import Invalid


def announcing(*occasions):
    return "[" + ", ".join(f'{{when: {each}, do: "$SCHEDULE:HOLD,,None"}}' for each in occasions) + "]"


EVERY = announcing("start", "success", "failure", "late")
NESTINGS = [("workflow: Leaf", "Top/Box"), ("forEach: {workflow: Leaf}", "Top/Box#1")]


def fired():
    return list(Event.objects.order_by("pk").values_list("sender", "occasion"))


@pytest.mark.parametrize(("exit_code", "ending"), [(0, "success"), (1, "failure")])
def test_a_job_and_its_run_fire_as_they_start_and_end(night, exit_code, ending):
    night.start(f"{{name: Top, events: {EVERY}, jobs: [{{name: A, command: x, events: {EVERY}}}]}}")
    night.finish("Top/A", exit_code)
    assert fired() == [("Top", "start"), ("Top\\A", "start"), ("Top\\A", ending), ("Top", ending)]


def test_a_failure_that_is_retried_fires_nothing(night):
    night.start(
        f"{{name: Top, jobs: [{{name: A, command: x, retry: {{times: 1}}, events: {announcing('failure')}}}]}}"
    )
    night.finish("Top/A", 1)
    assert fired() == []


def test_an_unknown_outcome_fires_no_failure_until_somebody_decides(night):
    events = announcing("failure")
    night.start(f"{{name: Top, events: {events}, jobs: [{{name: A, command: x, events: {events}}}]}}")
    night.silent.add("local")
    night.wait("6m")
    assert (night.status("Top/A"), fired()) == ("FAILED", [])
    night.act("mark-failed", "Top/A")
    assert ("Top\\A", "failure") in fired()


def test_every_cycle_of_a_nested_run_fires(night):
    night.start(f"""
        name: Top
        jobs: [{{name: Box, workflow: Leaf, repeat: {{every: 1m, times: 2}}, events: {announcing("success")}}}]
        ---
        {{name: Leaf, events: {announcing("success")}, jobs: [{{name: A, noop: true}}]}}
    """)
    night.wait("1m")
    assert fired() == [("Top\\Box", "success")] * 4


def test_a_run_is_late_once_however_many_of_its_jobs_are(night):
    night.start(f"""
        name: Top
        events: {announcing("late")}
        jobs: [{{name: A, command: x, lateToFinish: "20:30", instances: [E, W], events: {announcing("late")}}}]
    """)
    night.wait("1h")
    assert sorted(fired()) == [("Top", "late"), ("Top\\A_E", "late"), ("Top\\A_W", "late")]


def test_tokens_and_a_blank_date_are_the_senders(night):
    night.start(
        """
        name: Top
        properties: {NOTE: "a,b"}
        jobs:
          - name: A
            noop: true
            events:
              when: success
              do: $SCHEDULE:BUILD,,Next,,N,X=[[NOTE]] [[$SCHEDULE NAME]] [[$JOB NAME]] [[$SCHEDULE DATE]]
        ---
        {name: Next, properties: {X: ""}, jobs: [{name: B, command: x}]}
        """,
        on=date(2026, 9, 1),
    )
    assert night.variables("Next/B")["X"] == "a,b Top A 2026-09-01"
    assert night.run("Next").schedule_date == night.run("Top").schedule_date


def test_two_schedulers_apply_an_event_once(night):
    night.apply("""
        {name: Top, events: {when: start, do: "$SCHEDULE:BUILD,,Next"}, jobs: [{name: A, command: x}]}
        ---
        {name: Next, allowMultiInstance: true, jobs: [{name: B, command: x}]}
    """)
    night.build("Top")
    night.one_pass()
    seen_by_the_other = Event.objects.get(outcome="pending")
    apply_pending()
    apply_event(seen_by_the_other)
    assert Run.objects.filter(workflow_name="Next").count() == 1


def test_a_refused_event_is_in_the_history_and_blocks_no_other(night):
    night.start("""
        name: Top
        events: [{when: start, do: "$JOB:KILL,,Top,Nope"}, {when: start, do: "$SCHEDULE:HOLD,,Top"}]
        jobs: [{name: A, command: x}]
    """)
    assert night.run("Top").status == "ON_HOLD"
    assert "no job 'Nope'" in History.objects.get(action="event refused").reason


@pytest.mark.parametrize("do", ["$JOB:RESTART,,Top,A", "$JOB:ADD,,Top,A", "$SCHEDULE:BUILD,,Top,,Y"])
def test_events_that_cause_each_other_stop_and_say_so(night, monkeypatch, do):
    monkeypatch.setattr("engine.events.applying.MAX_EVENTS_FROM_ORIGIN", 5)
    night.start(f'{{name: Top, jobs: [{{name: A, noop: true, events: {{when: success, do: "{do}"}}}}]}}')
    assert Event.objects.filter(outcome="applied").count() == 5
    assert "from one origin" in Event.objects.get(outcome="refused").message


def test_a_definition_with_a_malformed_event_is_refused(night):
    with pytest.raises(Invalid, match="too few fields"):
        night.apply('{name: Top, jobs: [{name: A, noop: true, events: {when: start, do: "$JOB:ADD,Top"}}]}')


@pytest.mark.parametrize(("task", "leaf"), NESTINGS)
@pytest.mark.parametrize("agent_returns", [True, False])
def test_a_failure_that_becomes_certain_fires_once_at_every_level(night, task, leaf, agent_returns):
    events = announcing("failure")
    night.start(
        f"""
        {{name: Top, events: {events}, jobs: [{{name: Box, {task}, events: {events}}}]}}
        ---
        {{name: Leaf, events: {events}, jobs: [{{name: A, command: x, events: {events}}}]}}
    """,
        input=["1"],
    )
    night.silent.add("local")
    night.wait("6m")
    assert fired() == []

    if agent_returns:
        night.finish(f"{leaf}/A", 1)
    night.act("mark-failed", f"{leaf}/A")
    assert [sender.replace("\\", "/") for sender, _ in fired()] == [f"{leaf}/A", leaf, "Top/Box", "Top"]


def test_a_reaped_run_fires_nothing(night):
    night.start(f"""
        name: Top
        jobs: [{{name: A, command: x}}, {{name: Box, workflow: Leaf, dependsOn: A}}]
        ---
        {{name: Leaf, events: {EVERY}, jobs: [{{name: B, command: x, events: {EVERY}}}]}}
    """)
    night.finish("Top/A", 1)
    assert (night.run("Top/Box").reaped, fired()) == (True, [])


@pytest.mark.parametrize(("task", "path"), NESTINGS)
def test_a_mended_run_does_not_announce_its_start_again(night, task, path):
    night.start(
        f"""
        {{name: Top, jobs: [{{name: Box, {task}}}]}}
        ---
        {{name: Leaf, events: {EVERY}, jobs: [{{name: A, command: x}}]}}
        """,
        input=["1"],
    )
    night.finish(f"{path}/A", 1)
    night.act("mark-ok", f"{path}/A")
    assert [occasion for _, occasion in fired()] == ["start", "failure", "success"]
