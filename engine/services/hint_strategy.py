"""How a Celery worker takes a message. Its own strategy serves results, retries and revocation, and a hint has none."""

import logging
from collections.abc import Callable
from typing import Any

from celery import Celery, Task

logger = logging.getLogger(__name__)


def straight_to_the_pool(task: Task, app: Celery, consumer: Any) -> Callable[..., None]:
    def run(*args: Any) -> None:
        try:
            task.run(*args)
        except Exception:
            logger.exception("Task %s raised.", task.name)

    def take(message: Any, *_: object) -> None:
        args, _options, _links = message.decode()
        consumer.pool.apply_async(run, args, callback=lambda _: None)

    return take
