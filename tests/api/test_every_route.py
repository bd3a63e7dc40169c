"""Walks the URL configuration, so that a new route is closed until it is listed here."""

import re
import uuid

import pytest
from django.contrib.admindocs.views import simplify_regex
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from deployments.environments import find_environment
from deployments.users import add_user

LADDER = [None, "viewer", "operator", "builder", "administrator", "no role at all"]
OPEN = r"/(healthz|readyz|login/|admin/login/)"
ANY_USER = r"(/admin)?/logout/"
# What the admin only shows, nobody changes there.
SHOWN = r"/admin/(deployments/deployment|scheduling/\w+|workflows/history)"
CLOSED = [
    (rf"\w+ {SHOWN}/(add|\w+/delete)/|POST {SHOWN}/\w+/change/|\w+ /admin/autocomplete/", "no role at all")
]
# The least role for a route: the first pattern that fits. A write that none fits is an administrator's.
READS = [
    (r"GET /admin/auth/user/\d+/", "builder"),  # Only a redirect, to a page that is checked.
    (r"GET /admin/deployments/environment/(add|\w+/delete)/", "administrator"),
    (r"GET /admin/auth/.*", "administrator"),
    (r"GET /admin/.*", "builder"),
    (r".*", "viewer"),
]
WRITES = [
    (r"\w+ /admin/auth/user/\d+/", "builder"),
    (r"\w+ /admin/deployments/environment/(add|\w+/delete)/", "administrator"),
    (r"POST /admin/deployments/environment/\w+/change/", "administrator"),
    (r"\w+ /admin/(?!auth/).*", "builder"),
    (r"\w+ /jobs/[^/]+/edit/", "builder"),
    (r"\w+ /(schedule|runs|jobs|events)/.*", "operator"),
    (r"PATCH /api/v1/jobs/[^/]+/", "builder"),
    (r"\w+ /api/v1/(builds|runs|jobs|events)/.*", "operator"),
    (r"\w+ /api/v1/(workflows|calendars|notifications|deployments|apply|undeploy)/.*", "builder"),
]


def routes(patterns, prefix=""):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield simplify_regex(prefix + str(each.pattern)), each.callback


def address(route):
    return re.sub(r"<[^>]+>", "987654", re.sub(r"<uuid:\w+>", str(uuid.UUID(int=1)), route))


def least_role(method, path):
    table = CLOSED + (READS if method == "GET" else WRITES)
    return next(
        (role for pattern, role in table if re.fullmatch(pattern, f"{method} {path}")), "administrator"
    )


def is_shut(response):
    return response.status_code in (401, 403) or (response.status_code == 302 and "login" in response.url)


@pytest.mark.embedded
@pytest.mark.parametrize("role", ["nobody", *LADDER[:-1]])
def test_every_route_asks_for_its_role(db, role):
    client, wrong = Client(), []
    if role != "nobody":
        user, _ = add_user("someone", [(role, find_environment())] if role else [], actor="tester")
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    found = list(routes(get_resolver().url_patterns))
    for route, view in found:
        path = address(route)
        assert resolve(path).func is view or "admin" in path, f"{path} does not reach its view"
        if re.fullmatch(OPEN, path) or (role != "nobody" and re.fullmatch(ANY_USER, path)):
            continue
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            response = client.generic(method, path, "{}", content_type="application/json")
            entitled = role != "nobody" and LADDER.index(role) >= LADDER.index(least_role(method, path))
            no_such_thing = (
                response.status_code == 405 or view.__name__ == "catch_all_view" or path == "/api/v1/"
            )
            if is_shut(response) == entitled and (role == "nobody" or not no_such_thing):
                wrong.append(f"{method} {path}: {response.status_code}")

    assert len(found) > 40
    assert wrong == []
