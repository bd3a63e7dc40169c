import os
import signal
import subprocess
from importlib.metadata import version

import pytest

from tests.support.servers import free_port


@pytest.mark.embedded
def test_help_lists_nestflows_commands_before_djangos(cli):
    own, inherited = cli("--help").stdout.split("From Django:")

    assert "\n  apply " in own
    assert "migrate," in inherited


@pytest.mark.embedded
def test_the_version_is_nestflows(cli):
    assert cli("--version").stdout == f"nestflow {version('nestflow')}\n"


@pytest.mark.embedded
def test_an_unknown_command_is_a_wrong_call_that_names_the_nearest(cli):
    outcome = cli("aply")

    assert (outcome.status, outcome.stderr) == (2, "Unknown command 'aply'. Did you mean 'apply'?\n")


def test_commands_that_start_together_share_one_new_database(unused):
    commands = [unused.start("runs", "list", "--json") for _ in range(4)]

    assert [(outcome.stdout, outcome.stderr) for outcome in (each.wait() for each in commands)] == [
        ("[]\n", "")
    ] * 4


def test_postgres_is_migrated_only_when_asked(unused, postgres_server):
    unused.configure(DATABASE_URL=postgres_server.create_database())

    refused = unused.run("runs", "list")
    unused.run("migrate")

    assert refused.status == 1
    assert refused.stderr.endswith("Run `nestflow migrate`.\n")
    assert unused.json("runs", "list") == []


@pytest.mark.parametrize("command", [["runs", "list"], ["migrate"]])
def test_an_unreachable_database_is_a_refusal_that_keeps_the_password(unused, command):
    unused.configure(DATABASE_URL=f"postgres://nestflow:hunter2@127.0.0.1:{free_port()}/nestflow")

    outcome = unused.run(*command)

    assert outcome.status == 1
    [sentence] = outcome.stderr.splitlines()
    assert sentence.startswith("The database cannot be used:")
    assert "hunter2" not in sentence


def test_a_damaged_embedded_database_is_a_refusal_and_is_left_as_it_was(unused):
    unused.home.mkdir()
    damaged = unused.write("home/nestflow.sqlite3", "not a database " * 100)

    outcome = unused.run("runs", "list", "--json")

    assert (outcome.status, outcome.json["error"]["code"]) == (1, "database_unavailable")
    assert damaged.read_text() == "not a database " * 100


def test_a_setting_that_cannot_be_read_is_a_refusal(unused):
    unused.configure(MAX_DEPTH="deep")

    outcome = unused.run("runs", "list", "--json")

    assert (outcome.status, outcome.json["error"]["code"]) == (1, "bad_settings")


def test_a_reader_that_has_left_causes_no_traceback(unused):
    reader, writer = os.pipe()
    os.close(reader)

    done = subprocess.run(
        [unused.program, "--help"], stdout=writer, stderr=subprocess.PIPE, env=unused.environment
    )
    os.close(writer)

    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_an_interrupt_causes_no_traceback(unused):
    waiting = "import time; print('waiting', flush=True); time.sleep(60)"
    command = unused.start("shell", "--no-imports", "--command", waiting)
    command.wait_for_output("waiting")

    command.process.send_signal(signal.SIGINT)

    assert (command.wait().status, command.outcome.stderr) == (128 + signal.SIGINT, "")


@pytest.mark.embedded
def test_a_name_that_the_terminal_cannot_show_is_escaped(installation):
    installation.environment["PYTHONIOENCODING"] = "ascii"
    file = installation.write("flow.yaml", "name: Übung\njobs: [{name: Step, command: 'true'}]")

    outcome = installation.run("apply", file)

    assert outcome.status == 0
    assert r"\xdcbung" in outcome.stdout
