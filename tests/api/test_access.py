import http.client
import re
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from deployments.access import Policy
from deployments.models import Environment, Token
from deployments.rules.access import Right
from deployments.users import find_user
from workflows.models import History


def status_with(token):
    return Client().get("/api/v1/runs/", HTTP_AUTHORIZATION=f"Token {token}").status_code


def test_a_token_is_stored_hashed_and_can_expire_and_be_revoked(cli):
    cli("users", "add", "ops", "--role", "viewer")
    lasting, brief = cli("token", "ops").stdout.strip(), cli("token", "ops", "--expires", "1d").stdout.strip()
    assert (status_with(lasting), status_with(brief), status_with("guess")) == (200, 200, 401)
    assert lasting not in str([*Token.objects.values(), *History.objects.values()])

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert (status_with(lasting), status_with(brief)) == (200, 401)
    cli("token", "ops", "--revoke", Token.objects.earliest("pk").pk)
    assert status_with(lasting) == 401
    assert list(
        History.objects.filter(subject_type="token").values_list("action", flat=True).order_by("pk")
    ) == ["create", "create", "revoke"]


def test_a_role_holds_only_where_it_is_granted_and_every_change_is_recorded(cli):
    test, production = (Environment.objects.create(name=name) for name in ("test", "production"))
    cli("users", "add", "dev", "--role", "builder", "--env", "test")
    cli("users", "grant", "dev", "--role", "operator", "--env", "production")

    policy = Policy(find_user("dev"))
    assert [[policy.allows(right, place) for right in Right] for place in (test, production)] == [
        [True, True, True, False],
        [True, True, False, False],
    ]
    cli("users", "revoke", "dev", "--role", "builder")
    entry = History.objects.filter(subject_type="role").latest("pk")
    assert (entry.before, entry.after) == (
        ["builder in test", "operator in production"],
        ["operator in production"],
    )


def test_repeated_failed_logins_are_locked_out_for_a_while(cli):
    password = cli("users", "add", "ops", "--role", "viewer", "--json").json["password"]

    def log_in(password):
        return Client().post("/login/", {"username": "ops", "password": password}).status_code

    assert [log_in("wrong") for _ in range(5)][-1] == log_in(password) == 429
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert log_in(password) == 302


@pytest.mark.embedded
def test_the_openapi_document_has_no_warnings(db, tmp_path):
    call_command("spectacular", "--fail-on-warn", "--validate", "--file", tmp_path / "schema.yaml")

    assert "/api/v1/runs/{id}/cancel/" in (tmp_path / "schema.yaml").read_text()


def test_the_production_settings_pass_django_s_checks(embedded):
    embedded.configure(HTTPS="true", ALLOWED_HOSTS="batch.example.com")
    checked = embedded.run("check", "--deploy", "--fail-level", "WARNING")

    assert checked.status == 0, str(checked)


def test_the_first_start_prints_a_password_once_and_an_oversized_body_is_refused_unread(embedded):
    first = embedded.serve("web")
    connection = http.client.HTTPConnection("127.0.0.1", first.port, timeout=30)
    connection.request("POST", "/api/v1/apply/", headers={"Content-Length": str(2**31)})
    assert connection.getresponse().status == 413
    connection.close()

    assert re.search(r"admin with the password \S{16}", first.stop().stdout)
    assert "password" not in embedded.serve("web").stop().stdout


@pytest.mark.parametrize(
    ("body", "status"),
    [("x" * (10 * 2**20 + 1), 413), ('{"text": "\\u0000"}', 400), ("[" * 100_000, 400)],
    ids=["large", "nul", "deep"],
)
def test_an_unusable_body_gets_the_error_shape(api, body, status):
    response = api("operator").post("/api/v1/events/", body, content_type="application/json")

    assert (response.status_code, set(response.json()["error"])) == (status, {"code", "message"})


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (("users", "add", "new", "--role", "administrator", "--env", "default"), "cannot be limited"),
        (("users", "grant", "ops", "--role", "viewer", "--env", "default"), "cannot be limited"),
        (("users", "revoke", "ops", "--role", "operator", "--env", "default"), "holds: operator."),
        (("users", "revoke", "ops", "--role", "builder"), "holds: operator."),
        (("users", "add", "\N{FULLWIDTH LATIN SMALL LETTER O}ps", "--role", "viewer"), "is taken"),
        (("users", "add", "\udcff", "--role", "viewer"), "cannot be a user's name"),
        (("token", "\udcff"), "There is no user"),
        (("token", "ops", "--label", "x" * 129), "128 characters"),
        (("token", "ops", "--label", "\udcff"), "printable text"),
    ],
)
def test_a_call_that_would_not_do_what_it_says_is_refused(cli, call, said):
    cli("users", "add", "ops", "--role", "operator", "--env", "*")
    entries = History.objects.count()

    assert said in cli(*call, "--json").json["error"]["message"]
    assert History.objects.count() == entries


def test_the_reference_page_leads_to_the_login(db):
    assert Client().get("/api/v1/docs/").url == "/login/?next=/api/v1/docs/"
