"""A busy web process leaves the probes their share of it."""

import gc
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from engine.presenters import documents, written
from engine.services import web
from scheduling.messages import store_messages

ODD = ['{"a": [1.10, 1e999]}', '"Zo\\u00eb \\ud800 \u2028"', "null", "[" * 101 + "]" * 101]


@pytest.fixture
def run(night):
    night.start(
        "{name: Wide, jobs: [{name: Few, command: a}, {name: Many, command: b}, {name: C, noop: true}]}"
    )
    return night.run("Wide")


def give(run, name, *batches):
    output = [batch for texts in batches for batch in store_messages(run.family, texts)]
    run.jobs.filter(name=name).update(output=output)


@pytest.mark.parametrize("query", ["", "?max_messages=5"])
def test_many_are_answered_in_the_same_bytes_as_few(api, run, monkeypatch, query):
    give(run, "Few", ODD[:1])
    give(run, "Many", ODD, ODD)
    viewer, job = api("viewer"), run.jobs.get(name="Many")
    paths = [f"runs/{run.pk}/", f"jobs/{job.pk}/", "jobs/", "runs/"]

    few = [viewer.get(f"/api/v1/{path}{query}").content for path in paths]
    monkeypatch.setattr(documents, "MANY_MESSAGES", 0)
    monkeypatch.setattr(written, "ITEMS_PER_PIECE", 3)

    assert [viewer.get(f"/api/v1/{path}{query}").content for path in paths] == few
    assert len(json.loads(few[1])["messages"]) == (5 if query else 8)
    assert documents.present_job(job)["messages"][2] is None


def test_a_long_list_is_never_one_string():
    pieces = written.Written.list_of(["1"] * 1000).pieces

    assert json.loads(b"".join(pieces)) == [1] * 1000
    assert max(map(len, pieces)) < 2 * written.ITEMS_PER_PIECE


def test_an_answer_holds_nothing_for_the_collector_to_walk(api, run, monkeypatch):
    monkeypatch.setattr(documents, "MANY_MESSAGES", 100)
    viewer = api("viewer")

    def objects_held(count):
        give(run, "Many", ['{"tags": [[1]]}'] * count)
        held = [viewer.get(f"/api/v1/runs/{run.pk}/").data]
        for each in held:
            held += filter(gc.is_tracked, gc.get_referents(each) if type(each) in (dict, list) else ())
        return len(held)

    assert objects_held(1000) == objects_held(200)


@pytest.mark.parametrize(
    ("count", "most", "takes_turns"), [(101, None, True), (100, None, False), (101, 5, False)]
)
def test_only_readers_of_many_take_turns(run, monkeypatch, count, most, takes_turns):
    monkeypatch.setattr(documents, "MANY_MESSAGES", 100)
    give(run, "Many", ["1"] * count)
    locked = set()
    monkeypatch.setattr(documents, "value_of", lambda text: locked.add(documents._reading_many.locked()))

    documents.present_run(run, max_messages=most)

    assert locked == {takes_turns}


@pytest.mark.embedded
def test_a_web_process_spares_its_code_from_collection_once_it_is_loaded(client, db, monkeypatch):
    calls = []
    monkeypatch.setattr(gc, "freeze", lambda: calls.append("freeze"))
    monkeypatch.setattr(web.sys, "setswitchinterval", lambda seconds: None)
    monkeypatch.setattr(web, "note_listening_at", lambda host, port: None)

    server, _ = web.bind("127.0.0.1", 0)
    server.task_dispatcher.shutdown()
    server.close()

    assert calls == []
    client.get("/healthz")
    client.get("/healthz")
    assert calls == ["freeze"]


@pytest.mark.postgres
def test_readyz_makes_one_trip_and_outlives_a_lost_connection(client, transactional_db, monkeypatch):
    checks = []
    monkeypatch.setattr(connection, "is_usable", lambda: checks.append("trip") or True)
    connection.ensure_connection()
    connection.close_if_unusable_or_obsolete()  # As a real server does between requests.

    with CaptureQueriesContext(connection) as statements:
        assert client.get("/readyz").status_code == 200
    assert (len(statements), checks) == (1, [])

    connection.connection.close()
    assert client.get("/readyz").status_code == 200
