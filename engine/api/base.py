"""What every route of the API starts from."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets

from deployments.access import Policy
from deployments.rules.access import Right


class ApiView(viewsets.GenericViewSet[Any]):
    """A write needs `right` in some environment, before anything else; the view then asks about its own."""

    right = Right.ADMINISTER
    rights: Mapping[str, Right] = {}
    ordering: Any = "-pk"

    @property
    def policy(self) -> Policy:
        return Policy.of(self.request)

    @property
    def actor(self) -> str:
        return self.request.user.get_username()


class Input(serializers.Serializer[Any]):
    """A misspelt key is an error, and not an option silently left out."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError(
                {key: f"Not a key here. Known: {', '.join(self.fields)}." for key in unknown}
            )
        return super().to_internal_value(data)


@extend_schema_field({"description": "Any JSON value."})
class AnyJson(serializers.JSONField):
    """Takes null without declaring it: the generator would write a choice that null meets twice."""

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return (True, None) if data is None else super().validate_empty_values(data)
