import random
from datetime import date, timedelta

import pytest
import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext

from deployments.environments import find_environment
from engine.presenters.documents import present_run
from scheduling.forecast import forecast
from scheduling.models import Run
from workflows.lookup import find_workflow
from workflows.rules.errors import Refusal

FRIDAY, SATURDAY, SUNDAY, MONDAY = (date(2026, 9, day) for day in (11, 12, 13, 14))
FREQUENCIES = [[], [], [], [{"every": "workday"}], [{"every": ["sat", "mon"]}], [{"day": 13, "of": "month"}]]


def days_of(name, first=FRIDAY, last=MONDAY, **options):
    return forecast(find_workflow(name), find_environment(), first, last, **options)


def warnings_of(name, **options):
    return {day.date: day.warnings for day in days_of(name, **options) if day.warnings}


def random_workflow(chance, number):
    def job(name):
        below = chance.randint(number + 1, 5)
        task = {"workflow": f"W{below}"} if chance.random() < 0.7 else {"noop": True}
        copies = [{"name": "A"}, {"name": "B"}] if chance.random() < 0.3 else []
        return {"name": name, **task, "instances": copies, "frequencies": chance.choice(FREQUENCIES)}

    instances = [{"name": "East"}, {"name": "West"}] if chance.random() < 0.4 else []
    return {
        "name": f"W{number}",
        "allowMultiInstance": bool(instances),
        "instances": instances,
        "frequencies": chance.choice(FREQUENCIES),
        "jobs": [job(name) for name in "JKL"],
    }


def tree(run):
    jobs = [{"name": job["name"], "nested_runs": list(map(tree, job["nested_runs"]))} for job in run["jobs"]]
    return {"name": run["name"], "workflow": run["workflow"], "jobs": jobs}


@pytest.mark.parametrize("seed", range(10))
def test_forecast_and_build_give_the_same_trees_and_failures(night, settings, seed):
    chance = random.Random(seed)
    night.apply(yaml.safe_dump_all(random_workflow(chance, number) for number in range(5)))
    settings.MAX_DEPTH, settings.MAX_NESTED_RUNS = chance.randint(1, 4), chance.randint(2, 12)
    windowed = find_workflow(f"W{chance.randint(1, 4)}").deployments
    windowed.update(**{chance.choice(["first_date", "last_date"]): chance.choice([SATURDAY, SUNDAY])})

    foreseen = [day.document() for day in days_of("W0")]

    built = []
    for on in (FRIDAY, SATURDAY, SUNDAY, MONDAY):
        report = night.report_of_build("W0", on=on).document()
        if runs := [tree(present_run(Run.objects.get(pk=run["id"]))) for run in report["runs"]]:
            failures = report["container_failures"]
            built.append({"date": str(on), "runs": runs, "container_failures": failures, "warnings": []})
    assert built
    assert foreseen == built


def test_a_year_only_reads_and_no_more_than_a_day_does(night):
    night.apply(
        "{name: Top, jobs: [{name: K, workflow: Leaf}]}\n---\n{name: Leaf, jobs: {name: J, noop: true}}"
    )

    with CaptureQueriesContext(connection) as day:
        days_of("Top", last=FRIDAY)
    with CaptureQueriesContext(connection) as year:
        assert len(days_of("Top", last=FRIDAY + timedelta(364))) == 365

    assert len(year) == len(day)
    assert all(query["sql"].startswith("SELECT") for query in year)


def test_dates_outside_the_deployment_are_left_out(night):
    night.apply("{name: Top, jobs: {name: J, noop: true}}")
    find_workflow("Top").deployments.update(first_date=SATURDAY, last_date=SUNDAY)

    assert [day.date for day in days_of("Top")] == [SATURDAY, SUNDAY]


def test_on_request_counts_only_for_a_build_by_hand(night):
    night.apply(
        "{name: Top, frequencies: [{every: workday}, {onRequest: true}], jobs: {name: J, noop: true}}"
    )

    assert [day.date for day in days_of("Top")] == [FRIDAY, MONDAY]
    assert len(days_of("Top", by_hand=True)) == 4


@pytest.mark.parametrize(
    ("name", "last", "message"),
    [
        ("Leaf", MONDAY, "marked as a sub-workflow"),
        ("Top", FRIDAY + timedelta(3660), "limit of 3,660"),
        ("Top", FRIDAY - timedelta(1), "before it begins"),
        ("Top", date.max, "lies between"),
    ],
)
def test_it_refuses(night, name, last, message):
    night.apply("name: Top\n---\n{name: Leaf, subWorkflow: true}")

    with pytest.raises(Refusal, match=message):
        days_of(name, last=last)


FEEDS = """
name: Feed
frequencies: [{every: workday}]
jobs: [{name: Load, workflow: Leaf}, {name: Weekly, noop: true, frequencies: [{every: [mon]}]}]
---
{name: Leaf, subWorkflow: true, jobs: {name: J, noop: true}}
---
name: Top
jobs:
  - {name: Extra, noop: true, frequencies: [{every: workday}]}
  - {name: Report, noop: true, dependsOn: [%s]}
"""


@pytest.mark.parametrize(
    ("dependency", "dates"),
    [
        ("{workflow: Feed}", [SATURDAY, SUNDAY]),
        ("{workflow: Feed, required: false}", []),
        ("{workflow: Feed, dayOffset: -1}", [SUNDAY, MONDAY]),
        ("{workflow: Feed, job: Weekly}", [FRIDAY, SATURDAY, SUNDAY]),
        ("{workflow: Feed, previous: true}", []),
        ("{workflow: Feed, job: Load, previous: true}", []),
        ("{workflow: Feed, job: Weekly, previous: true}", [FRIDAY, SATURDAY, SUNDAY, MONDAY]),
        ("{workflow: Leaf}", [SATURDAY, SUNDAY]),
        ("{workflow: Nowhere}", [FRIDAY, SATURDAY, SUNDAY, MONDAY]),
        ("{job: Extra, required: true}", [SATURDAY, SUNDAY]),
        ("Extra", []),
    ],
)
def test_it_warns_of_a_required_dependency_that_will_not_be_built(night, dependency, dates):
    night.apply(FEEDS % dependency)

    assert list(warnings_of("Top")) == dates


def test_a_run_that_exists_meets_a_dependency(night):
    night.apply(
        FEEDS.replace("workday}]\njobs", "workday}, {onRequest: true}]\njobs") % "{workflow: Feed, job: Load}"
    )
    night.build("Feed", on=SATURDAY)

    assert warnings_of("Top") == {
        SUNDAY: ["'Top\\Report' needs workflow 'Feed', which will not be built on 2026-09-13."]
    }
