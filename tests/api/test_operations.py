import csv

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from engine.api.operations import shapes
from engine.models import LogChunk
from engine.rules.actions import JOB_ACTIONS, RUN_ACTIONS
from scheduling.models import Agent, Job, QueuedBuild, Run
from workflows.models import History

TOP = """
name: Top
properties: {REGION: all, PATH: /bin}
jobs:
  - {name: First, command: ./first.sh "$REGION"}
  - {name: Inner, workflow: Leaf, dependsOn: [First]}
---
name: Leaf
subWorkflow: true
jobs: [{name: Load, command: ./load.sh}]
---
kind: Environment
name: default
properties: {TOOL: ls}
resources: {db: 1}
---
kind: Environment
name: test
"""


@pytest.fixture
def run(night):
    night.apply(TOP)
    run = night.build("Top")
    night.settle()
    return run


def get(client, path):
    answer = client.get(f"/api/v1/{path}")
    assert answer.status_code == 200, answer.content
    return answer.json()


def names(client, path):
    return [each["name"] for each in get(client, path)["results"]]


def post(client, path, **body):
    return client.post(f"/api/v1/{path}/", body, format="json")


def patch(client, job, **body):
    return client.patch(f"/api/v1/jobs/{job.pk}/", body, format="json")


def test_runs_and_jobs_are_filtered_and_nested_runs_are_listed_when_asked_for(night, run, api):
    viewer, nested = api("viewer"), night.run("Top/Inner")
    assert names(viewer, "runs/") == names(viewer, "runs/?workflow=top&status=IN_PROCESS") == ["Top"]
    assert names(viewer, "runs/?nested=true") == [nested.name, "Top"]
    assert names(viewer, f"runs/?parent_job={nested.parent_job_id}") == [nested.name]
    assert (
        names(viewer, "runs/?environment=test") == names(viewer, "runs/?schedule_date_from=2030-01-01") == []
    )
    assert names(viewer, f"jobs/?run={run.pk}&status=RUNNING") == ["First"]
    assert viewer.get(f"/api/v1/jobs/?run={10**30}").status_code == 400


def test_lists_trees_commands_and_the_schema_agree(night, run, api, cli):
    night.finish("Top/First", emits=[{"id": 1}, None])
    night.finish("Top/Inner/Load", emits=["loaded"])
    viewer = api("viewer")
    tree = get(viewer, f"runs/{run.pk}/")
    assert tree == cli("runs", "show", run.pk, "--json").json
    assert tree["jobs"][0]["messages"] == [{"id": 1}, None]
    for path, query, beneath, summary, whole in [
        ("runs", "?nested=true", "jobs", shapes.RunSummary, shapes.RunTree),
        ("jobs", "", "nested_runs", shapes.JobSummary, shapes.JobTree),
    ]:
        for row in get(viewer, f"{path}/{query}")["results"]:
            alone = get(viewer, f"{path}/{row['id']}/")
            assert (row.keys(), alone.keys()) == (summary().fields.keys(), whole().fields.keys())
            del alone[beneath]
            assert alone.items() <= row.items()


def test_lists_make_no_more_queries_as_they_grow(night, api):
    night.apply(TOP)
    operator = api("operator")

    def queries_after_another_run(day):
        post(operator, "builds", workflow="Top", schedule_date=f"2026-09-0{day}")
        night.settle()
        post(operator, "events", text="$JOB:HOLD,LATEST,Top,Nobody")
        night.finish("Top/First", emits=[day])
        night.finish("Top/Inner/Load", emits=[day])
        night.add_agent(f"agent{day}")
        with CaptureQueriesContext(connection) as queries:
            for path in ("runs/?nested=true", "jobs/", "builds/", "events/", "agents/", "history/"):
                assert len(get(operator, path)["results"]) >= day
        return len(queries)

    assert len({queries_after_another_run(day) for day in (1, 2, 3)}) == 1


def test_every_action_needs_an_operator_of_the_runs_own_environment(night, run, api):
    job, elsewhere = night.job("Top/Inner"), api("builder", ["test"])
    paths = [f"runs/{run.pk}/{name}" for name in RUN_ACTIONS] + [
        f"jobs/{job.pk}/{name}" for name in JOB_ACTIONS
    ]
    assert {post(elsewhere, path).status_code for path in paths} == {403}
    assert elsewhere.delete(f"/api/v1/runs/{run.pk}/").status_code == 403
    assert patch(elsewhere, job, name="Mine").status_code == 403
    assert post(elsewhere, "builds", workflow="Top").status_code == 403
    assert post(elsewhere, "events", text="$SCHEDULE:HOLD,,Top").status_code == 403


def test_an_action_is_applied_recorded_and_refused_when_the_status_forbids_it(night, run, api):
    operator, job = api("operator"), night.job("Top/Inner")
    assert post(operator, f"runs/{run.pk}/hold", reason="audit").json()["status"] == "ON_HOLD"
    assert post(operator, f"runs/{run.pk}/hold").status_code == 409
    assert post(operator, f"runs/{run.pk}/release", drain=True).status_code == 400
    assert post(operator, f"runs/{run.pk}/expand").json()["nested_runs"] == 0
    assert post(operator, f"jobs/{job.pk}/mark-ok").json()["status"] == "MARKED_FINISHED_OK"
    assert post(operator, "jobs/0/hold").status_code == 404
    [entry] = get(operator, f"history/?run={run.pk}&action=hold")["results"]
    assert (entry["actor"], entry["reason"]) == ("operator1", "audit")


