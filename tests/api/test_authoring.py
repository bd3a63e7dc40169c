import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from deployments.models import Deployment, Environment
from engine.api.authoring import shapes
from workflows.models import History, Notification, Version, Workflow

TREE = """
kind: Environment
name: production
---
kind: Calendar
name: Bank
dates: [2027-12-23]
---
name: P
calendar: Bank
frequencies: [{every: workday}]
jobs: [{name: Post, workflow: C}]
---
name: C
subWorkflow: true
jobs: [{name: Load, command: "true"}]
"""
CHANGED = {"subWorkflow": True, "jobs": [{"name": "Load", "command": "echo 2"}]}


def call(client, method, route, body=None, *, status=200, shape=None):
    """Text is sent as YAML, and anything else as JSON."""
    options = {"content_type": "application/yaml"} if isinstance(body, str) else {}
    response = getattr(client, method)(f"/api/v1/{route}", body, **options)
    assert response.status_code == status, response.content
    if shape:
        shape.model_validate_json(response.content, strict=True)
    return response.json() if response.content else None


def refusal(client, method, route, body=None, *, status):
    return call(client, method, route, body, status=status)["error"]["message"]


@pytest.fixture
def admin(api):
    client = api("administrator")
    call(client, "post", "apply/?deploy=production", TREE, shape=shapes.Applied)
    return client


def test_a_workflow_is_created_changed_compared_and_restored(api):
    builder = api("builder")
    first = call(builder, "post", "workflows/", "{name: W, properties: {V: 1.10}}", status=201)
    assert first["definition"]["properties"] == {"V": "1.10"}
    assert "exists already" in refusal(builder, "post", "workflows/", {"name": "w"}, status=409)
    assert not call(builder, "put", f"workflows/{first['id']}/", first["definition"])["changed"]
    assert call(builder, "put", "workflows/w/?dry_run=true", CHANGED)["version"] == 2
    assert Version.objects.count() == 1

    call(builder, "put", "workflows/w/?comment=Why", CHANGED, shape=shapes.CommittedWorkflow)
    versions = call(builder, "get", "workflows/W/versions/")["results"]
    assert [(each["number"], each["author"]) for each in versions] == [(2, "builder1"), (1, "builder1")]
    assert call(builder, "get", "workflows/W/versions/2/", shape=shapes.VersionDetail)["comment"] == "Why"
    assert "echo 2" in call(builder, "get", "workflows/W/compare/?old=1&new=2")["diff"]

    draft = call(builder, "post", "workflows/W/versions/1/restore/")["draft"]
    assert call(builder, "put", "workflows/W/", draft)["version"] == 3
    assert call(builder, "post", "workflows/W/rename/", {"name": "X"})["name"] == "X"
    call(builder, "delete", "workflows/X/", status=204)
    assert not Workflow.objects.exists()


def test_a_commit_says_whom_it_reaches(admin):
    warning, notice = call(admin, "put", "workflows/C/", CHANGED)["warnings"]
    assert warning.endswith("Used by: P")
    assert "next builds in production" in notice


def test_an_embedded_workflow_cannot_be_deleted(admin):
    assert "'Post' of 'P'" in refusal(admin, "delete", "workflows/C/", status=409)
    assert call(admin, "get", "workflows/C/references/", shape=shapes.CrossReference)["total"] == 1


def test_the_forecast_skips_a_holiday_and_shows_the_tree(admin):
    route = "workflows/P/forecast/?environment=production&from=2027-12-22&until=2027-12-24"
    days = call(admin, "get", route, shape=shapes.Forecast)
    assert [day["date"] for day in days] == ["2027-12-22", "2027-12-24"]
    assert days[0]["runs"][0]["jobs"][0]["nested_runs"][0]["workflow"] == "C"


@pytest.mark.parametrize(
    ("method", "route", "body", "said"),
    [
        ("post", "apply/", "name: W\njobs: [{name: A, comand: x}]", "request.yaml:2"),
        ("post", "apply/", "", "no definitions"),
        ("post", "apply/?dryrun=true", "name: W", "dryrun"),
        ("post", "workflows/", "kind: Environment\nname: E", "kind Workflow"),
        ("post", "calendars/", 'name: "a\\0b"', "name"),
        ("post", "calendars/?dry_run=true", "name: New", "no options"),
        ("put", "workflows/P/", {"id": "00000000-0000-0000-0000-000000000001"}, "id in the body"),
        ("put", "calendars/Bank/", {"name": "Other"}, "cannot be renamed"),
        ("post", "deployments/", {"workflows": ["P"], "like": "production", "pin": 1}, "neither"),
        (
            "post",
            "deployments/",
            {"workflows": ["C"], "rules": [{"op": "remove", "path": "id"}]},
            "protected",
        ),
    ],
)
def test_bad_input_stores_nothing(admin, method, route, body, said):
    before = History.objects.count()
    assert said in refusal(admin, method, route, body, status=400)
    assert History.objects.count() == before


def test_a_builder_elsewhere_cannot_change_what_production_runs(admin, api):
    builder, before = api("builder"), History.objects.count()
    child = Deployment.objects.get(workflow__name="C").pk
    there = {"workflows": ["P"], "environment": "production"}
    for request in [
        ("put", "workflows/C/", CHANGED),
        ("post", "apply/", {"name": "C", **CHANGED}),
        ("post", "apply/?deploy=production", {"name": "New"}),
        ("post", "workflows/P/rename/", {"name": "Q"}),
        ("delete", "workflows/P/"),
        ("post", "deployments/", there),
        ("post", "deployments/undeploy/", there),
        ("post", f"deployments/{child}/activate/"),
        ("post", f"deployments/{child}/deactivate/"),
        ("delete", f"deployments/{child}/"),
    ]:
        assert "'production'" in refusal(builder, *request, status=403)
    assert History.objects.count() == before


