from typing import Any

from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from deployments.access import Policy
from deployments.rules.access import Right
from deployments.tokens import owner_of


class HashedToken(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        if user := owner_of(key):
            return user, None
        raise exceptions.AuthenticationFailed("That token is unknown, expired or revoked.")


class HasRight(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not request.user.is_authenticated:
            return False
        if request.method in permissions.SAFE_METHODS or getattr(view, "action", None) is None:
            right = Right.READ  # With no action, the method is one that the route does not have.
        else:
            right = view.rights.get(view.action, view.right)
        Policy.of(request).require(right)
        return True