@pytest.mark.parametrize("how", ["DELETE {}/", "POST {}/delete/"])
def test_a_run_is_deleted_with_its_tree(night, run, api, how):
    night.run_all()
    answer = api("operator").generic(*how.format(f"/api/v1/runs/{run.pk}").split())
    assert answer.json()["deleted"] == [{"id": run.pk, "name": "Top"}]
    assert answer.json().keys() == shapes.Report().fields.keys()
    assert not Run.objects.exists()


def test_only_a_builder_chooses_a_command_by_editing(night, run, api):
    job = night.job("Top/Inner/Load")
    assert patch(api("operator"), job, command="mine").status_code == 403
    assert post(api("operator"), f"jobs/{job.pk}/start", command="mine").status_code == 400
    assert not Job.objects.filter(edited=True).exists()
    assert patch(api("builder"), job, command="./fixed.sh").status_code == 200
    night.run_all()
    [attempt] = get(api("viewer"), f"jobs/{job.pk}/attempts/")
    assert (attempt["command"], attempt["edited"], attempt["agent"]) == ("./fixed.sh", True, "local")


@pytest.mark.parametrize("name", ["PATH", "BASH_ENV", "TOOL"])
def test_an_operator_cannot_set_a_property_that_chooses_the_program(run, api, name):
    operator = api("operator")
    answers = [
        post(operator, "builds", workflow="Top", properties={name: "mine"}),
        post(operator, "events", text=f"$SCHEDULE:BUILD,2026-09-01,Top,,,{name}=mine"),
        post(operator, "events", text=f"$JOB:ADD,,Top,First,,{name}=mine"),
    ]
    assert [(each.status_code, name in each.json()["error"]["message"]) for each in answers] == [
        (400, True)
    ] * 3
    assert not QueuedBuild.objects.exists()


def test_an_operators_value_never_becomes_part_of_the_command(night, api):
    night.apply(TOP)
    post(api("operator"), "builds", workflow="Top", properties={"REGION": '"; $(mine) #'})
    night.settle()
    assert night.attempt("Top/First").order["parameters"]["command"] == './first.sh "$REGION"'
    assert night.variables("Top/First")["REGION"] == '"; $(mine) #'


@pytest.mark.parametrize(
    "text", ["$PROPERTY:SET,TOOL,mine", ' "$property:set",TOOL,mine', "$RESOURCE:SET,db,9"]
)
def test_an_event_has_the_rights_of_its_sender(run, api, text):
    assert post(api("operator"), "events", text=text).status_code == 403
    assert post(api("builder", ["test"]), "events", text=text).status_code == 403
    sent = post(api("builder"), "events", text=text)
    assert (sent.status_code, sent.json()["outcome"]) == (201, "applied")
    assert get(api("viewer"), f"events/{sent.json()['id']}/") == sent.json()


def test_a_log_is_followed_from_where_it_was_left(night, run, api):
    viewer, attempt = api("viewer"), night.attempt("Top/First")
    logs = f"jobs/{attempt.job_id}/logs/"
    LogChunk.objects.create(attempt=attempt, start=0, end=4, data=b"one\n")
    first = get(viewer, logs)
    LogChunk.objects.create(attempt=attempt, start=4, end=8, data=b"two\n")
    night.finish("Top/First")
    rest = get(viewer, f"{logs}?attempt=1&after={first['end']}")
    assert [(part["log"], part["finished"]) for part in (first, rest)] == [("one\n", False), ("two\n", True)]
    assert viewer.get(f"/api/v1/{logs}?attempt=2").status_code == 404
    assert viewer.get(f"/api/v1/jobs/{night.job('Top/Inner').pk}/logs/").status_code == 409


def test_only_a_dead_and_idle_agent_is_forgotten_and_its_attempts_stay(night, run, api):
    administrator, path = api("administrator"), f"/api/v1/agents/{Agent.objects.get().pk}/"
    assert administrator.delete(path).json()["error"]["code"] == "agent_alive"
    night.silent.add("local")
    night.wait("1m")
    assert administrator.delete(path).json()["error"]["code"] == "agent_busy"
    night.wait("10m")
    assert api("builder").delete(path).status_code == 403
    assert administrator.delete(path).status_code == 204
    assert names(administrator, "agents/") == []
    assert not Agent.objects.get().serves_pool("default")
    assert get(administrator, f"jobs/{night.job('Top/First').pk}/attempts/")[0]["agent"] == "local"
    night.add_agent("local")
    assert names(administrator, "agents/") == ["local"]


def test_the_history_is_filtered_by_day_and_exported_as_text(night, api):
    viewer = api("viewer")
    History.objects.create(actor="ops", action="hold", reason="=1+1")
    night.wait("24h")
    History.objects.create(actor="ops", action="release")
    assert [each["action"] for each in get(viewer, "history/?actor=ops&from=2026-09-12")["results"]] == [
        "release"
    ]
    export = viewer.get("/api/v1/history/csv/?actor=ops&until=2026-09-11", HTTP_ACCEPT="text/csv")
    assert [row["reason"] for row in csv.DictReader(export.getvalue().decode().splitlines())] == ["'=1+1"]
    assert viewer.get("/api/v1/history/csv/?from=2026-09-12&until=2026-09-11").status_code == 400


def test_a_tree_reads_all_its_messages_in_one_query(night, run, api):
    night.finish("Top/First", emits=[1])
    night.finish("Top/Inner/Load", emits=[2])
    viewer = api("viewer")
    with CaptureQueriesContext(connection) as queries:
        tree = get(viewer, f"runs/{run.pk}/")

    assert tree["jobs"][1]["nested_runs"][0]["jobs"][0]["messages"] == [2]
    assert sum("scheduling_message" in query["sql"] for query in queries) == 1
