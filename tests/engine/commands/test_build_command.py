import pytest

from deployments.models import Deployment
from scheduling.messages import message_values
from scheduling.models import Run

pytestmark = pytest.mark.usefixtures("top")


def test_it_prints_the_report_as_json(cli):
    report = cli("build", "top", "--json").json

    assert report["runs"] == [{"id": Run.objects.get(depth=0).pk, "name": "Top"}]
    assert [report[key] for key in ("jobs", "containers_expanded", "nested_runs")] == [2, 1, 1]


def test_its_flags_reach_the_run(cli):
    cli(
        "build", "Top", "--date=2026-01-02", "--hold", "--set", "REGION=a=b", "--input", "1", "--input", '"x"'
    )

    run = Run.objects.get(depth=0)
    assert (str(run.schedule_date), run.status, run.properties) == (
        "2026-01-02",
        "ON_HOLD",
        {"REGION": "a=b"},
    )
    assert message_values(run.input) == [1, "x"]


def test_container_failures_and_skips_are_reported_with_status_0(cli):
    Deployment.objects.filter(workflow__name="Leaf").update(active=False)

    first, second = cli("build", "Top"), cli("build", "Top")

    assert (first.status, second.status) == (0, 0)
    assert "K in Top: No deployment found for workflow 'Leaf' on 2026-09-11" in first.stdout
    assert "Skipped Top: It is already built" in second.stdout


def test_warnings_go_to_standard_error(cli, night):
    night.apply("{name: Early, jobs: [{name: J, noop: true, start: '06:00'}]}")

    assert "start time has already passed" in cli("build", "Early", "--json").stderr


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--set", "REGION"], 2, "is not NAME=VALUE"),
        (["--set", "REGION=\udcff"], 1, "must be UTF-8"),
        (["--input", "{oops"], 1, "is not JSON"),
        (["--input", ""], 1, "is empty"),
        (["--env", "mars"], 1, "There is no environment 'mars'"),
        (["--instance", "East"], 1, "has no instance 'East'"),
    ],
)
def test_a_bad_request_builds_nothing(cli, flags, status, said):
    outcome = cli("build", "Top", *flags)

    assert outcome.status == status
    assert said in outcome.stderr
    assert not Run.objects.exists()
