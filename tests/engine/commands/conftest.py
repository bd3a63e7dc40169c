import itertools

import pytest

from engine.services.engine_lock import take_engine_lock


@pytest.fixture
def top(night):
    night.apply("""
        name: Top
        properties: {REGION: all}
        jobs:
          - {name: K, workflow: Leaf}
          - {name: Publish, command: publish, dependsOn: K}
        ---
        name: Leaf
        subWorkflow: true
        jobs: [{name: Load, command: load}]
    """)


@pytest.fixture
def meanwhile(monkeypatch):
    """Stand in for an engine in another process: each time a command pauses, the next step is taken."""

    def between_polls(*steps):
        remaining, seconds = iter(steps), itertools.count()
        monkeypatch.setattr("engine.terminal.following.monotonic", lambda: next(seconds))
        for module in ("following", "log_stream"):
            monkeypatch.setattr(f"engine.terminal.{module}.sleep", lambda _: next(remaining)())

    with take_engine_lock():
        yield between_polls
