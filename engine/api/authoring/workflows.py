from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from deployments.access import request_caller
from deployments.change_requests import at_the_seal
from deployments.cross_reference import cross_reference_document
from deployments.models import Deployment
from deployments.rename import rename
from deployments.rules.access import Right
from deployments.rules.environment_definition import DEFAULT_ENVIRONMENT
from deployments.visibility import find_visible_environment, only_visible
from engine.api.authoring import shapes
from engine.api.authoring.applying import CommitOptions, aftermath
from engine.api.authoring.reading import (
    DOCUMENT_BODY,
    FILE_PARSERS,
    Dated,
    document_in,
)
from engine.api.base import ApiView, Input
from engine.api.operations.collection import FlagFilter, NameFilter, checked
from engine.api.operations.prediction_shapes import WhatIfOptions
from engine.api.wire import JsonParser
from engine.apply import apply_sources
from engine.apply_held import RestWaits, keeping_versions
from engine.prediction.what_if import check_times_are_asked, read_what_if
from engine.presenters.forecast_times import present_timed_forecast
from engine.presenters.workflows import present_workflow, with_summary
from scheduling.build import LATEST_DATE
from scheduling.delete_workflow import delete_workflow
from scheduling.forecast import forecast
from workflows.compare import compare
from workflows.export import current_definition
from workflows.locking import authoring
from workflows.lookup import find_workflow
from workflows.models import Workflow
from workflows.rules.errors import Invalid, Refusal
from workflows.rules.parsing import parse
from workflows.rules.references import WorkflowReference, name_key
from workflows.rules.yaml_reader import Source

MONTH = timedelta(days=30)
WORKFLOW_ID = OpenApiParameter("id", str, "path", description="The workflow's UUID or name.")


class WorkflowFilter(filters.FilterSet):
    name = NameFilter("name_key")
    search = NameFilter("name_key", "contains", help_text="Part of the name.")
    sub_workflow = FlagFilter()
    environment = filters.CharFilter(method="deployed_in", help_text="Where it has an active deployment.")

    def deployed_in(self, workflows: Any, _: str, name: str) -> Any:
        there = Deployment.objects.filter(environment__name_key=name_key(name), active=True)
        there = only_visible(request_caller(self.request), there)
        return workflows.filter(pk__in=there.values("workflow"))


class Rename(Input):
    name = serializers.CharField()


class CompareOptions(Input):
    old = serializers.IntegerField(min_value=1)
    new = serializers.IntegerField(min_value=1)


class ForecastOptions(Dated, WhatIfOptions):
    times = serializers.BooleanField(default=False, help_text="Also predict when each run would finish.")
    environment = serializers.CharField(default=DEFAULT_ENVIRONMENT)


