import pytest
from django.urls import reverse

from deployments.environments import find_environment
from deployments.users import add_user
from workflows.admin.workflow_page import draft_state
from workflows.lookup import find_workflow
from workflows.models import History, Workflow

LIST = "/admin/workflows/workflow/"
FAMILY = """
name: P
jobs: [{name: Run, workflow: C}]
---
name: C
subWorkflow: true
jobs: [{name: Work, noop: true}]
"""


@pytest.fixture
def builder(client, night):
    night.apply(FAMILY)
    client.force_login(add_user("builder", [("builder", find_environment("default"))], actor="tester")[0])
    return client


def address(view, name, *more):
    return reverse(f"admin:{view}", args=[find_workflow(name).pk, *more])


def said(response):
    return "\n".join(map(str, response.context["messages"]))


def errors(response):
    return str(list(response.context["adminform"].form.errors.values()))


def opened(client, workflow):
    """The Overview as it is now; call the result to save it."""
    page = address("workflows_workflow_change", workflow)
    state = {"name": workflow, "opened": client.get(page).context["adminform"].form.initial["opened"]}
    return lambda **typed: client.post(page, state | typed, follow=True)


def delete_selected(client, *names):
    chosen = [find_workflow(name).pk for name in names]
    return client.post(
        LIST, {"action": "delete_selected", "_selected_action": chosen, "post": "yes"}, follow=True
    )


def test_an_embedded_workflow_is_deleted_neither_by_page_nor_in_bulk(builder, night):
    night.apply("name: Alone")
    assert "Delete 'C'?" in builder.get(address("workflows_workflow_delete", "C")).text
    by_page = builder.post(address("workflows_workflow_delete", "C"), {"post": "yes"}, follow=True)
    assert "Job 'Run' of 'P'" in said(by_page)
    assert "Job 'Run' of 'P'" in said(delete_selected(builder, "Alone", "C"))
    assert Workflow.objects.count() == 3


def test_a_parent_and_its_child_can_go_together(builder):
    delete_selected(builder, "C", "P")
    assert not Workflow.objects.exists()


def test_a_rename_that_would_strand_a_parent_saves_nothing(builder):
    assert "by name alone" in errors(opened(builder, "C")(name="D", description="New"))
    assert find_workflow("C").description == ""
    opened(builder, "P")(name="Q")
    assert find_workflow("Q").jobs.count() == 1


def test_a_builder_of_another_environment_cannot_commit_rename_or_delete(builder, night):
    night.apply("kind: Environment\nname: production\n---\nname: Live", "production")
    opened(builder, "Live")(description="New")
    commit = {"opened": draft_state(find_workflow("Live"))}
    assert "production" in said(builder.post(address("workflow_commit", "Live"), commit, follow=True))
    assert "production" in errors(opened(builder, "Live")(name="Other"))
    assert "production" in said(delete_selected(builder, "Live"))
    assert find_workflow("Live").versions.count() == 1


def test_nothing_stale_overwrites_commits_or_restores(builder):
    stale, dialog = opened(builder, "P"), {"opened": draft_state(find_workflow("P"))}
    opened(builder, "P")(description="Theirs")
    assert "Somebody else" in errors(stale(description="Mine"))
    assert "has changed" in builder.post(address("workflow_commit", "P"), dialog).text
    assert "has changed" in said(builder.post(address("workflow_restore", "P", 1), dialog, follow=True))
    assert (find_workflow("P").description, find_workflow("P").versions.count()) == ("Theirs", 1)
    assert History.objects.get(action="change", subject="P").after == {"description": "Theirs"}


def test_auto_build_is_on_only_by_its_switch_and_never_for_a_sub_workflow(builder):
    opened(builder, "P")(autoBuildSettings__days=3)
    assert find_workflow("P").auto_build_settings == {"enabled": False, "days": 3}
    opened(builder, "P")(autoBuildSettings__enabled="on", subWorkflow="on")
    assert (find_workflow("P").auto_build_settings, find_workflow("P").allow_multi_instance) == (None, True)


def test_a_name_is_taken_whatever_its_case(builder):
    blank = builder.get(f"{LIST}add/").context["adminform"].form.initial["opened"]
    assert "already" in errors(builder.post(f"{LIST}add/", {"name": "p", "opened": blank}))


def test_the_groups_are_paged_separately_and_names_stay_text(builder):
    for number in range(30):
        Workflow.objects.create(name=f"W{number}")
    Workflow.objects.create(name="<script>alert(1)</script>", sub_workflow=True)
    page = builder.get(LIST, {"workflows": 2})
    assert [len(group["rows"]) for group in page.context["groups"]] == [6, 2]
    assert "<script>alert" not in page.text


def test_any_tab_puts_a_workflow_in_recent(builder):
    builder.get(address("workflow_deploy", "C"))
    builder.get(address("workflow_versions", "P"))
    assert [each.name for each in builder.get(LIST).context["recent"]] == ["P", "C"]


def test_each_tab_of_a_deleted_workflow_leads_to_the_list_and_says_why(builder):
    tabs = [address(f"workflow_{tab}", "P") for tab in ("design", "versions", "references", "deploy")]
    delete_selected(builder, "P")

    for tab in tabs:
        assert (
            said(builder.get(tab, follow=True)) == "That workflow does not exist. It may have been deleted."
        )
