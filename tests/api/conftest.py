import itertools

import pytest
from rest_framework.test import APIClient

from deployments.environments import find_environment
from deployments.tokens import issue_token
from deployments.users import add_user


@pytest.fixture
def api(db):
    """A client with the token of a new user: `api("operator", environments=["test"])`."""
    numbers = itertools.count(1)

    def client(role, environments=("default",)):
        roles = [(role, find_environment(name)) for name in environments]
        user, _ = add_user(f"{role}{next(numbers)}", roles, actor="tester")
        return APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(user, actor='tester')}")

    return client
