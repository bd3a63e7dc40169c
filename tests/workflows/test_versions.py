import pytest

from tests.workflows.factories import WorkflowFactory, revise
from tests.workflows.reading import EVERY_KEY, definition_of
from workflows.commit import commit
from workflows.compare import compare
from workflows.draft import draft_definition, write_draft
from workflows.lookup import find_workflow
from workflows.models import Workflow
from workflows.restore import restore
from workflows.rules.errors import NotFound, Refusal
from workflows.rules.problems import InvalidDefinition

pytestmark = pytest.mark.django_db


def test_draft_rows_hold_every_key():
    workflow = Workflow()
    definition = definition_of(EVERY_KEY).model_copy(update={"id": workflow.id})

    write_draft(workflow, definition)

    assert draft_definition(workflow) == definition


def test_a_commit_numbers_the_edited_draft_and_leaves_earlier_versions_alone():
    workflow = WorkflowFactory()
    workflow.jobs.update(priority=5)

    version = commit(workflow, actor="ops", comment="Go first").version

    assert (version.number, version.author, version.comment) == (2, "ops", "Go first")
    assert [each.definition.jobs[0].priority for each in workflow.versions.order_by("number")] == [0, 5]


def test_an_unchanged_draft_commits_nothing():
    workflow = WorkflowFactory()

    assert not commit(workflow, actor="ops").changed
    assert workflow.versions.count() == 1


def test_an_invalid_draft_is_refused_with_every_problem():
    workflow = WorkflowFactory()
    workflow.jobs.update(timeout="soon")
    workflow.jobs.get().dependencies.create(job="Missing")

    with pytest.raises(InvalidDefinition) as refusal:
        commit(workflow, actor="ops")

    assert [problem.job for problem in refusal.value.problems] == ["Step", "Step"]
    assert workflow.versions.count() == 1


def test_a_version_cannot_be_changed():
    with pytest.raises(Refusal, match="cannot be changed"):
        WorkflowFactory().latest_version().save()


def test_a_version_indexes_its_references_and_adds_no_id_to_a_name():
    WorkflowFactory(name="Child")
    job = {"name": "Run", "workflow": "CHILD", "dependsOn": {"workflow": "Feed"}}

    references = WorkflowFactory(jobs=[job]).latest_version().references

    assert set(references.values_list("job", "kind", "target_key", "target_id")) == {
        ("Run", "embedding", "child", None),
        ("Run", "dependency", "feed", None),
    }


def test_versions_can_be_compared():
    workflow = WorkflowFactory(jobs={"name": "Load", "command": "old.sh"})
    revise(workflow, jobs={"name": "Load", "command": "new.sh"})

    assert "-    command: old.sh\n+    command: new.sh\n" in compare(workflow, 1, 2)
    with pytest.raises(NotFound, match="latest is 2"):
        compare(workflow, 1, 3)


def test_restoring_changes_the_draft_but_not_the_name_or_the_versions():
    workflow = WorkflowFactory(name="Old", description="first")
    revise(workflow, name="New", description="second")

    restore(workflow, 1, actor="ops")

    draft = draft_definition(workflow)
    assert (draft.name, draft.description, workflow.latest_version().number) == ("New", "first", 2)


def test_the_sub_workflow_flag_forces_its_settings_in_the_same_write_and_they_stay():
    workflow = WorkflowFactory(autoBuildSettings={"enabled": True})

    for flag in (True, False):
        workflow.sub_workflow = flag
        workflow.save(update_fields=["sub_workflow"])

        workflow.refresh_from_db()
        assert (workflow.allow_multi_instance, workflow.auto_build_settings) == (True, None)


def test_a_workflow_is_found_by_name_or_id_and_a_typo_gets_a_suggestion():
    workflow = WorkflowFactory(name="Nightly")

    assert find_workflow(" NIGHTLY ") == find_workflow(str(workflow.id)) == workflow
    with pytest.raises(NotFound, match="Did you mean 'Nightly'"):
        find_workflow("Nightyl")


def test_a_name_that_two_workflows_share_is_ambiguous():
    WorkflowFactory(name="Load")
    other = WorkflowFactory(name="LOAD")

    with pytest.raises(Refusal, match=str(other.id)):
        find_workflow("Load")
