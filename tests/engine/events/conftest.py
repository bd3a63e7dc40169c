import pytest

from deployments.environments import find_environment
from engine.events.send import send_event


@pytest.fixture
def send(night):
    def send(text, environment="default"):
        event = send_event(text, find_environment(environment), actor="ops")
        night.settle()
        return event

    return send
