from django.http import QueryDict

from deployments.admin.rules_field import RulesField
from deployments.environments import find_environment
from tests.admin.test_deploy import signed_in

ADD = "/admin/deployments/environment/add/"


def posted(field, name, documents):
    """What a browser sends for the rows as they are shown."""
    data = QueryDict(mutable=True)
    for row in field.prepare_value(documents):
        for key, column in field.columns.items():
            data.appendlist(f"{name}-{key}", str(column.prepare_value(row.get(key, ""))))
    return data


def round_trip(field, documents):
    return field.clean(field.widget.value_from_datadict(posted(field, "rows", documents), {}, "rows"))


def test_every_kind_of_rule_survives_the_form():
    rules = [
        *(
            {"op": "set", "path": "properties.A", "value": each}
            for each in ("007", "", 3, True, ["a", {"b": 1}])
        ),
        {"op": "remove", "path": "timeout", "job": "Load*"},
        {"op": "rename", "path": "properties.A", "to": "B"},
        {"op": "replace", "path": "command", "job": "*", "find": " x", "with": ""},
    ]

    assert round_trip(RulesField(), rules) == rules


def test_an_administrator_adds_an_environment_but_never_over_another(db):
    client = signed_in("administrator")
    typed = {
        "opened": client.get(ADD).context["adminform"].form.initial["opened"],
        "name": "live",
        "time_zone": "Europe/Berlin",
        "day_starts_at": "06:00",
        "max_running_jobs": "5",
        "resources-name": "db",
        "resources-value": "2",
    }

    assert "is not a time zone" in client.post(ADD, typed | {"time_zone": "Berlin"}).text
    assert client.post(ADD, typed).status_code == 302
    assert "exists already" in client.post(ADD, typed | {"name": "LIVE", "max_running_jobs": "9"}).text
    live = find_environment("live")
    assert (live.time_zone, live.max_running_jobs, live.resources) == ("Europe/Berlin", 5, {"db": 2})


def test_a_builder_only_reads_an_environment(db):
    client, page = signed_in("builder"), f"/admin/deployments/environment/{find_environment().pk}/change/"

    assert "Latest or pinned" in client.get(page).text
    assert client.post(page, {"time_zone": "Europe/Berlin"}).status_code == 403
