import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from uuid import uuid4

import pytest

from config.bundled import bundled
from deployments.deploy import deploy
from deployments.environments import find_environment
from deployments.models import Deployment, Environment
from deployments.rules.windows import Window
from engine.apply import apply
from tests.workflows.reading import EVERY_KEY
from workflows.export import export
from workflows.lookup import find_workflow
from workflows.models import Version, Workflow
from workflows.rules.errors import Refusal

CLOSE = "{name: Close, jobs: {name: Load, command: load.sh}}"
CHANGED_CLOSE = CLOSE.replace("load.sh", "load2.sh")


@pytest.fixture
def write(tmp_path):
    def write(*documents, name="flow.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n---\n".join(documents))
        return path

    return write


@pytest.fixture
def apply_text(db, write):
    return lambda *documents, **options: apply([write(*documents)], actor="ops", **options)


def outcomes(report):
    return [(workflow.name, workflow.version, workflow.changed) for workflow in report.workflows]


def test_the_folder_of_examples_applies_though_it_has_a_compose_file(db):
    report = apply([bundled("examples")], actor="tester", deploy_to="default")

    assert {"NightlyClose", "PartnerFiles"} < set(report.deployed)


def test_only_workflows_that_changed_get_a_version(apply_text):
    apply_text(CLOSE, "name: Other")

    assert outcomes(apply_text("name: Other", CHANGED_CLOSE)) == [("Other", 1, False), ("Close", 2, True)]


def test_export_then_apply_changes_nothing(apply_text):
    apply_text(EVERY_KEY, "{kind: Calendar, name: Bank}", CLOSE)

    report = apply_text(export(Workflow.objects.all()))

    assert outcomes(report) == [("Close", 1, False), ("Everything", 1, False)]


def test_a_workflow_is_found_by_name_in_any_case_and_renamed_by_id(apply_text):
    [first] = apply_text("name: Close").workflows

    assert apply_text("name: CLOSE").workflows[0].id == first.id
    apply_text(f"{{name: Month end, id: {first.id}}}")

    assert Workflow.objects.get().name == "Month end"


def test_distinct_ids_allow_names_that_differ_by_case_and_then_the_name_is_ambiguous(apply_text):
    report = apply_text(
        f"{{name: load, id: {uuid4()}}}",
        f"{{name: LOAD, id: {uuid4()}}}",
        "{name: Parent, jobs: {name: Run, workflow: load}}",
    )

    assert report.warnings == ["Job 'Run' of 'Parent' embeds 'load', which matches 2 workflows; add its id."]
    with pytest.raises(Refusal, match="ambiguous"):
        apply_text("name: load")


def test_a_new_id_cannot_take_an_existing_name(apply_text):
    [existing] = apply_text("name: Close").workflows

    with pytest.raises(Refusal, match=f"belongs to workflow {existing.id}"):
        apply_text(f"{{name: Close, id: {uuid4()}}}")


def test_uncommitted_edits_are_overwritten_only_by_force(apply_text):
    apply_text(CLOSE)
    jobs = find_workflow("Close").jobs
    jobs.update(priority=9)

    with pytest.raises(Refusal, match="--force"):
        apply_text(CHANGED_CLOSE)
    assert apply_text(CLOSE).warnings == ["The draft of 'Close' keeps its uncommitted edits."]
    assert jobs.get().priority == 9

    assert outcomes(apply_text(CHANGED_CLOSE, force=True)) == [("Close", 2, True)]
    assert jobs.get().priority == 0


def test_an_embedding_is_a_warning_only_while_its_workflow_is_missing(apply_text):
    parent = "{name: Parent, jobs: {name: Run, workflow: Child}}"

    assert apply_text(parent).warnings == ["Job 'Run' of 'Parent' embeds 'Child', which does not exist yet."]
    assert apply_text(parent, "name: child").warnings == []


def test_a_container_without_a_name_to_run_is_stored_with_a_warning(apply_text):
    [warning] = apply_text(f"{{name: Parent, jobs: {{name: Run, workflow: {{id: {uuid4()}}}}}}}").warnings

    assert "does not name the workflow" in warning


