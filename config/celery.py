"""Celery's configuration. A message is only a hint to look at the database, so none is ever acknowledged."""

import json
import socket
import uuid
from functools import cache
from typing import Any

from celery import Celery
from django.conf import settings
from kombu import Queue

from config.broker_url import read_broker_url

KEY_PREFIX = "nestflow:"
CONNECT_SECONDS = 2
# A consumer only listens, so nothing else tells it that Redis's host has vanished. The default is two hours.
KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 11_000}


def make_app(*queues: str) -> Celery:
    """A Celery app that consumes `queues`. Workers that share a process need one each."""
    app = Celery("nestflow", set_as_current=False, fixups=[])
    app.conf.update(
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_connect_timeout": CONNECT_SECONDS,
            "socket_timeout": 5 * CONNECT_SECONDS,
            "socket_keepalive": True,
            "socket_keepalive_options": {
                getattr(socket, name): value for name, value in KEEPALIVE.items() if hasattr(socket, name)
            },
            "global_keyprefix": KEY_PREFIX,
            "ack_emulation": False,
            "priority_steps": [0],
            "max_retries": 0,
        },
        task_queues=[Queue(name, routing_key=name, no_ack=True) for name in queues] or None,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_disable_rate_limits=True,
        result_expires=None,
    )
    if settings.EMBEDDED_BROKER:
        app.conf.update(broker_url="memory://localhost", broker_transport="config.memory_transport:Transport")
    else:
        _point_at_redis(app)
    return app


def _point_at_redis(app: Celery) -> None:
    broker = read_broker_url(settings.BROKER_URL)
    app.conf.broker_url = broker.celery_url
    if broker.master_name:
        app.conf.broker_transport_options.update(
            master_name=broker.master_name,
            sentinel_kwargs={
                "password": broker.sentinel_password or None,
                "socket_connect_timeout": CONNECT_SECONDS,
                "socket_timeout": CONNECT_SECONDS,
                # redis-py would try a dead sentinel again and again before it asked the next.
                "retry": None,
            },
        )


@cache
def publisher() -> Celery:
    return make_app()


def send(queue: str, task: str, args: tuple[Any, ...]) -> None:
    """The least that Celery's message protocol asks. `send_task` adds routing and tracing, at twice the cost."""
    tag = uuid.uuid4().hex
    headers = {"lang": "py", "task": task, "id": tag, "ignore_result": True}
    if settings.EMBEDDED_BROKER:
        with publisher().producer_pool.acquire(block=True) as producer:
            producer.publish([args, {}, {}], routing_key=queue, headers=headers, serializer="json")
        return
    message = {
        "body": json.dumps([args, {}, {}]),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": headers,
        "properties": {"delivery_tag": tag, "delivery_info": {"exchange": "", "routing_key": queue}},
    }
    _redis_of(publisher()).lpush(queue, json.dumps(message))


@cache
def _redis_of(app: Celery) -> Any:
    """Kombu's own client, kept. A producer would make a new one for each message."""
    with app.connection_for_write().default_channel.conn_or_acquire() as redis:
        return redis


def try_redis() -> None:
    """Raise what a hint would meet. A push to a list that does not exist is a write that changes nothing."""
    with publisher().connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        connection.default_channel.client.lpushx(f"{KEY_PREFIX}doctor", "")
