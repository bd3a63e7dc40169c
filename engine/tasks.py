"""The Celery tasks. Each only looks at the database, so one that is lost, late or doubled does no harm."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from config.hints import Queue, hint, wake
from deployments.models import Environment
from engine import build_beneath as builder
from engine import escalation, notify, reaper, unclaimed
from engine.agents.supervisor import Supervisor
from engine.alarm import watch
from engine.clock_step import recover_from_step_back
from engine.events.applying import apply_pending
from engine.health import heartbeat
from engine.health import watch_agents as agent_watch
from engine.health.good_passes import GoodPasses
from engine.models import Pulse
from engine.morning import sending
from engine.pass_time import PassTime
from engine.passes import run_pass as passes
from engine.services.coalescing import Coalescer
from engine.services.outages import surviving_outage
from engine.step_ahead import StepWatch
from scheduling import build_queue, learning, nightly
from scheduling.clear_away import clear_away

# Task, queue and seconds between runs. Each also runs when a scheduler starts.
TIMERS = [
    ("tick", Queue.PASSES, 0.5),
    ("reap", Queue.PASSES, 2.0),
    ("move_unclaimed", Queue.PASSES, 1.0),
    ("apply_events", Queue.BUILDS, 1.0),
    ("build_queued", Queue.BUILDS, 1.0),
    ("reconcile", Queue.BUILDS, 60.0),
    ("learn_durations", Queue.BUILDS, 10.0),
    ("tidy_up", Queue.BUILDS, 3600.0),
    ("follow_up", Queue.PASSES, 2.0),
    ("find_deliveries", Queue.NOTIFICATIONS, 2.0),
    ("send_reports", Queue.PREDICTIONS, 10.0),
    ("watch_agents", Queue.NOTIFICATIONS, 5.0),
    ("watch_deadlines", Queue.PREDICTIONS, 5.0),
]
NIGHTLY_TIMER = ("nightly_build", Queue.BUILDS, 10.0)
HEARTBEAT_TIMER = ("send_heartbeat", Queue.HEARTBEAT, 5.0)

STRATEGY = "engine.services.hint_strategy:straight_to_the_pool"

# The agent that this process hosts, if any.
supervisors: list[Supervisor] = []
_running = Coalescer()
_pass_time = PassTime()
_good_passes = GoodPasses()
_step_watch = StepWatch()
_whole_pass_wanted: set[int] = set()


def task(work: Callable[..., None]) -> Callable[..., None]:
    """Register `work` with Celery. Calls with equal arguments coalesce, so a backlog costs one run."""

    @wraps(work)
    def coalesced(*args: Any) -> None:
        with surviving_outage():
            _running.run((work, args), partial(work, *args))

    return _registered(coalesced)


def _registered(work: Callable[..., None]) -> Callable[..., None]:
    shared_task(name=f"nestflow.{work.__name__}", typing=False, Strategy=STRATEGY)(work)
    return work


@_registered
def run_pass(environment_id: int) -> None:
    # Noted before it coalesces, or a stream of reports could put it off for ever.
    _whole_pass_wanted.add(environment_id)
    follow_reports(environment_id)


@task
def follow_reports(environment_id: int) -> None:
    whole = environment_id in _whole_pass_wanted
    if whole:
        _whole_pass_wanted.remove(environment_id)
    _step_watch.allow_for_step()
    with _pass_time.measuring():
        (passes.run_pass if whole else passes.follow_reports)(environment_id)
    if whole:
        _good_passes.note(environment_id)


@task
def tick() -> None:
    for environment_id in _environments():
        wake(environment_id)


@task
def build_beneath(job_id: int) -> None:
    _step_watch.allow_for_step()  # It ends with a pass.
    builder.build_beneath(job_id)


@task
def build_queued() -> None:
    build_queue.build_queued()


@task
def apply_events() -> None:
    apply_pending()


@task
def reap() -> None:
    recover_from_step_back()
    now = timezone.now()
    reaper.give_up_on_silent_agents(now, platform_up_since=Pulse.beat(now))
    reaper.void_unclaimed(now)
    _pass_time.publish()
    _good_passes.publish()


@task
def move_unclaimed() -> None:
    unclaimed.move_unclaimed(timezone.now())


@task
def reconcile() -> None:
    for environment_id in _environments():
        reaper.reconcile(environment_id)


@task
def learn_durations() -> None:
    for environment_id in _environments():
        learning.catch_up(environment_id)


@task
def tidy_up() -> None:
    """Deletes the sign-ins that have run out, and what an interrupted retention has left."""
    SessionStore.clear_expired()
    for environment_id in _environments():
        clear_away(environment_id)


@task
def nightly_build() -> None:
    for environment in Environment.objects.all():
        nightly.build_if_due(environment)


@task
def watch_deadlines() -> None:
    for environment in Environment.objects.all():
        watch.watch_deadlines(environment)


@task
def send_reports() -> None:
    sending.send_due_reports()


@task
def watch_agents() -> None:
    agent_watch.watch_agents()


@task
def send_heartbeat() -> None:
    heartbeat.send_if_due()


@task
def follow_up() -> None:
    escalation.follow_up()


@task
def find_deliveries() -> None:
    for receiver in notify.receivers_due():
        hint(Queue.NOTIFICATIONS, "deliver", receiver)


@task
def deliver(receiver: str) -> None:
    notify.deliver(receiver)


@task
def launch() -> None:
    for supervisor in supervisors:
        supervisor.launch_queued()


@task
def check_in() -> None:
    for supervisor in supervisors:
        supervisor.ask_to_check_in()


def _environments() -> list[int]:
    return list(Environment.objects.values_list("pk", flat=True))
