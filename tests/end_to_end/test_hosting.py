"""Which process hosts the embedded engine."""

from tests.support.servers import free_port

GATED = """
    name: Gated
    jobs:
      - name: Wait
        command: echo "$NESTFLOW_ATTEMPT" >> started; until [ -e gate ]; do sleep 0.1; done
      - {name: After, command: "true", dependsOn: [Wait]}
"""


def test_a_second_up_on_the_same_data_folder_is_refused(embedded):
    first = embedded.serve("up")

    second = embedded.run("up", "--port", free_port())

    assert second.status == 1
    assert "already" in second.stderr and "Traceback" not in second.stderr
    assert first.status_of("/readyz") == 200


def test_run_leaves_the_work_to_a_live_up(installation):
    up = installation.serve("up")
    definition = installation.write("where.yaml", "{name: Where, jobs: [{name: Mark, command: touch here}]}")
    elsewhere = installation.folder / "elsewhere"
    elsewhere.mkdir()

    outcome = installation.start("run", definition, "--json", cwd=elsewhere).wait()

    assert (outcome.status, outcome.json["status"]) == (0, "COMPLETED")
    assert (installation.folder / "here").exists()  # A command runs where its agent was started.
    assert up.outcome.status is None


def test_run_takes_over_when_up_leaves(embedded):
    up = embedded.serve("up")
    run = embedded.start("run", embedded.write("gated.yaml", GATED), "--json")
    run.wait_for((embedded.folder / "started").exists, "the command started")

    up.stop()
    embedded.write("gate", "")

    assert run.wait().json["status"] == "COMPLETED"
    assert (embedded.folder / "started").read_text() == "1\n"


def test_run_exits_3_at_its_timeout_and_the_next_run_follows_the_same_work(embedded):
    definition = embedded.write("gated.yaml", GATED)

    assert embedded.run("run", definition, "--timeout", 1).status == 3

    embedded.write("gate", "")
    assert embedded.json("run", definition)["status"] == "COMPLETED"
    assert (embedded.folder / "started").read_text() == "1\n"
