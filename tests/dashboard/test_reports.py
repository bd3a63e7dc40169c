import csv
from datetime import date

import pytest
from django.test import Client

from deployments.environments import find_environment
from deployments.users import add_user
from scheduling.models import Event
from scheduling.nightly import nightly_build
from workflows.history import record

HOSTILE = "<script>alert(1)</script>"
PAGES = ["/forecast/", "/agents/", "/resources/", "/events/", "/nightly/", "/history/"]
PRINTING = f"""
    name: {HOSTILE}
    autoBuildSettings: {{enabled: true}}
    jobs:
      - {{name: First, command: "true", resources: {{Printer: 2}}}}
      - {{name: Second, command: "true", resources: {{printer: 1}}}}
    ---
    {{kind: Environment, name: default, resources: {{printer: 2}}}}
    ---
    {{kind: Environment, name: other}}
"""


def signed_in(role):
    user, _ = add_user(role, [(role, find_environment())], actor="tester")
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def read(night):
    client = signed_in("viewer")

    def text(address, status=200):
        response = client.get(address)
        assert response.status_code == status
        return response.getvalue().decode()

    return text


def send(client, text, env="default"):
    return client.post("/events/send/", {"text": text, "env": env}, headers={"HX-Request": "true"})


def test_empty_pages_say_what_to_do_and_that_the_engine_is_stopped(night, read):
    for address in PAGES:
        assert "The engine is not running" in read(address)
    assert "nestflow apply" in read("/forecast/")
    assert "nestflow autobuild" in read("/nightly/")

    night.wait("1s")
    assert "The engine is not running" not in read("/agents/")


def test_names_stay_text_on_every_page(night, read):
    night.apply(PRINTING)
    nightly_build(find_environment(), date(2026, 9, 11), actor="tester")
    night.settle()
    send(signed_in("operator"), f"$SCHEDULE:HOLD,CURRENT,{HOSTILE}")

    for address in PAGES:
        text = read(address)
        assert HOSTILE not in text
        assert "&lt;script&gt;" in text, address


def test_the_forecast_flags_the_days_on_which_a_container_has_nothing_to_run(night, read):
    night.apply("""
        name: Top
        jobs:
          - {name: Daily, workflow: Leaf}
          - {name: Weekly, workflow: Absent, frequencies: [{every: [mon]}]}
        ---
        {name: Leaf, subWorkflow: true, jobs: [{name: Innermost, noop: true}]}
    """)

    friday, monday = read("/forecast/"), read("/forecast/?workflow=Top&date=2026-09-14")

    assert friday.count("is-flagged") == 4
    assert "Innermost" in friday
    assert "Top → Weekly → Absent" not in friday
    assert "Top → Weekly → Absent" in monday


def test_a_resource_lists_its_holders_and_waiters(night, read):
    night.start(PRINTING)

    text = read("/resources/")

    assert "2 of 2 in use, 1 waiting" in text
    assert text.index("First") < text.index("Holds 2") < text.index("Second") < text.index("Needs 1")
    assert "1 of 1000" in read("/agents/")


def test_a_silent_agent_is_told_from_a_live_one(night, read):
    night.add_agent("far")
    night.silent.add("far")
    night.wait("20s")

    text = read("/agents/")

    assert text.index(">far<") < text.index("Silent") < text.index(">local<") < text.index("Alive")


def test_an_event_has_the_rights_of_its_sender(night, read):
    night.start(PRINTING)
    operator, resize = signed_in("operator"), "$RESOURCE:SET,printer,5"

    assert send(operator, resize).status_code == 403
    assert send(operator, "$JOB:HOLD,CURRENT,Any,Job", env="other").status_code == 403
    assert "tone-bad" in send(operator, "nonsense").text
    assert not Event.objects.exists()
    assert "tone-bad" in send(operator, "$JOB:HOLD,CURRENT,Missing,Job").text
    assert "tone-good" in send(signed_in("builder"), resize).text

    assert find_environment().resources == {"printer": 5}
    refused = read("/events/?outcome=refused")
    assert "Missing" in refused
    assert resize not in refused
    assert "/events/send/" not in refused


def test_days_without_a_nightly_build_show_as_missed(night, read):
    for day in (1, 20):
        nightly_build(find_environment(), date(2026, 8, day), actor="tester")

    newest = read("/nightly/")
    older = read(
        "/nightly/" + newest.rpartition('<a class="btn" href="')[2].partition('"')[0].replace("&amp;", "&")
    )

    assert (newest.count("Missed"), older.count("Missed")) == (13, 5)


def test_the_history_is_filtered_paged_and_exported(night, read):
    for number in range(60):
        record("ann", "change", "calendar", f"=Bank{number}.", before={"days": [1] * 30}, after="few")

    newest = read("/history/?actor=ANN")
    older = read(
        "/history/" + newest.rpartition('<a class="btn" href="')[2].partition('"')[0].replace("&amp;", "&")
    )
    rows = list(csv.DictReader(read("/history/csv/?actor=ann&subject=bank5").splitlines()))

    assert (newest.count("Before and after"), older.count("Before and after")) == (50, 10)
    assert "Bank9." in older
    assert [row["subject"] for row in rows[:2]] == ["'=Bank5.", "'=Bank50."]
    assert "No entry matches" in read("/history/?first=2026-09-12")


@pytest.mark.parametrize(
    "address",
    [
        "/forecast/?date=0001-01-01",
        "/forecast/?date=soon",
        "/events/?outcome=lost",
        f"/nightly/?before={10**30}",
        "/history/csv/?first=2026-02-02&last=2026-01-01",
    ],
)
def test_a_wrong_address_is_refused(night, address):
    assert signed_in("viewer").get(address).status_code == 409
