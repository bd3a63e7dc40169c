import pytest
from django.test import Client

from deployments.admin.rules_field import RulesField
from deployments.environments import find_environment
from deployments.models import Deployment
from deployments.users import add_user
from engine.apply import apply
from workflows.lookup import find_workflow
from workflows.models import History

TREE = """
- {kind: Environment, name: production}
- {kind: Workflow, name: Child, subWorkflow: true, jobs: [{name: Load, command: echo test}]}
- {kind: Workflow, name: Parent, jobs: [{name: RunChild, workflow: Child}]}
"""


def signed_in(role):
    client = Client()
    user, _ = add_user(role, [(role, find_environment())], actor="tester")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def builder(db, tmp_path):
    (tmp_path / "tree.yaml").write_text(TREE)
    apply([tmp_path / "tree.yaml"], actor="tester")
    return signed_in("builder")


def address(name):
    return f"/admin/workflows/workflow/{find_workflow(name).pk}/deploy/"


def press(client, name, action, environment="default", **typed):
    cards = client.get(address(name)).context["cards"]
    opened = next(card["form"].initial["opened"] for card in cards if card["environment"].name == environment)
    data = {"action": action, "environment": environment, "opened": opened} | typed
    return client.post(address(name), data, follow=True).text


def test_trying_the_buttons_leaves_nothing_behind(builder):
    before = History.objects.count()

    assert "which is not deployed in default" in builder.get(address("Parent")).text
    assert (Deployment.objects.count(), History.objects.count()) == (0, before)


def test_a_disabled_button_is_refused_when_it_is_sent_anyway(builder):
    press(builder, "Parent", "deploy")
    assert not Deployment.objects.exists()

    press(builder, "Parent", "with_children")
    child = Deployment.objects.get(workflow__name="Child")
    for action in ("undeploy", f"undeploy:{child.pk}", f"deactivate:{child.pk}"):
        press(builder, "Child", action)
    assert Deployment.objects.filter(active=True).count() == 2


def test_a_refusal_advises_only_what_the_card_offers(builder):
    page = press(builder, "Parent", "deploy")
    assert "as “Deploy with children” does" in page
    assert "--with-children" not in page

    press(builder, "Parent", "with_children")
    assert "for those dates first." in builder.get(address("Child")).text


def test_a_builder_deploys_only_where_they_have_the_role(builder):
    assert "That needs the Builder role" in press(builder, "Child", "deploy", "production")
    assert not Deployment.objects.exists()


def test_a_stale_card_overwrites_nothing(builder):
    opened = builder.get(address("Child")).context["cards"][0]["form"].initial["opened"]
    press(builder, "Child", "deploy", pin="1")

    assert "Somebody else has changed these" in press(builder, "Child", "deploy", opened=opened)
    assert Deployment.objects.get().pinned_version.number == 1


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"first": "2030-02-01", "last": "2030-01-01"}, "before it starts"),
        ({"first": "soon"}, "From: Enter a valid date"),
        ({"pin": "9"}, "Version: Select a valid choice"),
    ],
)
def test_bad_input_is_a_message(builder, typed, said):
    assert said in press(builder, "Child", "deploy", **typed)
    assert not Deployment.objects.exists()


def test_a_change_names_the_runs_that_it_made_stale_and_can_rebuild_them(builder, night):
    press(builder, "Parent", "with_children")
    run = night.build("Parent", hold=True)
    rule = {f"rules-{key}": "" for key in RulesField().columns}
    rule |= {"rules-op": "set", "rules-path": "properties.BANK", "rules-value": "live"}

    assert "Built before this change and not started: Parent" in press(builder, "Child", "deploy", **rule)
    assert "Rebuilt Parent." in press(builder, "Child", "deploy", rebuild="on")
    assert night.run("Parent").pk != run.pk


def test_the_list_leads_to_the_card(builder):
    press(builder, "Child", "deploy")

    assert "Child" in builder.get("/admin/deployments/deployment/").text
    response = builder.get(f"/admin/deployments/deployment/{Deployment.objects.get().pk}/change/")
    assert response.url.startswith(address("Child"))