class Workflows(ApiView):
    right = Right.BUILD
    meets_seal = ("create", "update", "destroy", "rename")
    queryset = Workflow.objects.all()
    filterset_class = WorkflowFilter
    ordering = ("name_key", "name")
    queries = {
        "create": CommitOptions,
        "update": CommitOptions,
        "compare": CompareOptions,
        "forecast": ForecastOptions,
    }
    lookup_field = "id"
    parser_classes = FILE_PARSERS

    def get_queryset(self) -> QuerySet[Any]:
        return with_summary(super().get_queryset(), self.caller)

    @extend_schema(responses=shapes.WorkflowSummary)
    def list(self, request: Request) -> Response:
        return self.get_paginated_response(
            [
                present_workflow(each)
                for each in self.paginate_queryset(self.filter_queryset(self.get_queryset())) or ()
            ]
        )

    @extend_schema(parameters=[WORKFLOW_ID], responses=shapes.WorkflowDetail)
    def retrieve(self, request: Request, id: str) -> Response:
        return Response(self._detail(find_workflow(id).pk))

    @extend_schema(
        parameters=[CommitOptions], request=DOCUMENT_BODY, responses={201: shapes.CommittedWorkflow}
    )
    def create(self, request: Request) -> Response:
        """Commit the first version of a new workflow."""
        source = document_in(request, "Workflow")
        named, _ = parse(WorkflowReference, {key: source.data.get(key) for key in ("name", "id")})
        with authoring():
            if named and (found := Workflow.objects.matching(named)):
                raise Refusal(f"Workflow '{found[0]}' exists already. PUT a new version.", code="name_taken")
            return Response(self._commit(source), 201)

    @extend_schema(
        parameters=[WORKFLOW_ID, CommitOptions], request=DOCUMENT_BODY, responses=shapes.CommittedWorkflow
    )
    def update(self, request: Request, id: str) -> Response:
        """Commit a version, unless nothing changed. Another name in the body renames the workflow."""
        source = document_in(request, "Workflow")
        with keeping_versions():
            workflow = find_workflow(id)
            if str(source.data.setdefault("id", workflow.pk)).lower() != str(workflow.pk):
                raise Invalid(f"The id in the body is not that of '{workflow}', {workflow.pk}. Leave it out.")
            source.data.setdefault("name", workflow.name)
            return Response(self._commit(source))

    @extend_schema(parameters=[WORKFLOW_ID], responses={204: None})
    def destroy(self, request: Request, id: str) -> Response:
        """Delete it with its deployments. Finished runs stay."""
        with authoring():
            workflow = find_workflow(id)
            delete_workflow(workflow, actor=self.caller)
        return Response(status=204)

    @extend_schema(parameters=[WORKFLOW_ID], request=Rename, responses=shapes.RenamedWorkflow)
    @action(["post"], detail=True, parser_classes=[JsonParser])
    def rename(self, request: Request, id: str) -> Response:
        name = checked(Rename, request.data)["name"]
        with authoring():
            workflow = find_workflow(id)
            warnings = rename(workflow, name, actor=self.caller)
            return Response(self._detail(workflow.pk) | {"warnings": warnings})

    @extend_schema(parameters=[WORKFLOW_ID], responses=shapes.CrossReference)
    @action(detail=True)
    def references(self, request: Request, id: str) -> Response:
        """The jobs that embed it, depend on it or name it in an event."""
        return Response(cross_reference_document(find_workflow(id)))

    @extend_schema(parameters=[WORKFLOW_ID, CompareOptions], responses=shapes.Comparison)
    @action(detail=True)
    def compare(self, request: Request, id: str) -> Response:
        """A unified diff of two versions."""
        return Response({"diff": compare(find_workflow(id), **self.query)})

    @extend_schema(parameters=[WORKFLOW_ID, ForecastOptions], responses=shapes.Forecast)
    @action(detail=True)
    def forecast(self, request: Request, id: str) -> Response:
        """What would be built on each date: by default from today, for 30 days more."""
        asked = self.query
        workflow, environment = find_workflow(id), find_visible_environment(self.caller, asked["environment"])
        first = asked["first"] or environment.today(timezone.now())
        last = asked["last"] or min(first, LATEST_DATE - MONTH) + MONTH
        what_if = read_what_if(environment, asked["took"], asked["resource"], asked.get("slots"))
        check_times_are_asked(what_if, times=asked["times"])
        days = forecast(workflow, environment, first, last)
        if asked["times"]:
            return Response(present_timed_forecast(environment, days, what_if))
        return Response([day.document() for day in days])

    def _commit(self, source: Source) -> dict[str, Any]:
        options = self.query
        dry_run = options.pop("dry_run")  # Rolled back here, once the answer has been read.
        options["rebuild_unstarted"] &= not dry_run
        try:
            report = apply_sources([source], actor=self.caller, **options)
        except RestWaits as waits:
            if not dry_run:
                raise
            report = waits.report
            report.warnings.append(at_the_seal(waits.request, waits.environment_ids, self.caller))
        [applied] = report.workflows
        document = (
            self._detail(applied.id) | asdict(applied) | {"warnings": report.warnings} | aftermath(report)
        )
        transaction.set_rollback(dry_run)
        return document

    def _detail(self, pk: Any) -> dict[str, Any]:
        workflow = self.get_queryset().get(pk=pk)
        definition = current_definition(workflow).document() if workflow.latest_number else None
        return present_workflow(workflow) | {"definition": definition}
