"""An agent's `wait` is held without a thread, and answered when there is something to say."""

import queue
import threading
from contextlib import ExitStack, suppress
from datetime import timedelta

import psutil
import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from config import celery, doorbell, hints
from engine.agent_tokens import add_agent
from engine.agents.claims import claim_orders
from engine.services import waiting_room
from scheduling.models import Agent
from tests.support.idle_agents import SPOOL, WaitCall, add_idle_agents
from tests.support.servers import RedisServer
from tests.support.waiting import PATIENCE, wait_until

WORK = "{name: work, jobs: [{name: a, command: 'true', pool: idle0}]}"


class Call:
    def __init__(self, room, token, spool=SPOOL):
        self.token, self.spool, self.closed, self.fate = token, spool, False, "held"
        room.enter(self)

    def has_hung_up(self):
        return self.closed

    def answer(self):
        self.fate = "answered"

    def drop(self):
        self.fate = "dropped"


@pytest.fixture
def room(night):
    Agent.objects.all().delete()
    return waiting_room.WaitingRoom()


def step(room, *, whole_round=False):
    room._next_round = 0 if whole_round else float("inf")
    room.step()


def queue_work(night):
    night.build(night.apply(WORK).workflows[0].name)
    night.one_pass()
    return Agent.objects.get(name="idle0")


@pytest.mark.parametrize("rung", [True, False])
def test_work_ends_its_agents_wait_by_a_ring_or_at_the_next_round(night, room, rung):
    mine, other = (Call(room, token) for token in add_idle_agents(2))
    step(room)
    agent = queue_work(night)
    step(room)
    assert mine.fate == "held"

    if rung:
        room.ring(agent.pk)
    step(room, whole_round=not rung)
    assert (mine.fate, other.fate) == ("answered", "held")


def test_queued_work_is_told_at_once_and_a_stop_only_once(night, room):
    (token,) = add_idle_agents(1)

    def fate():
        call = Call(room, token)
        step(room)
        return call.fate

    agent = queue_work(night)
    assert fate() == "answered"
    claim_orders(agent)
    assert fate() == "held"
    night.one_pass()
    night.act("kill", "work/a")
    assert [fate(), fate()] == ["answered", "held"]


def test_one_statement_keeps_all_alive_but_those_that_hung_up(night, room):
    calls = [Call(room, token) for token in add_idle_agents(5)]
    step(room)
    calls[0].closed = True
    night.clock.shift(timedelta(minutes=1))
    with CaptureQueriesContext(connection) as queries:
        step(room, whole_round=True)

    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1
    assert [agent.is_alive(timezone.now()) for agent in Agent.objects.all()] == [False, *[True] * 4]
    assert [call.fate for call in calls] == ["dropped", *["held"] * 4]


def test_a_call_that_will_be_refused_is_not_held(room):
    tokens = add_idle_agents(4)
    strangers = [Call(room, "wrong"), Call(room, tokens[0], spool="another")]
    calls = [Call(room, token) for token in tokens]
    step(room)
    assert [call.fate for call in strangers + calls] == ["answered"] * 2 + ["held"] * 4

    add_agent("idle0", actor="tester")
    Agent.objects.filter(name="idle1").update(revoked=True)
    Agent.objects.filter(name="idle2").update(spool="successor")
    step(room, whole_round=True)
    assert [call.fate for call in calls] == ["answered"] * 3 + ["held"]


def test_a_call_is_answered_when_its_time_is_up(room, monkeypatch):
    monkeypatch.setattr(waiting_room, "HOLD_SECONDS", (0, 0))
    call = Call(room, *add_idle_agents(1))
    step(room, whole_round=True)
    assert call.fate == "answered"


def test_no_call_is_forgotten_when_the_database_fails(room, monkeypatch):
    def fail(_):
        raise OperationalError("gone")

    first, second = add_idle_agents(2)
    held = Call(room, first)
    step(room)
    monkeypatch.setattr(waiting_room, "agent_for_token", fail)
    monkeypatch.setattr(connection, "close", lambda: None)
    arriving = Call(room, second)
    step(room)
    assert (held.fate, arriving.fate) == ("answered", "answered")


def test_work_and_stops_ring_the_bell_and_fill_no_queue(
    night, room, monkeypatch, django_capture_on_commit_callbacks
):
    rung, queues = [], []
    monkeypatch.setattr(hints.hosting, "is_set", lambda: True)
    monkeypatch.setattr(doorbell, "publish", rung.append)
    monkeypatch.setattr(celery, "send", lambda name, *_: queues.append(name))
    add_idle_agents(1)
    with django_capture_on_commit_callbacks(execute=True):
        agent = queue_work(night)
        claim_orders(agent)
        night.one_pass()
        night.act("kill", "work/a")

    assert rung == [agent.pk, agent.pk]
    assert hints.agent_queue(agent.pk) not in queues


@pytest.mark.postgres
def test_every_listener_hears_a_ring_through_redis(settings):
    def listen(heard):
        with suppress(Exception):  # It ends with the server.
            doorbell.listen_to_redis(heard.put)

    listeners = [queue.SimpleQueue(), queue.SimpleQueue()]
    with RedisServer() as redis, ExitStack() as stack:
        settings.EMBEDDED_BROKER, settings.BROKER_URL = False, redis.url()
        celery.publisher.cache_clear()
        stack.callback(celery.publisher.cache_clear)
        for heard in listeners:
            threading.Thread(target=listen, args=[heard], daemon=True).start()
        wait_until(
            lambda: doorbell.publish(7) or not any(heard.empty() for heard in listeners), "both to hear"
        )
    assert [heard.get(timeout=PATIENCE) for heard in listeners] == [7, 7]


def test_200_idle_agents_take_no_threads_or_connections(installation):
    def shell(code):
        root = __file__.rpartition("/tests/")[0]
        outcome = installation.run("shell", "-v0", "-c", f"import sys; sys.path.append({root!r}); {code}")
        assert outcome.status == 0, str(outcome)
        return outcome.stdout.split()

    def sockets(state):
        return sum(each.laddr.port == up.port and each.status == state for each in process.net_connections())

    tokens = shell("from tests.support.idle_agents import add_idle_agents; print(*add_idle_agents(200))")
    up = installation.serve("up")
    process = psutil.Process(up.process.pid)
    threads, files = process.num_threads(), process.num_fds()
    with ExitStack() as stack:
        calls = [WaitCall(up.port, token) for token in tokens]
        for call in calls:
            stack.callback(call.close)
        # Calls are admitted in turn, so by this answer all the others are held.
        assert WaitCall(up.port, "wrong").answer()[0] == 401
        assert up.status_of("/readyz") == 200
        assert not any(call.is_answered() for call in calls)
        assert sockets(psutil.CONN_ESTABLISHED) >= 200
        # The scheduler's and the web server's threads start, and connect, as they are needed.
        assert process.num_threads() < threads + 15
        assert process.num_fds() < files + 200 + 50

        shell(
            "from engine.apply import apply; from pathlib import Path; "
            "from django.core.management import call_command; "
            "Agent.objects.filter(token_digest='').update(drained=True); "
            f"apply([Path({str(installation.write('work.yaml', WORK))!r})], actor='t', deploy_to='default'); "
            "call_command('build', 'work')"
        )
        # On a slow machine the first call's time may be up already.
        news = (200, {"result": {"claim": True, "check_in": False}})
        assert calls[0].answer() == news or WaitCall(up.port, tokens[0]).answer() == news
    wait_until(lambda: sockets(psutil.CONN_CLOSE_WAIT) == 0, "the server to close its ends")
    assert "Traceback" not in up.outcome.stderr
