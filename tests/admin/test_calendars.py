import re

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.admin.test_deploy import signed_in
from tests.admin.test_environments import posted, round_trip
from workflows.admin.frequency_field import FrequenciesField
from workflows.models import Calendar


def test_every_key_of_a_frequency_survives_the_form():
    frequencies = [
        {"every": "day", "ifNotWorkday": "before", "offset": -2, "from": "2027-01-01", "until": "2028-01-01"},
        {"every": "workday", "start": "26:00", "build": "hold"},
        {"every": ["mon", "thu"]},
        {"day": -1, "of": "quarter"},
        {"workday": 2, "of": "week"},
        {"rrule": "FREQ=MONTHLY;BYDAY=2TU"},
        {"calendar": "Bank"},
        {"onRequest": True},
    ]

    assert round_trip(FrequenciesField(for_job=True), frequencies) == frequencies


def test_the_grid_marks_the_dates_of_a_frequency_or_says_what_is_wrong(db):
    client = signed_in("builder")

    def grid(frequency):
        typed = dict(posted(FrequenciesField(), "when", [frequency]).lists())
        return client.post(
            "/admin/workflows/calendar/year/", typed | {"grid-field": "when", "grid-year": 2027}
        ).text

    marked = re.findall(r'datetime="([\d-]+)"[^>]*><mark>', grid({"workday": 1, "of": "quarter"}))
    assert marked == ["2027-01-01", "2027-04-01", "2027-07-01", "2027-10-01"]
    assert "There is no calendar &#x27;&lt;b&gt;" in grid({"calendar": "<b>"})


def test_a_calendar_keeps_every_key(db):
    client, add = signed_in("builder"), "/admin/workflows/calendar/add/"
    typed = {
        "name": "Bank",
        "workweek": ["sun"],
        "holidays": "US, ECB",
        "dates": "2027-12-23",
        "except_dates": "2027-10-11",
    }

    client.post(add, typed | {"opened": client.get(add).context["adminform"].form.initial["opened"]})

    assert Calendar.objects.values_list("workweek", "holidays", "dates", "except_dates").get() == (
        ["sun"],
        ["US", "ECB"],
        ["2027-12-23"],
        ["2027-10-11"],
    )
    page = client.get(f"/admin/workflows/calendar/{Calendar.objects.get().pk}/change/").text
    assert "2027-10-11" in page


def test_dates_are_imported_once_the_builder_has_said_how_to_read_them(db):
    client = signed_in("builder")

    def send(**choices):
        typed = {"name": "Bank", "file": SimpleUploadedFile("days.csv", b"03/04/2027"), **choices}
        return client.post("/admin/workflows/calendar/import/", typed, follow=True).text

    assert "could be 4 March 2027 or 3 April 2027" in send()
    assert not Calendar.objects.exists()
    assert "Added 1 to the new calendar" in send(order="month-first")
    assert Calendar.objects.get().dates == ["2027-03-04"]
