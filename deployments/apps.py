from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class DeploymentsConfig(AppConfig):
    name = "deployments"

    def ready(self) -> None:
        post_migrate.connect(_create_default_environment, sender=self)


def _create_default_environment(apps: Any = None, **_: Any) -> None:
    from deployments.environments import find_environment

    if apps is None or "environment" in apps.all_models["deployments"]:
        find_environment()