def test_deploying_leaves_existing_windows_and_pins_alone(apply_text):
    apply_text(CLOSE)
    window = Window(first=date(2027, 1, 1))
    deploy([find_workflow("Close")], find_environment("default"), actor="ops", window=window, pin=1)

    report = apply_text(CHANGED_CLOSE, "name: New", deploy_to="default")

    deployment = find_workflow("Close").deployments.get()
    assert (report.deployed, deployment.window, deployment.pinned_version.number) == (["New"], window, 1)
    assert report.workflows[0].outlook == "This version will not run: default is pinned to version 1."


def test_requiring_pins_holds_deployments_at_the_version_they_served(apply_text):
    apply_text(CLOSE, deploy_to="default")

    report = apply_text(CHANGED_CLOSE, "{kind: Environment, name: default, requirePinned: true}")

    assert Deployment.objects.get().pinned_version.number == 1
    assert "requires pins" in report.warnings[0]


def test_it_says_why_a_workflow_will_not_run_by_itself(apply_text):
    assert "not deployed" in apply_text(CLOSE).workflows[0].outlook

    close, child = apply_text(CLOSE, "{name: Child, subWorkflow: true}", deploy_to="default").workflows

    assert "no auto build" in close.outlook
    assert "only inside another workflow" in child.outlook


def test_a_dry_run_reports_and_stores_nothing(apply_text):
    assert outcomes(apply_text(CLOSE, deploy_to="default", dry_run=True)) == [("Close", 1, True)]
    assert not Workflow.objects.exists()


def test_a_late_refusal_undoes_what_was_written(apply_text):
    with pytest.raises(Refusal, match="Did you mean 'staging'"):
        apply_text("{kind: Environment, name: staging}", CLOSE, deploy_to="stagin")

    assert not Environment.objects.filter(name="staging").exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# nothing", "no definitions"),
        ("just words", "expected keys and values"),
        ("{kind: Calender, name: C}", "Did you mean 'Calendar'?"),
        ("name: A\n---\nname: a", "already defined at"),
        ("[{kind: Calendar, name: C}, {kind: Calendar, name: c}]", "already defined at"),
        ("{kind: Calendar, name: C, holidays: Narnia}", "expected a country"),
        ("{kind: Calendar, name: C, holidays: DE-XX}", "expected a country"),
        ("{kind: Calendar, name: C, holidays: [US, 2027-13-01]}", "expected a date"),
        ("{kind: Environment, name: E, timeZone: Mars/Olympus}", "not a time zone"),
        ("{kind: Environment, name: E, dayStartsAt: '24:00'}", "before 24:00"),
        ("{kind: Environment, name: E, maxRunningJobs: 0}", "maxRunningJobs"),
        ("{kind: Environment, name: E, transformRules: {op: set, path: a}}", "set takes path and value"),
        ("{kind: Notification, name: N, urls: nowhere}", "Apprise URLs"),
    ],
)
def test_a_bad_document_is_refused(apply_text, text, complaint):
    with pytest.raises(Refusal, match=re.escape(complaint)):
        apply_text(text)


def test_the_command_applies_a_folder_and_warns_on_standard_error(cli, write, tmp_path):
    write("{name: Parent, jobs: {name: Run, workflow: Missing}}", name="a.yml")
    write('{"name": "Second"}', name="more/b.json")
    write("not: a definition", name=".hidden/c.yaml")

    outcome = cli("apply", tmp_path, tmp_path / "a.yml", "--json")

    assert [workflow["name"] for workflow in outcome.json["workflows"]] == ["Parent", "Second"]
    assert (outcome.status, "'Missing'" in outcome.stderr) == (0, True)


def test_the_command_lists_the_problems_of_all_files_and_stores_nothing(cli, write, tmp_path):
    good, bad = write(CLOSE), write("name: Bad\njobs:\n  - {name: J, noop: true, pol: p}", name="bad.yaml")

    outcome = cli("apply", good, bad, tmp_path / "absent.yaml")

    assert outcome.status == 1
    assert f"{bad}:3: job 'J': unknown key 'pol'. Did you mean 'pool'?" in outcome.stderr
    assert "absent.yaml: cannot be read" in outcome.stderr
    assert not Version.objects.exists()


def test_applying_the_same_file_from_several_shells_commits_one_version(installation, write):
    path = write(CLOSE)

    with ThreadPoolExecutor() as shells:
        results = list(shells.map(lambda _: installation.run("apply", path, "--json"), range(3)))

    assert sorted(result.json["workflows"][0]["changed"] for result in results) == [False, False, True]
