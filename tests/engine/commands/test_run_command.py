import pytest

from engine.models import LogChunk
from scheduling.delete import delete_run
from scheduling.models import Run
from workflows.models import Workflow

pytestmark = pytest.mark.usefixtures("top", "meanwhile")

INSTANCES = """
    name: Regions
    allowMultiInstance: true
    instances: [{name: East}, {name: West}]
    jobs: [{name: J, command: work}]
"""


def test_a_pipe_gets_one_line_for_each_change_however_fast_they_come(cli, night, meanwhile):
    meanwhile(night.run_all)

    outcome = cli("run", "Top")

    assert outcome.status == 0
    changes = [line.split()[-1] for line in outcome.stdout.splitlines() if r"job  Top\K\Load" in line]
    assert changes == night.transitions(night.job("Top/K/Load"))
    assert changes[-2:] == ["RUNNING", "FINISHED_OK"]


def test_a_failure_names_the_job_at_fault_with_the_end_of_its_log(cli, night, meanwhile):
    def fail():
        data = b"".join(b"row %d.\n" % number for number in range(100)) + b"\x1b[2Jout by 42\n"
        LogChunk.objects.create(attempt=night.attempt("Top/K/Load"), start=0, end=len(data), data=data)
        night.finish("Top/K/Load", 7)

    meanwhile(night.settle, fail)

    outcome = cli("run", "Top")

    assert outcome.status == 1
    assert r"Top\K\Load is FAILED. Exited with status 7." in outcome.stdout
    assert r"Top\K is FAILED" not in outcome.stdout
    assert "row 99." in outcome.stdout and "out by 42" in outcome.stdout
    assert "row 1." not in outcome.stdout and "\x1b" not in outcome.stdout


def test_a_file_is_applied_and_its_first_ordinary_workflow_is_run(cli, night, meanwhile, tmp_path):
    file = tmp_path / "new.yaml"
    file.write_text(
        "{name: Sub, subWorkflow: true, jobs: [{name: J, noop: true}]}\n---\n"
        "{name: Main, jobs: [{name: K, workflow: Sub}]}\n---\n{kind: Environment, name: test}"
    )
    meanwhile(night.run_all)

    run = cli("run", file, "--env", "test", "--json").json

    assert (run["workflow"], run["environment"], run["status"]) == ("Main", "test", "COMPLETED")


def test_a_file_with_nothing_to_run_is_refused_and_not_stored(cli, tmp_path):
    file = tmp_path / "sub.yaml"
    file.write_text("{name: Sub, subWorkflow: true, jobs: [{name: J, noop: true}]}")

    assert "has no workflow to run" in cli("run", file).stderr
    assert not Workflow.objects.filter(name="Sub").exists()


def test_a_finished_run_is_not_repeated_without_overwrite(cli, night):
    night.build("Top")
    night.run_all()

    outcome = cli("run", "Top")

    assert outcome.status == 1
    assert "--overwrite" in outcome.stderr


def test_unfinished_instances_are_all_followed_and_not_built_again(cli, night, meanwhile):
    night.start(INSTANCES)
    meanwhile(lambda: night.finish("Regions_East/J"), lambda: night.finish("Regions_West/J", 1))

    outcome = cli("run", "Regions", "--json")

    assert outcome.status == 1
    assert [(run["name"], run["status"]) for run in outcome.json] == [
        ("Regions_East", "COMPLETED"),
        ("Regions_West", "FAILED"),
    ]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "Waiting for an engine"),
        (["--hold"], "Top is on hold"),
        (["--date", "2026-09-12"], "Waiting until 2026-09-12 00:00 UTC"),
    ],
)
def test_at_the_timeout_it_says_what_the_run_waits_for(cli, flags, said):
    outcome = cli("run", "Top", "--timeout", 0, *flags)

    assert outcome.status == 3
    assert said in outcome.stderr
    assert f"nestflow runs wait {Run.objects.get(depth=0).pk}" in outcome.stderr


def test_it_says_once_that_an_agent_is_missing(cli, night, meanwhile):
    def bring_an_agent():
        night.add_agent("spare")
        night.run_all()

    night.silent.add("local")
    night.wait("1m")
    meanwhile(night.settle, night.settle, night.settle, bring_an_agent)

    outcome = cli("run", "Top")

    assert outcome.status == 0
    assert outcome.stderr.count("no live agent serves pool 'default'") == 1


def test_ctrl_c_leaves_the_run_going_and_says_how_to_follow_it(cli, night, meanwhile, capsys):
    def interrupt():
        raise KeyboardInterrupt

    meanwhile(night.settle, interrupt)

    with pytest.raises(KeyboardInterrupt):
        cli("run", "Top")

    assert f"nestflow runs wait {night.run('Top').pk}" in capsys.readouterr().err
    assert night.active() == ["Top/K/Load"]


def test_a_run_that_is_deleted_is_not_waited_for(cli, night, meanwhile):
    meanwhile(lambda: delete_run(night.run("Top"), actor="tester"))

    outcome = cli("run", "Top")

    assert outcome.status == 1
    assert "has been deleted" in outcome.stderr


@pytest.mark.parametrize("mistake", [("--set", "NOPE=1"), ("--instance", "North"), ("--input", "{")])
def test_a_file_is_not_stored_when_the_flags_are_refused(cli, tmp_path, mistake):
    file = tmp_path / "new.yaml"
    file.write_text("{name: New, jobs: [{name: J, noop: true}]}")

    assert cli("run", file, *mistake).status == 1
    assert not Workflow.objects.filter(name="New").exists()


def test_a_workflow_may_be_named_like_a_file(cli, night, meanwhile):
    night.apply("{name: Export.json, jobs: [{name: J, noop: true}]}")
    meanwhile(night.run_all)

    assert cli("run", "Export.json").status == 0
    assert "cannot be read" in cli("run", "Missing.json").stderr
