from dataclasses import asdict
from functools import partial
from typing import Any

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from deployments.rules.access import Right
from deployments.visibility import only_visible
from engine.actions.instruction import Instruction
from engine.actions.runs import act_on_run
from engine.api.operations.collection import FlagFilter, IdFilter, NameFilter, any_of, checked
from engine.api.operations.instructions import Forceful, Guarded, Reasoned, RunCancellation, with_actions
from engine.api.operations.messages import MessageLimit, MessagePageQuery, WithMessages, answers_message_page
from engine.api.operations.prediction_shapes import RunPrediction, WhatIfOptions
from engine.api.operations.shapes import Report, RunSummary, RunTree, StaleRunReason
from engine.prediction.what_if import read_what_if
from engine.presenters.documents import Document, list_runs, present_run
from engine.presenters.prediction import present_prediction
from engine.presenters.tree import for_presenting
from engine.rules.actions import RUN_ACTIONS
from scheduling.delete import delete_run
from scheduling.expand import expand
from scheduling.models import Run
from scheduling.rebuild_stale import rebuild_run
from scheduling.rules.statuses import RunStatus
from scheduling.stale_marks import MarkedRun, marked_runs

BODIES = dict.fromkeys(("hold", "release", "start"), Reasoned) | {
    "cancel": RunCancellation,
    "restart": Forceful,
}


class RunFilter(filters.FilterSet):
    environment = NameFilter("environment__name_key")
    workflow = NameFilter("workflow_key", help_text="The name that it was built under.")
    schedule_date = filters.DateFilter()
    schedule_date_from = filters.DateFilter("schedule_date", "gte")
    schedule_date_until = filters.DateFilter("schedule_date", "lte")
    status = any_of(RunStatus)
    parent_job = IdFilter("parent_job_id")
    nested = FlagFilter(method=lambda runs, *_: runs, help_text="Include nested runs.")

    def filter_queryset(self, queryset: Any) -> Any:
        asked = self.form.cleaned_data
        tops_only = not asked["nested"] and asked["parent_job"] is None
        return super().filter_queryset(queryset.filter(parent_job=None) if tops_only else queryset)


@with_actions(RUN_ACTIONS, BODIES, RunTree)
class Runs(WithMessages):
    queryset = for_presenting(Run.objects.all())
    serializer_class = RunSummary
    filterset_class = RunFilter
    right = Right.OPERATE
    filtered = paged = ("list", "stale")
    queries = {
        "prediction": WhatIfOptions,
        "results": MessagePageQuery,
        **dict.fromkeys(("list", "retrieve", *BODIES), MessageLimit),
    }

    def list(self, request: Request) -> Response:
        """Top-level and detached runs, newest first, without their jobs."""
        return self.page(partial(list_runs, max_messages=self.max_messages, written=True))

    @extend_schema(responses=RunTree)
    def retrieve(self, request: Request, pk: str) -> Response:
        """A run with its jobs and every run beneath them."""
        return Response(
            present_run(self.row("run"), revision=True, max_messages=self.max_messages, written=True)
        )

    @answers_message_page
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        """A page of its results, in order."""
        return self.message_page(self.row("run"))

    @extend_schema(parameters=[WhatIfOptions], responses=RunPrediction)
    @action(detail=True)
    def prediction(self, request: Request, pk: str) -> Response:
        """When the run and each job beneath it will finish, and which deadlines are at risk."""
        run, asked = self.row("run"), self.query
        what_if = read_what_if(run.environment, asked["took"], asked["resource"], asked.get("slots"))
        return Response(present_prediction(run, what_if))

    @extend_schema(responses={200: Report})
    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a top-level run with everything beneath it."""
        return Response(delete_run(self.row("run"), actor=self.caller).document())

    # A method named `delete` would answer the HTTP method on every route of this view.
    @extend_schema(request=Reasoned, responses=Report)
    @action(detail=True, methods=["post"], url_path="delete")
    def delete_with_reason(self, request: Request, pk: str) -> Response:
        """The same as DELETE, with a reason or `seen`."""
        report = delete_run(self.row("run"), actor=self.caller, **checked(Reasoned, request.data))
        return Response(report.document())

    @extend_schema(request=Guarded, responses=Report)
    @action(detail=True, methods=["post"])
    def expand(self, request: Request, pk: str) -> Response:
        """Build the nested runs that its containers lack."""
        return Response(
            expand(self.row("run"), actor=self.caller, **checked(Guarded, request.data)).document()
        )

    @extend_schema(responses=StaleRunReason(many=True))
    @action(detail=False)
    def stale(self, request: Request) -> Response:
        """The unstarted runs that a change has left behind, each with the reason."""
        marked = self.paginate_queryset(self.filter_queryset(only_visible(self.caller, marked_runs()))) or ()
        return self.get_paginated_response([asdict(MarkedRun.of(run)) for run in marked])

    @extend_schema(request=Guarded, responses=Report)
    @action(detail=True, methods=["post"])
    def rebuild(self, request: Request, pk: str) -> Response:
        """Build an unstarted run again, or delete it if it no longer falls on its date."""
        return Response(
            rebuild_run(self.row("run"), actor=self.caller, **checked(Guarded, request.data)).document()
        )

    def act(self, instruction: Instruction) -> Document:
        run = act_on_run(self.row("run"), instruction, actor=self.caller)
        return present_run(run, revision=True, max_messages=self.max_messages, written=True)
