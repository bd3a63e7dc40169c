from datetime import timedelta
from itertools import islice

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from engine.dashboard.pages import environment_in_view, page, show
from engine.dashboard.reports.asking import asked
from engine.dashboard.reports.month import Month
from scheduling.build import check_date
from workflows.lookup import find_workflow
from workflows.models import Workflow

WORKFLOWS_AT_ONCE, TREE_ROWS = 25, 1000


class Filters(forms.Form):
    workflow = forms.CharField(required=False)
    date = forms.DateField(required=False)


@page
def forecast_page(request: HttpRequest) -> HttpResponse:
    environment, filters = environment_in_view(request), asked(Filters, request.GET)
    on = filters["date"] or environment.today(timezone.now())
    check_date(on)
    deployed = environment.deployments.filter(active=True).values("workflow_id")
    offered = list(Workflow.objects.filter(pk__in=deployed, sub_workflow=False).order_by("name_key"))
    chosen = find_workflow(filters["workflow"]) if filters["workflow"] else None
    month = Month(on, [chosen] if chosen else offered[:WORKFLOWS_AT_ONCE], environment)
    tree = list(islice(month.days[on].tree(), TREE_ROWS + 1))
    return show(
        request,
        "reports/forecast.html",
        environment,
        section="forecast",
        offered=offered,
        chosen=chosen,
        left_out=0 if chosen else len(offered[WORKFLOWS_AT_ONCE:]),
        month=month,
        earlier=(month.first - timedelta(days=1)).replace(day=1),
        later=month.last + timedelta(days=1),
        day=month.days[on],
        tree=tree[:TREE_ROWS],
        tree_is_cut=len(tree) > TREE_ROWS,
    )
