import pytest

from deployments.models import Deployment
from scheduling import build_queue
from scheduling.models import QueuedBuild, Run

PAY = """
name: Pay
allowMultiInstance: true
properties: {REGION: all}
jobs: [{name: Send, command: ./send.sh}]
"""


@pytest.fixture
def operator(night, api):
    night.apply(PAY)
    return api("operator")


def ask(client, key="", **body):
    return client.post("/api/v1/builds/", {"workflow": "Pay"} | body, format="json", HTTP_IDEMPOTENCY_KEY=key)


def test_a_build_is_queued_and_then_has_its_report(night, operator):
    answer = ask(operator, properties={"REGION": "east"}, input=[{"id": 7}, None])
    assert (answer.status_code, answer.json()["status"], answer.json()["report"]) == (202, "queued", None)
    assert not Run.objects.exists()
    night.settle()
    build = operator.get(answer["Location"]).json()
    run = Run.objects.get()
    assert (build["status"], build["report"]["runs"]) == ("done", [{"id": run.pk, "name": run.name}])
    assert night.variables(f"{run.name}/Send")["REGION"] == "east"
    assert night.received(f"{run.name}/Send") == [{"id": 7}, None]
    assert operator.get("/api/v1/builds/?workflow=pay&status=done").json()["results"] == [build]


def test_a_repeat_with_its_key_builds_once_even_on_the_next_day(night, operator):
    first = ask(operator, "k").json()
    night.wait("24h")
    again = ask(operator, "k").json()
    night.settle()
    assert (again["id"], again["status"]) == (first["id"], "done")
    assert str(Run.objects.get().schedule_date) == first["schedule_date"]


def test_a_key_belongs_to_one_user_and_one_body(operator, api):
    first = ask(operator, "k").json()
    other = ask(operator, "k", hold=True)
    assert (other.status_code, other.json()["error"]["code"]) == (409, "key_reused")
    assert ask(api("operator"), "k").json()["id"] != first["id"]


def test_two_schedulers_that_both_read_it_as_queued_build_once(operator):
    ask(operator)
    for queued in (QueuedBuild.objects.get(), QueuedBuild.objects.get()):
        build_queue.settle(queued)
    assert QueuedBuild.objects.get().report["runs"][0]["id"] == Run.objects.get().pk


def test_a_later_refusal_fails_the_build(night, operator):
    location = ask(operator)["Location"]
    Deployment.objects.all().delete()
    night.settle()
    build = operator.get(location).json()
    assert (build["status"], build["report"], build["error"]["code"]) == ("failed", None, "not_deployed")


def test_a_build_that_breaks_leaves_no_run_and_blocks_no_other(night, operator, monkeypatch):
    store = build_queue.store_build

    def breaking(board, plan):
        report = store(board, plan)
        if plan.request.hold:
            raise KeyError("broken")
        return report

    monkeypatch.setattr(build_queue, "store_build", breaking)
    ask(operator, hold=True)
    ask(operator)
    night.settle()
    assert [build.status for build in QueuedBuild.objects.order_by("pk")] == ["failed", "done"]
    assert not Run.objects.get().held


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"workflow": "Nobody"}, 404),
        ({"schedule_date": "0001-01-01"}, 409),
        ({"instance": "East"}, 400),
        ({"overwrit": True}, 400),
        ({"input": ["x" * 300_000]}, 400),
        ({"key": "k" * 256}, 400),
    ],
)
def test_what_is_known_to_be_wrong_is_never_queued(operator, body, status):
    assert ask(operator, **body).status_code == status
    assert not QueuedBuild.objects.exists()
