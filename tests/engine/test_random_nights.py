"""Random trees, through random outcomes, actions and clock steps. TEST_SEEDS=500 makes a long run of it."""

import contextlib
import os
import random

import pytest

from deployments.environments import find_environment
from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.actions.runs import act_on_run
from engine.invariants import violations
from engine.models import Attempt
from engine.passes.places import busy_runs
from engine.rules.actions import job_actions, run_actions
from engine.rules.attempts import ON_AGENT, Ending
from scheduling.board import locked_board
from scheduling.delete import delete_run
from scheduling.models import Job, Run
from scheduling.rules.statuses import FAILED, Fault
from tests.support.random_trees import RESOURCES, random_definitions
from tests.support.witness import Witness
from workflows.rules.errors import Refusal

STEPS = 40


class RandomNight:
    def __init__(self, night, seed):
        self.night, self.chance = night, random.Random(seed)
        night.apply(random_definitions(self.chance))
        self.environment = find_environment()
        self.witness = Witness(self.environment.max_running_jobs, RESOURCES)
        for name in ("W0a", "W0b"):
            night.build(name, input=["1", "2"])

    def step(self):
        moves = [
            self.end_a_command,
            self.act_on_a_job,
            self.act_on_a_run,
            self.let_time_pass,
            self.delete_a_run,
        ]
        (move,) = self.chance.choices(moves, [45, 30, 10, 14, 1])
        cause = ()
        with contextlib.suppress(Refusal):
            cause = move() or ()
        # Sometimes the next move finds attempts that are queued and not yet claimed.
        self.night.one_pass() if self.chance.random() < 0.2 else self.night.settle()
        self.check(*cause)

    def check(self, *cause):
        self.witness.watch(*cause)
        self.witness.check_capacity()
        with locked_board(self.environment.pk) as board:
            assert list(violations(board)) == []
        if limit := self.environment.max_running_runs:
            active = Job.objects.filter(tries__open=True).select_related("run")
            tops = {job.run.top_id for job in active}
            assert tops <= busy_runs(self.environment.pk)
            assert Run.objects.filter(pk__in=tops, forced=False, depth=0).count() <= limit

    def end_a_command(self):
        if attempts := self.running():
            attempt = self.chance.choice(attempts)
            if attempt.stop and self.chance.random() < 0.8:
                self.night.report(attempt, 143, ending=Ending.STOPPED)
            else:
                (ending,) = self.chance.choices(
                    [Ending.EXITED, Ending.NOT_LAUNCHED, Ending.UNKNOWN], [92, 4, 4]
                )
                emits = range(self.chance.randint(0, 2))
                self.night.report(attempt, int(self.chance.random() < 0.35), ending=ending, emits=emits)

    def act_on_a_job(self):
        jobs = list(Job.objects.order_by("pk"))
        failed = [job for job in jobs if job.status in FAILED]
        if not jobs:
            return None
        job = self.chance.choice(failed if failed and self.chance.random() < 0.5 else jobs)
        action = self.chance.choice(job_actions(job.status))
        mode = self.chance.choice([None, "failed", "all", "rebuild"]) if job.embeds else None
        force, now = self.chance.random() < 0.7, self.chance.random() < 0.5
        act_on_job(job, Instruction(action, "why not", force=force, mode=mode, now=now), actor="ops")
        return action, job.pk

    def act_on_a_run(self):
        if runs := list(Run.objects.order_by("pk")):
            run = self.chance.choice(runs)
            allowed = [
                each
                for each in run_actions(run.status, nested=run.is_nested)
                if each not in ("expand", "delete")
            ]
            if allowed:
                instruction = Instruction(
                    self.chance.choice(allowed), "why not", True, drain=self.chance.random() < 0.3
                )
                act_on_run(run, instruction, actor="ops")

    def delete_a_run(self):
        if run := Run.objects.filter(parent_job=None).order_by("pk").first():
            delete_run(run, actor="ops")

    def let_time_pass(self):
        self.night.wait(self.chance.choice(["1m", "6m", "21m"]))

    def running(self):
        return list(Attempt.objects.filter(state__in=ON_AGENT).order_by("job_id"))

    def wind_down(self):
        """Lift holds, resolve unknown outcomes and let every command succeed."""
        for _ in range(300):
            self.night.settle()
            if not Run.objects.filter(finished_at=None).exists():
                return
            for run in Run.objects.filter(status="ON_HOLD").order_by("pk"):
                with contextlib.suppress(Refusal):
                    act_on_run(run, Instruction("release"), actor="ops")
            unknown = Job.objects.filter(fault=Fault.UNKNOWN).order_by("-run__depth", "pk")
            for action, jobs in [
                ("release", Job.objects.filter(status="ON_HOLD").order_by("pk")),
                ("mark-failed", unknown),
            ]:
                for job in jobs:
                    with contextlib.suppress(Refusal):
                        act_on_job(job, Instruction(action, "to finish", force=True), actor="ops")
            for attempt in (running := self.running()):
                self.night.report(attempt, ending=Ending.STOPPED if attempt.stop else Ending.EXITED)
            if not running:
                self.night.wait("5m")
            self.night.settle()
            self.check()
        stuck = Job.objects.filter(finished_at=None).values_list(
            "pk", "run__name", "name", "status", "waiting_reason"
        )
        raise AssertionError("\n".join(map(str, stuck)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 8))))
def test_a_night_keeps_its_promises_whatever_happens(night, seed):
    random_night = RandomNight(night, seed)
    for _ in range(STEPS):
        random_night.step()
    random_night.wind_down()

    assert not Job.objects.filter(holding=True).exclude(fault=Fault.UNKNOWN).exists()
    assert not Attempt.objects.filter(open=True).exists()
