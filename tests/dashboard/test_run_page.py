import html
import json
import re
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from deployments.environments import find_environment
from deployments.models import Environment
from deployments.users import add_user
from engine.dashboard.run.log import WINDOW
from engine.rules.critical_path import Span, critical_path
from scheduling.models import Run

TREE = """
name: Top
jobs:
  - {name: Inner, workflow: Leaf}
  - {name: Report, command: report, dependsOn: [Inner]}
---
name: Leaf
subWorkflow: true
jobs:
  - {name: Load, command: load}
  - {name: Pay, command: pay, rerun: confirm}
"""


@pytest.fixture
def sign_in(client, night):
    def sign_in(role, environment=None):
        user, _ = add_user(role, [(role, environment or find_environment())], actor="tester")
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        client.defaults["HTTP_HX_REQUEST"] = "true"
        return client

    return sign_in


def panel(client, job, query=""):
    return client.get(f"/runs/{job.run_id}/?job={job.pk}{query}")


def offered(client, job):
    return {offer.action: offer.at_once for offer in panel(client, job).context["panel"].offers.allowed}


def act(client, action, *jobs, **form):
    return client.post(f"/jobs/act/?action={action}", {"job": [job.pk for job in jobs], **form})


def test_the_critical_path_follows_the_predecessor_that_ended_last():
    def span(start, end, *after):
        noon = datetime(2026, 1, 1, 12, tzinfo=UTC)
        return Span(noon + timedelta(minutes=start), noon + timedelta(minutes=end), after)

    spans = {0: span(0, 1), 1: span(1, 9, 0), 2: span(1, 3, 0), 3: span(9, 10, 1, 2), 4: span(10, 10, 3, 7)}

    assert critical_path(spans) == [0, 1, 3, 4]
    assert critical_path({0: span(0, 9), 1: span(1, 10, 0)}) == [1]  # Started by hand, without waiting.
    assert critical_path({}) == []


def test_every_view_of_a_failed_run_leads_to_the_job_at_fault(night, sign_in):
    run, client = night.start(TREE), sign_in("viewer")
    night.run_all(failing=["Top/Inner/Load"])
    load = night.job("Top/Inner/Load")

    for view in ("diagram", "list", "timeline"):
        assert f"/runs/{load.run_id}/?job={load.pk}" in client.get(f"/runs/{run.pk}/?view={view}&job=x").text
    assert "?action=" not in panel(client, load).text


def test_only_a_failed_command_restarts_without_a_question(night, sign_in):
    night.start(TREE)
    night.run_all(failing=["Top/Inner/Load"])
    client = sign_in("operator")

    restarts = [
        offered(client, night.job(path))["restart"]
        for path in ("Top/Inner/Load", "Top/Inner/Pay", "Top/Inner")
    ]
    assert restarts == [True, False, False]


def test_beneath_a_container_that_ended_well_the_panel_names_it_instead_of_offering_actions(night, sign_in):
    night.start(TREE)
    night.run_all()
    client, load = sign_in("operator"), night.job("Top/Inner/Load")

    assert offered(client, load) == {}
    assert "Act on that container instead" in panel(client, load).text


def test_of_several_jobs_the_one_that_needs_confirming_asks_for_force_and_a_reason(night, sign_in):
    night.start(TREE)
    night.run_all(failing=["Top/Inner/Load", "Top/Inner/Pay"])
    client, load, pay = sign_in("operator"), night.job("Top/Inner/Load"), night.job("Top/Inner/Pay")

    asked = act(client, "restart", load, pay)
    assert 'name="force"' in asked.text
    assert [job for job, _ in asked.context["targets"]] == [pay]

    act(client, "restart", pay, force="on", reason="The bank never got it")
    night.settle()
    assert night.active() == ["Top/Inner/Load", "Top/Inner/Pay"]


def test_a_run_says_what_cancelling_will_stop_and_is_then_deleted(night, sign_in):
    run, client = night.start(TREE), sign_in("operator")

    assert "Top\\Inner\\Load" in client.get(f"/runs/{run.pk}/confirm/?action=cancel").text
    client.post(f"/runs/{run.pk}/act/?action=cancel")
    night.obey_stops()
    assert night.run("Top").status == "CANCELLED"

    client.post(f"/runs/{run.pk}/act/?action=delete")
    assert not Run.objects.exists()


def test_a_builder_of_another_environment_changes_nothing(night, sign_in):
    run = night.start(TREE)
    client, report = sign_in("builder", Environment.objects.create(name="test")), night.job("Top/Report")

    assert act(client, "hold", report).status_code == 403
    assert client.post(f"/runs/{run.pk}/act/?action=hold").status_code == 403
    assert client.post(f"/jobs/{report.pk}/edit/").status_code == 403


def test_correcting_a_reference_clears_the_marker_and_a_stale_form_is_refused(night, sign_in):
    night.apply(TREE.replace("workflow: Leaf", "workflow: Missing"))
    run, client = night.build("Top", on=date(2026, 9, 20)), sign_in("builder")
    inner = night.job("Top/Inner")
    assert all("data-tip" in client.get(f"/runs/{run.pk}/?view={view}").text for view in ("diagram", "list"))

    seen = html.unescape(
        re.search(r'name="seen" value="(.*?)"', client.get(f"/jobs/{inner.pk}/editor/").text)[1]
    )
    form = json.loads(seen) | {"seen": seen, "workflow_name": "Leaf"}
    client.post(f"/jobs/{inner.pk}/edit/", form)

    assert "data-tip" not in client.get(f"/runs/{run.pk}/").text
    assert "Somebody else" in client.post(f"/jobs/{inner.pk}/edit/", form).text


def test_a_long_log_starts_near_its_end_and_goes_on_from_there(night, sign_in):
    night.start(TREE)
    client, attempt = sign_in("viewer"), night.attempt("Top/Inner/Load")
    address = f"/jobs/{attempt.job_id}/log/{attempt.pk}/"
    for index, letter in enumerate((b"a", b"b")):
        attempt.chunks.create(start=index * WINDOW, end=(index + 1) * WINDOW, data=letter * WINDOW)

    first = client.get(address).json()
    attempt.chunks.create(start=first["end"], end=first["end"] + 12, data=b"\x1b[31mred\x1b[0m")

    assert (set(first["text"]), first["skipped"]) == ({"b"}, True)
    assert client.get(address, {"after": first["end"]}).json()["text"] == "red"
    assert len(client.get(address + "download/").content) == 2 * WINDOW + 12


def test_children_are_paged_and_cost_no_queries_of_their_own(night, sign_in):
    night.start("""
        name: Top
        jobs:
          - {name: List, command: list}
          - {name: Each, forEach: {workflow: Leaf}, dependsOn: [List]}
        ---
        name: Leaf
        subWorkflow: true
        jobs: [{name: Load, command: load}]
    """)
    night.finish("Top/List", emits=range(27))
    client, each, sizes, queries = sign_in("viewer"), night.job("Top/Each"), [], set()

    for number in (1, 2):
        with CaptureQueriesContext(connection) as captured:
            sizes.append(panel(client, each, f"&children={number}").text.count('id="item-'))
        queries.add(len(captured))

    assert (sizes, len(queries)) == ([25, 2], 1)
