from datetime import date

import pytest

from deployments.models import Deployment
from scheduling.models import Run
from workflows.models import History, Workflow
from workflows.rules.errors import Refusal

PARENT = "{name: Parent, allowMultiInstance: true, properties: {MODE: a}, jobs: [{name: K, workflow: Child}]}"
CHILD = "{name: Child, id: 00000000-0000-0000-0000-000000000001, subWorkflow: true, jobs: [{name: X, command: one}]}"
PRODUCTION = "{kind: Environment, name: production, requirePinned: true}"


@pytest.fixture
def apply(cli, tmp_path):
    def run(*documents, deploy="default"):
        (tmp_path / "file.yaml").write_text("\n---\n".join(documents))
        return cli("apply", tmp_path / "file.yaml", "--deploy", deploy)

    return run


def served(cli, environment):
    listed = cli("deployments", "list", "--env", environment, "--json").json
    return {each["workflow"]: (each["mode"], each["version"]) for each in listed}


@pytest.mark.parametrize("documents", [(PARENT, CHILD), (CHILD, PARENT)])
def test_a_family_applies_in_either_order_and_the_parent_alone_is_refused_elsewhere(cli, apply, documents):
    assert apply(*documents, PRODUCTION).status == 0

    refused = cli("deploy", "Parent", "--env", "production", "--json")
    assert (refused.status, refused.json["error"]["code"]) == (1, "uncovered")
    assert served(cli, "production") == {}


def test_apply_stores_nothing_when_its_deployment_is_refused(apply):
    assert apply(PARENT).status == 1
    assert not Workflow.objects.exists()


def test_apply_warns_of_the_parents_and_cannot_rename_past_the_guard(apply):
    apply(PARENT, CHILD)
    assert "Used by: Parent" in apply(CHILD.replace("one", "two")).stderr

    renamed = CHILD.replace("Child", "Kid")
    assert "by name alone" in apply(renamed).stderr
    assert apply(renamed, PARENT.replace("Child", "Kid")).status == 0


def test_an_embedded_workflow_cannot_be_deleted_even_for_a_pinned_older_version(cli, apply):
    apply(PARENT, CHILD)
    assert "Job 'K' of 'Parent'" in cli("workflows", "delete", "Child").stderr

    cli("deploy", "Parent", "--pin", "1")
    apply("{name: Parent, jobs: [{name: K, noop: true}]}")
    assert "Job 'K' of 'Parent'" in cli("workflows", "delete", "Child").stderr

    cli("deploy", "Parent")
    assert cli("workflows", "delete", "Child").status == 0


def test_deleting_a_workflow_waits_for_its_runs_and_leaves_them_readable(cli, night):
    run = night.start("{name: P, jobs: [{name: A, command: a}]}")
    assert f"unfinished run: run {run.pk}" in cli("workflows", "delete", "P").stderr

    night.run_all()
    assert cli("workflows", "delete", "P").status == 0
    assert not Deployment.objects.exists()
    assert cli("runs", "show", run.pk, "--json").json["workflow"] == "P"


def test_promotion_pins_the_tree_as_the_source_serves_it_and_keeps_the_target_s_rules(cli, apply, tmp_path):
    apply(PARENT, CHILD, PRODUCTION)
    (tmp_path / "rules.yaml").write_text("- {op: set, path: properties.MODE, value: live}")
    cli("deploy", "Parent", "--env", "production", "--with-children", "--rules", tmp_path / "rules.yaml")
    apply(CHILD.replace("one", "two"))
    cli("deploy", "Child", "--pin", "2")
    apply(CHILD.replace("one", "three"))
    assert served(cli, "production") == {"Parent": ("PINNED", 1), "Child": ("PINNED", 1)}

    assert cli("deploy", "Parent", "--env", "production", "--like", "default").status == 0

    assert served(cli, "production") == {"Parent": ("PINNED", 1), "Child": ("PINNED", 2)}
    cli("build", "Parent", "--env", "production")
    assert Run.objects.get(depth=0).properties == {"MODE": "live"}


def test_a_dry_run_previews_the_rules_and_changes_nothing(cli, apply, tmp_path):
    apply(PARENT, CHILD)
    (tmp_path / "rules.yaml").write_text("- {op: set, path: properties.MODE, value: live}")

    assert "+  MODE: live" in cli("deploy", "Parent", "--rules", tmp_path / "rules.yaml", "--dry-run").stdout
    assert not any(each.rules for each in Deployment.objects.all())


def test_a_change_lists_the_runs_that_it_made_stale_and_can_rebuild_them(cli, night):
    night.apply(f"{PARENT}\n---\n{CHILD}")
    started = night.build("Parent")
    before_window = night.build("Parent", on=date(2026, 9, 12))
    night.build("Parent", on=date(2026, 9, 14)), night.settle()
    stale = night.build("Parent", on=date(2026, 9, 14), hold=True, properties={"MODE": "b"}, input=["7"])
    night.apply(CHILD.replace("one", "two"))

    listed = cli("deploy", "Child", "--pin", "1", "--from", "2026-09-13", "--json").json["stale_runs"]
    assert [each["name"] for each in listed] == ["Parent", "Parent$0002"]

    cli("deploy", "Child", "--from", "2026-09-13", "--rebuild-unstarted")
    new = night.run("Parent$0002")
    assert (new.pk != stale.pk, new.held, new.properties, new.input[0][1]) == (True, True, {"MODE": "b"}, 1)
    assert night.run("Parent$0002/K").version == 2
    assert Run.objects.filter(pk__in=[started.pk, before_window.pk]).count() == 2
    assert Run.objects.filter(depth=0).count() == 4


def test_every_change_is_in_the_history_with_before_and_after(cli, apply):
    apply(
        CHILD,
        "{kind: Calendar, name: Bank}",
        "{kind: Notification, name: Page, urls: 'json://me:token@127.0.0.1'}",
    )
    cli("deploy", "Child", "--pin", "1")
    cli("deployments", "deactivate", Deployment.objects.get().pk)
    cli("workflows", "rename", "Child", "Kid")
    cli("workflows", "delete", "Kid")

    entries = list(History.objects.order_by("pk"))
    assert [(each.action, each.subject_type) for each in entries] == [
        ("create", "calendar"),
        ("create", "notification"),
        ("commit", "workflow"),
        ("deploy", "deployment"),
        ("deploy", "deployment"),
        ("deactivate", "deployment"),
        ("rename", "workflow"),
        ("undeploy", "deployment"),
        ("delete", "workflow"),
    ]
    assert (entries[4].before[0]["version"], entries[4].after[0]["version"]) == ("LATEST", 1)
    assert "token" not in str(entries[1].after)
    for tamper in (entries[0].save, entries[0].delete, History.objects.all().delete):
        with pytest.raises(Refusal, match="append-only"):
            tamper()


def test_export_then_apply_changes_nothing(cli, apply):
    apply(PARENT, CHILD)

    assert "committed" not in apply(cli("workflows", "export").stdout).stdout
    assert [each["version"] for each in cli("workflows", "list", "--json").json] == [1, 1]


def test_a_deployment_is_not_switched_off_under_the_name_of_another_environment(cli, apply):
    apply(CHILD, PRODUCTION, deploy="production")
    deployment = Deployment.objects.get()

    refused = cli("deployments", "deactivate", str(deployment.pk), "--env", "default")

    assert refused.status == 1 and "is in production" in refused.stderr
    assert Deployment.objects.get().active
    assert cli("deployments", "deactivate", str(deployment.pk)).status == 0
