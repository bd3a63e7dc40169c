import json
import threading
import time

import pytest

from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.agents import file_watch
from scheduling.messages import message_values

pytestmark = pytest.mark.embedded


@pytest.fixture(autouse=True)
def scans(monkeypatch):
    """Each scan that has been made, with no pause between them."""
    made, scan = [], file_watch._matching_files
    monkeypatch.setattr(file_watch, "SCAN_SECONDS", 0)
    monkeypatch.setattr("engine.agents.supervisor.LOOK_SECONDS", 0)
    monkeypatch.setattr(file_watch, "_matching_files", lambda note: made.append(note) or scan(note))
    return made


def look_again(host, scans):
    before = len(scans)
    host.until(lambda: len(scans) > before + 2 or host.job.has_ended)
    return host.job.status


def found(host):
    return [message["path"] for message in message_values(host.until_ended().output)]


def test_it_waits_for_files_of_the_size_and_emits_each(host, scans):
    (host.folder / "folder.csv").mkdir()
    (host.folder / "short.csv").write_text("1")
    host.queue(waitForFile={"path": "*.csv", "minSize": 2})
    assert look_again(host, scans) == "RUNNING"

    host.restart()
    for name in ("b.csv", "a.csv", "other.txt"):
        (host.folder / name).write_text("12")

    assert found(host) == [str(host.folder / "a.csv"), str(host.folder / "b.csv")]
    assert (host.job.status, host.job.attempts, host.spool.entries()) == ("FINISHED_OK", 1, [])


def test_a_file_counts_once_it_has_not_changed_for_so_long(host, scans, monkeypatch):
    skipped, clock = [0], time.monotonic
    monkeypatch.setattr(file_watch.time, "monotonic", lambda: clock() + skipped[0])
    growing = host.folder / "big.csv"
    growing.write_text("1")
    host.queue(waitForFile={"path": "*.csv", "stableFor": "1h"})
    look_again(host, scans)

    skipped[0] = 3000
    growing.write_text("12")
    look_again(host, scans)
    skipped[0] = 6000
    assert look_again(host, scans) == "RUNNING"

    skipped[0] = 7000
    assert found(host) == [str(growing)]


def test_tokens_are_filled_in_as_text(host):
    host.queue(waitForFile={"path": "[[KIND]]-[[$JOB NAME]]-[[$SCHEDULE DATE]]"}, properties={"KIND": "[a]"})
    for kind in ("a", "[a]"):
        (wanted := host.folder / f"{kind}-J-{host.job.run.schedule_date}").touch()

    assert found(host) == [str(wanted)]


def test_an_unknown_token_is_named(host):
    job = host.run(waitForFile={"path": "[[INBOX]]/*"})

    assert job.status == "INITIALIZATION_ERROR"
    assert "[[INBOX]] has no value" in job.description


def test_it_holds_no_slot_and_can_be_cancelled(host):
    host.night.apply(json.dumps({"kind": "Environment", "name": "default", "maxRunningJobs": 1}))
    host.queue(waitForFile={"path": "never"})
    host.night.apply("{name: Other, jobs: [{name: X, command: 'true'}]}")
    host.night.build("Other")
    host.until(lambda: host.night.run("Other").status == "COMPLETED")
    assert host.job.status == "RUNNING"

    act_on_job(host.job, Instruction("cancel"), actor="ops")

    assert host.until_ended().status == "CANCELLED"


def test_a_timeout_ends_the_wait_even_on_a_share_that_hangs(host, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(file_watch, "_matching_files", lambda note: answered.wait())
    try:
        job = host.run(waitForFile={"path": "in/*.csv"}, timeout="100ms")
    finally:
        answered.set()

    assert job.status == "FAILED"
    assert job.description == "Timed out after 100ms. No finished file matched 'in/*.csv'."


def test_a_working_directory_may_be_in_the_agents_home(host, monkeypatch):
    monkeypatch.setenv("HOME", str(host.folder))
    host.run("pwd", workingDirectory="~")

    assert host.log == f"{host.folder}\n"
