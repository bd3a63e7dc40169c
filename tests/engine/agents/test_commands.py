import os

import pytest

from engine.agents import command_watch, log_shipping
from engine.models import Attempt
from tests.support.waiting import wait_until

pytestmark = pytest.mark.embedded


def test_output_and_exit_status_are_kept_and_the_spool_is_left_empty(host):
    job = host.run("echo out; echo err >&2; exit 7")

    assert (job.status, job.exit_code, job.attempts) == ("FAILED", 7, 1)
    assert host.log == "out\nerr\n"
    assert host.spool.entries() == []


def test_a_command_has_a_process_group_of_its_own_and_its_output_can_be_read_live(host):
    host.queue("echo begun; sleep 60")
    host.until(lambda: host.job.status == "RUNNING" and host.log == "begun\n")

    groups = {os.getpgid(process.pid) for process in host.processes()}
    assert len(groups) == 1
    assert os.getpgid(0) not in groups


def test_values_arrive_as_variables_and_nothing_else_of_the_agent_s_does(host, monkeypatch):
    monkeypatch.setenv("AGENT_PASSWORD", "hunter2")
    monkeypatch.setenv("NESTFLOW_JOB_SECRET_UNASKED", "hunter3")
    host.run('echo "$VALUE"; env', properties={"VALUE": "$(touch planted); `touch planted`"})

    assert host.log.startswith("$(touch planted); `touch planted`\n")
    assert "hunter" not in host.log
    assert {"PATH", "HOME", "USER", "LANG", "TZ"} <= {
        line.partition("=")[0] for line in host.log.splitlines()
    }
    assert not (host.folder / "planted").exists()


def test_a_secret_is_masked_even_when_it_is_printed_in_pieces(host, monkeypatch):
    monkeypatch.setenv("NESTFLOW_JOB_SECRET_KEY", "swordfish")
    host.queue('printf "$KEY and sword"; until [ -e go ]; do sleep 0.02; done; echo fish', secrets="KEY")
    host.until(lambda: host.log == "*** and ")
    (host.folder / "go").touch()
    host.until_ended()

    assert host.log == "*** and ***\n"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"secrets": "KEY"}, "NESTFLOW_JOB_SECRET_KEY"),
        ({"workingDirectory": "/no/such"}, "directory '/no/such'"),
    ],
)
def test_a_command_that_cannot_be_launched_says_why(host, keys, cause):
    job = host.run("true", **keys)

    assert job.status == "INITIALIZATION_ERROR"
    assert cause in job.description


def test_a_timeout_stops_the_whole_group_and_fails_the_attempt(host):
    job = host.run("sleep 60 & sleep 60", timeout="200ms")

    assert (job.status, job.description) == ("FAILED", "Timed out after 200ms.")
    assert host.processes() == []


@pytest.mark.parametrize("command", ["trap '' TERM; sleep 60", "(trap '' TERM; sleep 60) & sleep 60"])
def test_what_ignores_the_first_signal_is_killed_after_the_grace(host, monkeypatch, command):
    monkeypatch.setattr(command_watch, "GRACE_SECONDS", 0.5)
    host.run(command, timeout="200ms")

    assert host.night.transitions(host.job)[-2:] == ["FAILED_PENDING_TERM", "FAILED"]
    assert host.processes() == []


def test_a_command_that_exited_before_the_signal_keeps_its_result(host):
    host.queue("touch done", timeout="1ms")
    host.supervisor.launch_queued()
    wait_until(lambda: (host.folder / "done").exists() and not host.processes(), "the command to end")
    Attempt.objects.update(stop=True)
    host.restart()

    assert host.until_ended().status == "FINISHED_OK"


def test_a_long_log_keeps_its_two_ends_and_says_what_it_dropped(host, monkeypatch):
    monkeypatch.setattr(log_shipping, "KEPT", 8192)
    monkeypatch.setattr(log_shipping, "CHUNK", 4096)
    host.run("echo first; head -c 99989 /dev/zero | tr '\\0' x; echo last")

    head, note, tail = host.log.partition("\n[… 83,616 bytes of output dropped …]\n")
    assert note
    assert (head[:7], len(head), tail[-6:], len(tail)) == ("first\nx", 8192, "xlast\n", 8192)


def test_an_oversized_message_fails_its_job_and_nothing_is_emitted(host):
    job = host.run("""{ echo 1; head -c 300000 /dev/zero | tr '\\0' 1; } > "$NESTFLOW_OUTPUT" """)

    assert (job.status, job.output) == ("FAILED", [])
    assert job.description == "Line 2 of its output is larger than the limit of 256 KB for a message."
