"""Registers the admin's pages. Only the web server imports this, so commands start without it."""

import importlib
import pkgutil

import deployments.admin
import scheduling.admin
import workflows.admin
from workflows.admin.site import site

for package in (workflows.admin, deployments.admin, scheduling.admin):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)

urls = site.urls
