"""The pass that a report asks for does all that a whole one would, and reads less."""

import json
import os

import pytest
from django.db import transaction

from benchmarks.waits import CROWDS
from config import hints
from deployments.environments import find_environment
from engine import tasks
from engine.passes import run_pass as passes
from engine.passes.run_pass import follow_reports, run_pass
from scheduling.models import Job, Run
from tests.engine.passes.test_cost_of_waiters import apply, start
from tests.engine.test_random_nights import STEPS, RandomNight
from tests.support.boards import board_checked
from tests.support.reads import counting_reads

PAIR = "{name: W, jobs: [{name: A, command: a}, {name: B, command: b}]}"


def follow(night, path):
    night.report(night.attempt(path))
    with board_checked():
        follow_reports(find_environment().pk)


def test_a_report_asks_for_it(night, monkeypatch):
    night.start(PAIR)
    asked = []
    monkeypatch.setattr(hints, "hint", lambda *hint: asked.append(hint))

    night.report(night.attempt("W/A"))

    assert asked == [("passes", "follow_reports", find_environment().pk)]


def claimed_but_not_seen(night, text):
    night.build(night.apply(text).workflows[0].name)
    night.one_pass()
    night.claim()


def test_it_leaves_a_claim_to_the_next_whole_pass(night):
    claimed_but_not_seen(night, PAIR)

    follow(night, "W/A")
    assert night.statuses("W") == {"A": "FINISHED_OK", "B": "STARTING"}
    assert night.transitions(night.job("W/A")) == ["STARTING", "RUNNING", "FINISHED_OK"]

    night.one_pass()
    assert night.status("W/B") == "RUNNING"


def test_a_timer_makes_it_whole_so_a_claimed_job_is_judged_as_running(night):
    claimed_but_not_seen(night, PAIR.replace("command: b", "command: b, lateToFinish: '20:01'"))
    night.clock.shift(120)

    follow(night, "W/A")

    assert (night.status("W/B"), bool(night.job("W/B").late)) == ("RUNNING", True)


def test_it_gives_the_next_run_its_turn(night):
    line = {
        "name": "L",
        "exclusive": True,
        "allowMultiInstance": True,
        "jobs": [{"name": "A", "command": "a"}],
    }
    first, second = night.start(json.dumps(line)), night.build("L")
    night.settle()
    assert not second.jobs.get().tries.exists()

    night.report(first.jobs.get().tries.get())
    follow_reports(first.environment_id)

    assert second.jobs.get().status == "STARTING"


@pytest.mark.parametrize(
    "awaited", ["two units of a resource", "units that their containers have lent", "their turn"]
)
def test_it_asks_nothing_about_jobs_that_the_report_cannot_free(night, awaited):
    def statements(*builds):
        with transaction.atomic():
            apply(night, *crowd.workflows(20), **crowd.environment)
            start(night, *builds, "chain")
            night.report(night.attempt("chain/job0"))
            with counting_reads() as reads:
                follow_reports(find_environment().pk)
            assert night.status("chain/job1") == "STARTING"
            transaction.set_rollback(True)
        return reads.statements

    crowd = CROWDS[awaited]
    assert statements(*crowd.builds) == statements()


def test_a_stream_of_reports_does_not_put_off_a_whole_pass(monkeypatch):
    taken = []

    def narrow(environment_id):
        taken.append("narrow")
        if len(taken) == 1:  # As other workers would, while this pass runs.
            tasks.run_pass(environment_id)
            tasks.follow_reports(environment_id)

    def whole(environment_id):
        taken.append("whole")
        if len(taken) == 2:
            tasks.follow_reports(environment_id)

    monkeypatch.setattr(passes, "follow_reports", narrow)
    monkeypatch.setattr(passes, "run_pass", whole)
    tasks.follow_reports(7)

    assert taken == ["narrow", "whole", "narrow"]


class ComparingNight(RandomNight):
    compared = 0

    def end_a_command(self):
        self.night.settle()
        super().end_a_command()
        with transaction.atomic():
            run_pass(self.environment.pk)
            expected = self.state()
            transaction.set_rollback(True)
        with board_checked():
            follow_reports(self.environment.pk)
        assert self.state() == expected
        self.compared += 1

    def state(self):
        jobs = Job.objects.order_by("pk").values_list("name", "status", "lane", "holding", "due_at")
        return list(jobs), list(Run.objects.order_by("pk").values_list("path", "status", "placed"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 3))))
def test_it_ends_where_a_whole_pass_would(night, seed):
    random_night = ComparingNight(night, seed)
    for _ in range(STEPS):
        random_night.step()

    assert random_night.compared
