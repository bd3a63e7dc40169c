"""Nothing in a request is dropped or altered in silence."""

import pytest

from workflows.models import History


@pytest.fixture
def builder(night, api):
    night.apply("name: Top\nproperties: {RATE: '1'}\njobs: [{name: A, noop: true}]")
    return api("builder")


@pytest.mark.parametrize(
    ("method", "route", "body", "said"),
    [
        ("delete", "workflows/Top/?dry_run=true", None, "'dry_run' is not known"),
        ("post", "deployments/?dry_run=true", {"workflows": ["Top"], "pin": 1}, "'dry_run' is not known"),
        ("post", "builds/?hold=true", {"workflow": "Top"}, "'hold' is not known"),
        ("post", "builds/", {"workflow": "Top", "properties": {"RATE": 1.10}}, "in quotes"),
        ("get", "runs/?staus=FAILED", None, "status, parent_job"),
        ("get", "history/csv/?who=me", None, "actor"),
        ("get", "runs/?nested=maybe", None, "true or false"),
        ("get", "deployments/?active=no", None, "true or false"),
        ("get", "workflows/?sub_workflow=yes", None, "true or false"),
    ],
)
def test_what_would_be_ignored_is_refused(builder, method, route, body, said):
    entries = History.objects.count()
    response = getattr(builder, method)(f"/api/v1/{route}", body)

    assert response.status_code == 400
    assert said in response.json()["error"]["message"]
    assert History.objects.count() == entries


def test_a_flag_filters_either_way(builder):
    found = [builder.get(f"/api/v1/deployments/?active={word}").json() for word in ("1", "false", "")]

    assert [len(page["results"]) for page in found] == [1, 0, 1]
