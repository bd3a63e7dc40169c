"""A command says what it left out or took otherwise than it was meant, and an emergency is told as it is."""

import sys

import pytest

from config.system_user import system_user
from deployments.users import add_user
from engine.models import Change
from engine.services.platform import Platform
from scheduling.models import Job

pytestmark = pytest.mark.embedded

CLOSE = "{name: Close, jobs: [{name: Load, command: load}]}"
HURRY = ("--emergency", "--reason", "The feed is down")


def test_check_names_the_folders_that_it_skipped(cli, tmp_path):
    (apart := tmp_path / "estate").mkdir()
    (apart / ".apply-separately").touch()
    (apart / "inner.yaml").write_text("name: Inner")
    (tmp_path / "outer.yaml").write_text("name: Outer")
    cli("apply", tmp_path)

    checked = cli("apply", tmp_path, "--check", "--strict")

    assert (checked.status, checked.stderr) == (
        0,
        f"Note: {apart} was not compared, because it is applied separately.\n",
    )
    assert "not compared" not in cli("apply", tmp_path, apart, "--check").stderr


@pytest.mark.parametrize("command", [["up"], ["agent"], ["agents", "add", "edge"]])
def test_a_pool_with_a_comma_gets_a_warning(cli, monkeypatch, command):
    monkeypatch.setattr(Platform, "__enter__", lambda _: sys.exit(0))

    assert "For several, give --pool a --pool b." in cli(*command, "--pool", "a,b").stderr
    assert "For several" not in cli(*command, "--pool", "a").stderr


@pytest.fixture
def prod(night):
    night.apply(f"{{kind: Environment, name: prod, requireApproval: true}}\n---\n{CLOSE}", "prod")
    night.apply("{name: Other, jobs: [{name: Load, command: load}]}")


def grant_emergency():
    add_user(system_user(), [("builder", None), ("emergency", None)], actor="admin")


def test_a_repeated_emergency_edit_is_one_emergency(cli, night, prod):
    grant_emergency()
    cli("build", "Close", "--env", "prod", "--hold")
    edit = ("jobs", "edit", Job.objects.get().pk, "--command", "mended", *HURRY)

    assert [cli(*edit).status, cli(*edit).status] == [0, 0]

    assert (Change.objects.count(), Job.objects.get().task["parameters"]["command"]) == (1, "mended")


@pytest.mark.parametrize("command", ["apply", "deploy"])
def test_a_dry_run_of_an_emergency_says_what_the_real_one_would_do(cli, prod, tmp_path, command):
    (path := tmp_path / "new.yaml").write_text("name: New")
    line = ("apply", path, "--deploy") if command == "apply" else ("deploy", "Other", "--env")
    assert "needs the emergency grant" in cli(*line, "prod", "--dry-run", *HURRY).stderr

    grant_emergency()
    told = cli(*line, "prod", "--dry-run", *HURRY).stderr

    assert ("applied at once as an emergency" in told, "would wait" in told) == (True, False)
    assert not Change.objects.exists()
