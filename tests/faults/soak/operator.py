"""Somebody who keeps building trees and interfering with them, and notes all that was acknowledged."""

import itertools
from contextlib import contextmanager, suppress
from datetime import date, timedelta

from django.db import InterfaceError, OperationalError, connection

from deployments.environments import find_environment
from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.actions.runs import act_on_run
from engine.rules.actions import JOB_ACTIONS, RUN_ACTIONS
from scheduling.build import BuildRequest, build
from scheduling.models import Job, Run
from scheduling.rules.statuses import Fault, JobStatus, RunStatus
from workflows.lookup import find_workflow
from workflows.rules.errors import NotFound, Refusal

ACTOR = "soak"
OPEN_TREES = 12
FIRST_DATE = date(2015, 1, 1)
RECENT = 30
WHIMS = [
    *[(Job, action) for action in ("hold", "hold", "restart", "restart", "skip", "skip", "cancel", "kill")],
    *[(Run, action) for action in ("hold", "restart", "cancel")],
]


class Operator:
    def __init__(self, chance):
        self.built = []
        self.acknowledged = []
        self._chance = chance
        self._dates = (FIRST_DATE + timedelta(days) for days in itertools.count())
        self._numbers = itertools.count(1)

    def keep_trees_coming(self):
        with _unanswered():
            if Run.objects.filter(parent_job=None, finished_at=None).count() < OPEN_TREES:
                request = BuildRequest(find_workflow("Night"), find_environment("default"), next(self._dates))
                self.built.append(build(request, actor=ACTOR).runs[0].id)

    def interfere(self):
        model, action = self._chance.choice(WHIMS)
        allowed = (JOB_ACTIONS if model is Job else RUN_ACTIONS)[action]
        with _unanswered():
            if rows := list(model.objects.filter(status__in=allowed).order_by("-pk")[:RECENT]):
                self._act(self._chance.choice(rows), action)

    def lift_holds(self):
        with _unanswered():
            runs = Run.objects.filter(status=RunStatus.ON_HOLD)
            for held in [*runs, *Job.objects.filter(status=JobStatus.ON_HOLD)]:
                self._act(held, "release")

    def resolve_unknown_outcomes(self, share=1.0):
        with _unanswered():
            for job in Job.objects.filter(status=JobStatus.FAILED, fault=Fault.UNKNOWN):
                if self._chance.random() < share:
                    self._act(job, self._chance.choice(["restart", "mark-ok"]))

    def _act(self, row, action):
        reason = f"Action {next(self._numbers)}"
        act = act_on_job if isinstance(row, Job) else act_on_run
        # The engine may have moved on since the row was chosen.
        with suppress(Refusal, NotFound):
            act(row, Instruction(action, reason), actor=ACTOR)
            self.acknowledged.append((action, reason))


@contextmanager
def _unanswered():
    """What the database did not answer was not acknowledged, and may or may not have happened."""
    try:
        yield
    except (InterfaceError, OperationalError):
        connection.close()
