import pytest

from deployments.models import Deployment
from engine.presenters.tree import RunTree
from engine.terminal.drawing import draw
from engine.terminal.outline import fitted, outline
from scheduling.models import Run

pytestmark = pytest.mark.usefixtures("top")


def test_list_shows_the_top_level_runs_of_a_date_without_jobs(cli, night):
    night.build("Top")

    [listed] = cli("runs", "list", "--json").json

    assert listed["name"] == "Top" and "jobs" not in listed
    assert r"Top\K" in cli("runs", "list", "--nested").stdout
    assert cli("runs", "list", "--date", "2026-09-12", "--json").json == []


def test_show_draws_the_whole_tree_before_it_starts(cli, night):
    night.build("Top")

    lines = cli("runs", "show", "Top").stdout.splitlines()

    assert "├─ K [Leaf]" in lines[1] and "│  └─ Load" in lines[2]
    assert "Waiting for 'K' to succeed." in lines[3]


@pytest.mark.parametrize("typed", [r"Top\K", r"TOP\k", "top_k[leaf]"])
def test_a_nested_run_is_found_by_path_or_full_name_in_any_case(cli, night, typed):
    night.build("Top")

    assert cli("runs", "show", typed, "--json").json["id"] == night.run("Top/K").pk


@pytest.mark.parametrize(
    ("typed", "said"),
    [("9" * 5000, "There is no run 99"), ("0", "There is no run 0"), ("Tpo", "in 'default' on 2026-09-11")],
    ids=["huge", "zero", "misspelt"],
)
def test_a_run_that_does_not_exist_is_not_found(cli, typed, said):
    error = cli("runs", "show", typed, "--json").json["error"]

    assert error["code"] == "not_found"
    assert said in error["message"]


def test_a_path_that_can_be_read_two_ways_is_refused_with_the_ids(cli, night):
    night.apply(r"{name: 'Top\K', jobs: [{name: Load, command: load}]}")
    night.build("Top")
    namesake = night.build(r"Top\K")

    assert f"is {namesake.pk}" in cli("runs", "show", r"Top\K").stderr
    assert "2 jobs match" in cli("jobs", "logs", r"Top\K\Load").stderr


@pytest.mark.parametrize(("failing", "status"), [([], 0), (["Top/K/Load"], 1)])
def test_wait_prints_the_run_as_show_does_and_exits_with_the_outcome(cli, night, meanwhile, failing, status):
    night.build("Top")
    meanwhile(lambda: night.run_all(failing))

    outcome = cli("runs", "wait", "Top")

    assert (outcome.status, outcome.stdout) == (status, cli("runs", "show", "Top").stdout)


def test_wait_gives_up_at_its_timeout(cli, night):
    outcome = cli("runs", "wait", night.build("Top").pk, "--timeout", 0, "--json")

    assert (outcome.status, outcome.json["status"]) == (3, "WAIT_TO_START")


def test_expand_and_delete_report_what_they_did(cli, night):
    Deployment.objects.filter(workflow__name="Leaf").update(active=False)
    night.build("Top")
    Deployment.objects.update(active=True)

    assert "1 container expanded, 1 nested run" in cli("runs", "expand", "Top").stdout
    assert "Deleted Top" in cli("runs", "delete", "Top").stdout
    assert not Run.objects.exists()


def test_a_tree_too_tall_for_the_screen_keeps_what_failed_and_what_runs(night):
    containers = ", ".join(f"{{name: K{number}, workflow: Leaf}}" for number in range(12))
    run = night.start(f"{{name: Wide, jobs: [{containers}]}}")
    for number in range(11):
        night.finish(f"Wide/K{number}/Load", int(number == 7))

    rows = fitted(outline(RunTree(run)), 5)

    assert [row.label for row in rows] == ["Wide", "K7 [Leaf]", "Load", "K11 [Leaf]", "Load"]
    assert max(line.cell_len for line in draw(rows, width=50)) == 50
