"""A hint as `send` writes it, through a real Redis, to a worker's strategy."""

from types import SimpleNamespace

import pytest
from celery.concurrency.solo import TaskPool

from config.celery import make_app, publisher, send
from engine.services.hint_strategy import straight_to_the_pool
from tests.support.servers import RedisServer

pytestmark = pytest.mark.postgres


@pytest.fixture
def broker(settings):
    with RedisServer() as redis:
        settings.BROKER_URL, settings.EMBEDDED_BROKER = redis.url(), False
        publisher.cache_clear()
        yield redis
    publisher.cache_clear()


def deliver(work):
    app = make_app("passes")
    with app.connection_for_read() as connection:
        message = connection.default_channel.basic_get("passes", no_ack=True)
    task = SimpleNamespace(name=message.headers["task"], run=work)
    straight_to_the_pool(task, app, SimpleNamespace(pool=TaskPool(app=app)))(message, None)


def test_a_hint_arrives_with_its_arguments_also_after_redis_has_restarted(broker):
    calls = []
    send("passes", "nestflow.deliver", ("earlier",))
    broker.kill()
    broker.start()

    send("passes", "nestflow.deliver", ('é "x"', 7))
    deliver(lambda *arguments: calls.append(arguments))

    assert calls == [('é "x"', 7)]


def test_a_task_that_raises_is_logged_and_does_not_end_its_worker(broker, caplog):
    send("passes", "nestflow.tick", ())
    deliver(lambda: 1 / 0)

    assert "nestflow.tick raised" in caplog.text
    assert "ZeroDivisionError" in caplog.text