def test_a_pin_frees_commits_but_not_renames(admin, api):
    call(
        admin, "post", "deployments/", {"workflows": ["P"], "environment": "production", "pin": 1}, status=201
    )
    builder = api("builder")
    assert call(builder, "put", "workflows/P/", {"description": "New"})["version"] == 2
    assert "'production'" in refusal(builder, "put", "workflows/P/", {"name": "Q"}, status=403)


def test_a_builder_applies_an_environment_only_as_it_stands(admin, api):
    builder = api("builder")
    assert call(builder, "post", "apply/?deploy=default", TREE)["deployed"] == ["P", "C"]
    changed = TREE.replace("name: production", "name: production\nmaxRunningJobs: 1")
    assert "Administrator" in refusal(builder, "post", "apply/", changed, status=403)
    assert Environment.objects.get(name="production").max_running_jobs == 100


def test_deployments_are_previewed_promoted_switched_and_removed(admin):
    rules = [{"op": "set", "path": "description", "value": "Adapted"}]
    asked = {"workflows": ["P"], "with_children": True, "rules": rules, "dry_run": True}
    assert (
        "Adapted"
        in call(admin, "post", "deployments/", asked, shape=shapes.DeploymentChange)["previews"]["P"]
    )
    assert call(admin, "get", "deployments/?environment=default")["results"] == []

    asked = {"workflows": ["P"], "like": "production", "from": "2027-01-01"}
    child, parent = call(admin, "post", "deployments/", asked, status=201)["deployments"]
    assert (child["mode"], child["from"]) == ("PINNED", "2027-01-01")
    assert call(admin, "get", f"deployments/{child['id']}/", shape=shapes.Deployment) == child
    assert "'P'" in refusal(admin, "delete", f"deployments/{child['id']}/", status=409)
    assert not call(admin, "post", f"deployments/{parent['id']}/deactivate/")["deployments"][0]["active"]
    assert call(admin, "delete", f"deployments/{child['id']}/")["removed"] == ["C"]
    call(admin, "post", f"deployments/{parent['id']}/activate/", status=409)
    assert call(admin, "post", "deployments/undeploy/", {"workflows": ["P"]})["removed"] == ["P"]


def test_a_calendar_stays_while_a_version_or_a_rule_uses_it(admin):
    assert call(admin, "get", "calendars/bank/dates/?year=2027") == ["2027-12-23"]
    assert call(admin, "get", "calendars/bank/", shape=shapes.Calendar)["dates"] == ["2027-12-23"]
    there = {"workflows": ["P"], "environment": "production"}
    call(admin, "post", "deployments/", there | {"pin": 1}, status=201)
    call(admin, "put", "workflows/P/", {"description": "No calendar"})
    assert "'P'" in refusal(admin, "delete", "calendars/Bank/", status=409)

    rules = [{"op": "set", "path": "calendar", "value": "bank"}]
    call(admin, "post", "deployments/", there | {"rules": rules}, status=201)
    assert "'P'" in refusal(admin, "delete", "calendars/Bank/", status=409)
    call(admin, "post", "deployments/", there, status=201)
    call(admin, "delete", "calendars/Bank/", status=204)
    assert History.objects.filter(action="delete", subject="Bank").exists()


def test_only_an_empty_environment_can_be_deleted(admin):
    stated = {"name": "test", "dayStartsAt": "06:00", "transformRules": [{"op": "remove", "path": "events"}]}
    shown = call(admin, "post", "environments/", stated, status=201, shape=shapes.Environment)
    assert call(admin, "put", "environments/test/", shown) == shown == shown | stated
    call(admin, "delete", "environments/test/", status=204)
    assert "deployments" in refusal(admin, "delete", "environments/production/", status=409)
    assert "default" in refusal(admin, "delete", "environments/default/", status=409)


def test_a_notification_url_is_neither_shown_nor_lost_to_its_mask(admin):
    stated = {"name": "Page", "urls": ["json://127.0.0.1:9000/s3cret"]}
    shown = call(admin, "post", "notifications/", stated, status=201, shape=shapes.Notification)
    assert shown["urls"] == ["json://…"]
    assert "whole" in refusal(admin, "put", "notifications/Page/", shown, status=400)
    assert Notification.objects.get().urls == stated["urls"]
    call(admin, "delete", "notifications/Page/", status=204)
    assert "s3cret" not in str(list(History.objects.values()))


def test_workflows_are_filtered_and_paged(admin):
    def names(query):
        return [each["name"] for each in call(admin, "get", f"workflows/?{query}")["results"]]

    assert names("sub_workflow=true") == names("name=c") == names("page_size=1") == ["C"]
    assert (names("environment=Production"), names("environment=default")) == (["C", "P"], [])


def test_lists_make_a_constant_number_of_queries(admin):
    def grow(n):
        named = [{"kind": kind, "name": f"N{n}"} for kind in ("Workflow", "Calendar", "Environment")]
        notification = {"kind": "Notification", "name": f"N{n}", "urls": ["json://127.0.0.1:9000"]}
        version = {"name": "P", "description": str(n)}
        call(admin, "post", f"apply/?deploy=N{n}", [*named, notification, version, {"name": "C", **CHANGED}])

    def count(route):
        with CaptureQueriesContext(connection) as queries:
            call(admin, "get", f"{route}/")
        return len(queries)

    routes = [
        "workflows",
        "workflows/P/versions",
        "calendars",
        "environments",
        "notifications",
        "deployments",
    ]
    grow(1)
    few = list(map(count, routes))
    grow(2)
    assert list(map(count, routes)) == few
