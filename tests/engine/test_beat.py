from datetime import UTC, datetime

import pytest
from celery.schedules import schedule

from config.celery import make_app
from engine.services.workers import Timers


def test_beat_sleeps_through_the_last_moments_before_a_timer():
    app = make_app()
    soon = schedule(0.005, nowfun=lambda: datetime(2027, 1, 4, tzinfo=UTC), app=app)
    app.conf.beat_schedule = {"tick": {"task": "nestflow.tick", "schedule": soon}}

    assert Timers(app).tick() == pytest.approx(0.005, abs=1e-4)
