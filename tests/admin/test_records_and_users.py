import pytest

from deployments.users import add_user, describe_roles, find_user
from workflows.models import History, Notification

URL = "json://me:hunter2@127.0.0.1:9/hook"


@pytest.fixture
def administrator(db, client):
    user, _ = add_user("boss", [("administrator", None)], actor="tester")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def opened(client, path):
    return {"opened": client.get(path).context["adminform"].form.initial.get("opened", "")}


def test_a_notification_s_url_is_kept_through_an_edit_and_never_shown(administrator):
    add = "/admin/workflows/notification/add/"
    administrator.post(add, {"name": "Page", "match__to": "FAILED", "urls": URL} | opened(administrator, add))
    change = f"/admin/workflows/notification/{Notification.objects.get().pk}/change/"
    form = {"match__late": "on", "kept": "0"} | opened(administrator, change)
    administrator.post(change, form)

    assert Notification.objects.values_list("match", "urls").get() == ({"late": True}, [URL])
    for path in (change, "/admin/workflows/notification/"):
        assert "hunter2" not in administrator.get(path).text
    assert "Somebody else has changed this" in administrator.post(change, form).text


def test_runs_jobs_and_history_are_read_only_and_link_to_the_dashboard(night, administrator):
    run = night.start("{name: P, jobs: [{name: A, command: a}]}")
    rows = {
        "scheduling/run": run,
        "scheduling/job": night.job("P/A"),
        "workflows/history": History.objects.latest("pk"),
    }

    for path, row in rows.items():
        for page in ("", f"{row.pk}/change/"):
            assert f'href="/runs/{run.pk}/' in administrator.get(f"/admin/{path}/{page}").text
        for write in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
            assert administrator.post(f"/admin/{path}/{write}", {"post": "yes"}).status_code == 403


def test_an_administrator_adds_a_user_and_cannot_demote_themselves(administrator):
    form = {"name": "ops", "roles-role": "operator", "roles-environment": ""}
    assert "shown only now" in administrator.post("/admin/auth/user/add/", form, follow=True).text
    assert describe_roles(find_user("ops")) == ["operator"]

    own = f"/admin/auth/user/{find_user('boss').pk}/change/"
    assert "your own Administrator role" in administrator.post(own, form | opened(administrator, own)).text
    assert describe_roles(find_user("boss")) == ["administrator"]


def test_a_taken_name_is_refused_at_its_field(administrator):
    add = "/admin/workflows/notification/add/"
    typed = {"urls": URL} | opened(administrator, add)
    administrator.post(add, typed | {"name": "Page"})

    for path, form in ((add, typed | {"name": "PAGE"}), ("/admin/auth/user/add/", {"name": "BOSS"})):
        assert list(administrator.post(path, form).context["adminform"].form.errors) == ["name"]


def test_a_list_offers_to_show_all_only_after_a_search(administrator):
    page = administrator.get("/admin/auth/user/").text

    assert "<h1>Users</h1>" in page
    assert "Show all" not in page
    assert "Show all" in administrator.get("/admin/auth/user/?q=nobody").text


def test_deleting_asks_first(administrator):
    user, _ = add_user("leaver", [("viewer", None)], actor="tester")
    path = f"/admin/auth/user/{user.pk}/delete/"

    assert "Delete the user 'leaver'?" in administrator.get(path).text
    assert "deleted successfully" in administrator.post(path, {"post": "yes"}, follow=True).text
