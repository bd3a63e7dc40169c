import json
import threading

import pytest

from engine.agents import claims, supervisor
from tests.support.waiting import wait_until

pytestmark = pytest.mark.embedded


@pytest.fixture
def launching(host, monkeypatch):
    """Of two quick commands the first has ended, and the second's launch waits for the event. Gives the reports too."""
    jobs = [{"name": name, "command": "true"} for name in "AB"]
    host.night.apply(json.dumps({"name": "P", "jobs": jobs}))
    host.night.build("P")
    host.night.one_pass()
    reports, go_on, launch = [], threading.Event(), supervisor.launch
    launched = []

    def has_ended(watch):
        watch.look()
        return watch.report

    def slowly(*arguments):
        if launched:
            go_on.wait()
        watch = launch(*arguments)
        wait_until(lambda: has_ended(watch), "the command")
        launched.append(watch)
        return watch

    monkeypatch.setattr(supervisor, "launch", slowly)
    monkeypatch.setattr(claims, "report", lambda outcomes, _: reports.append(len(outcomes)))
    monkeypatch.setattr(host.supervisor, "check_in", lambda: None)
    thread = threading.Thread(target=host.supervisor._launch_aside, args=[host.supervisor._claim()])
    thread.start()
    wait_until(lambda: host.supervisor._watches, "the first launch")
    yield go_on, reports
    go_on.set()
    thread.join()


def test_commands_that_end_while_others_are_launched_are_reported_with_them(host, launching, monkeypatch):
    go_on, reports = launching
    monkeypatch.setattr(supervisor, "GATHER_SECONDS", 60)
    threading.Timer(0.1, go_on.set).start()

    host.supervisor.step()

    assert reports == [2]


def test_a_launch_that_hangs_does_not_keep_a_result_back(host, launching):
    host.supervisor.step()

    assert launching[1] == [1]
