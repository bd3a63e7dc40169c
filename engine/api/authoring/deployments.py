from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from deployments.activate import find_deployment, set_active
from deployments.changes import Change
from deployments.deploy import deploy
from deployments.models import Deployment, Environment
from deployments.placements import placement_of, served_versions
from deployments.promote import promote
from deployments.rehearsal import rehearsing
from deployments.rules.access import Right
from deployments.rules.environment_definition import DEFAULT_ENVIRONMENT
from deployments.rules.transform import stored_rules
from deployments.rules.windows import Window
from deployments.transforms import preview_rules
from deployments.undeploy import undeploy
from deployments.visibility import find_visible_environment
from engine.api.authoring import shapes
from engine.api.authoring.reading import Dated
from engine.api.base import ApiView
from engine.api.operations.collection import FlagFilter, NameFilter, checked
from engine.presenters.deployments import present_change, present_deployment
from scheduling.stale_marks import mark_after
from scheduling.stale_runs import rebuild
from workflows.locking import authoring
from workflows.lookup import find_workflow
from workflows.models import Version, Workflow
from workflows.rules.caller import Caller
from workflows.rules.errors import Invalid


class DeploymentFilter(filters.FilterSet):
    workflow = NameFilter("workflow__name_key")
    workflow_id = filters.UUIDFilter()
    environment = NameFilter("environment__name_key")
    active = FlagFilter()


class Undeploy(Dated):
    workflows = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=10_000)
    environment = serializers.CharField(default=DEFAULT_ENVIRONMENT)


class Deploy(Undeploy):
    pin = serializers.IntegerField(default=None, allow_null=True, min_value=1)
    rules = serializers.ListField(child=serializers.DictField(), default=list, help_text="Transform rules.")
    with_children = serializers.BooleanField(default=False, help_text="Add whatever the tree lacks.")
    like = serializers.CharField(required=False, help_text="Pin the tree to what this environment serves.")
    rebuild_unstarted = serializers.BooleanField(default=False, help_text="Replace runs that go stale.")
    dry_run = serializers.BooleanField(default=False, help_text="Check, preview the rules, change nothing.")


class Deployments(ApiView):
    right = Right.BUILD
    meets_seal = ("create", "destroy", "undeploy", "activate", "deactivate")
    queryset = Deployment.objects.select_related("workflow", "environment")
    filterset_class = DeploymentFilter
    ordering = "pk"
    lookup_field = "id"
    lookup_value_converter = "int"

    @extend_schema(responses=shapes.Deployment)
    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(_present(page or ()))

    @extend_schema(responses=shapes.Deployment)
    def retrieve(self, request: Request, id: int) -> Response:
        return Response(_present([find_deployment(id, self.caller)])[0])

    @extend_schema(request=Deploy, responses=dict.fromkeys((200, 201), shapes.DeploymentChange))
    def create(self, request: Request) -> Response:
        """Deploy workflows, all or none. A dry run answers 200."""
        asked = checked(Deploy, request.data)
        with authoring():
            change = self._deploy(asked, rehearsing(self.caller) if asked["dry_run"] else self.caller)
            if asked["dry_run"]:
                change.warn_if_it_would_wait(self.caller)
                placed = Deployment.objects.filter(pk__in=change.placed)
                previews = {each.workflow.name: diff for each in placed if (diff := preview_rules(each))}
                document = present_change(change, mark_after(change)) | {"previews": previews}
                transaction.set_rollback(True)
                return Response(document)
        stale = mark_after(change)
        rebuilt = rebuild(stale, actor=self.caller) if asked["rebuild_unstarted"] else None
        return Response(present_change(change, stale, rebuilt), 201)

    @extend_schema(responses={200: shapes.DeploymentChange})
    def destroy(self, request: Request, id: int) -> Response:
        with authoring():
            gone = find_deployment(id, self.caller)
            return _answer(undeploy([gone.workflow], gone.environment, actor=self.caller, window=gone.window))

    @extend_schema(request=Undeploy, responses=shapes.DeploymentChange)
    @action(["post"], detail=False)
    def undeploy(self, request: Request) -> Response:
        """Clear dates for workflows, all or none."""
        asked = checked(Undeploy, request.data)
        with authoring():
            workflows, environment, window = self._target(asked)
            return _answer(undeploy(workflows, environment, actor=self.caller, window=window))

    @extend_schema(request=None, responses=shapes.DeploymentChange)
    @action(["post"], detail=True)
    def activate(self, request: Request, id: int) -> Response:
        with authoring():
            return _answer(set_active(find_deployment(id, self.caller).pk, active=True, actor=self.caller))

    @extend_schema(request=None, responses=shapes.DeploymentChange)
    @action(["post"], detail=True)
    def deactivate(self, request: Request, id: int) -> Response:
        """Take it out of service, keeping its dates, pin and rules."""
        with authoring():
            return _answer(set_active(find_deployment(id, self.caller).pk, active=False, actor=self.caller))

    def _target(self, asked: dict[str, Any]) -> tuple[Sequence[Workflow], Environment, Window]:
        environment = find_visible_environment(self.caller, asked["environment"])
        workflows = [find_workflow(name) for name in dict.fromkeys(asked["workflows"])]
        return workflows, environment, Window(asked["first"], asked["last"])

    def _deploy(self, asked: dict[str, Any], caller: Caller) -> Change:
        workflows, environment, window = self._target(asked)
        if "like" not in asked:
            return deploy(
                workflows,
                environment,
                actor=caller,
                window=window,
                pin=asked["pin"],
                rules=stored_rules(asked["rules"], "the request"),
                with_children=asked["with_children"],
            )
        if asked["pin"] or asked["rules"]:
            raise Invalid(
                "`like` chooses the versions and keeps the rules, so it takes neither `pin` nor `rules`."
            )
        like = find_visible_environment(self.caller, asked["like"])
        return promote(workflows, environment, like=like, actor=caller, window=window)


def _answer(change: Change) -> Response:
    return Response(present_change(change, mark_after(change)))


def _present(deployments: Sequence[Deployment]) -> list[dict[str, Any]]:
    served = served_versions(Deployment.objects.filter(pk__in=[each.pk for each in deployments]))
    numbers = dict(Version.objects.filter(pk__in=served.values()).values_list("pk", "number"))
    return [
        present_deployment(each.environment, placement_of(each, numbers[served[each.pk]]))
        for each in deployments
        if served.get(each.pk) in numbers  # It may have been removed since the page was read.
    ]
