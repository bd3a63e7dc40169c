"""The runs as a tree. The address holds the filters and what is open, so a refresh keeps both."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from deployments.models import Environment
from engine.dashboard.overview.banner import builds_to_report
from engine.dashboard.overview.tonight import current_runs, failed_runs
from engine.dashboard.overview.tree_rows import tree_rows
from engine.dashboard.pages import environment_in_view, page, show
from scheduling.models import Job, Run
from scheduling.rules.statuses import RunStatus

PAGE_SIZE = 50
STATUS_FILTERS = {
    "failed": [RunStatus.FAILED],
    "running": [RunStatus.IN_PROCESS],
    "waiting": [RunStatus.WAIT_TO_START, RunStatus.WAIT_CONTAINER_JOB],
    "held": [RunStatus.ON_HOLD, RunStatus.PARENT_HOLD],
    "completed": [RunStatus.COMPLETED],
    "cancelled": [RunStatus.CANCELLED],
}


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=255, label="Search")
    date = forms.DateField(required=False, input_formats=["%Y-%m-%d"])
    status = forms.ChoiceField(required=False, choices=[(name, name) for name in STATUS_FILTERS])


@page
def processes(request: HttpRequest) -> HttpResponse:
    environment, filters = environment_in_view(request), Filters(request.GET)
    runs = _matching(environment, filters) if filters.is_valid() else Run.objects.none()
    # Failures reach back without limit, so the latest lead.
    by_date = "-schedule_date" if filters.cleaned_data.get("status") == "failed" else "schedule_date"
    shown = Paginator(runs.order_by(by_date, "name", "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    # Rows start closed, or with `all` open; `toggled` names those that are the other way.
    all_open, toggled = "all" in request.GET, set(request.GET.get("toggled", "").split())
    rows = tree_rows(shown, lambda key: (key in toggled) != all_open)
    query = request.GET.copy()
    query["env"] = environment.name
    for row in (row for row in rows if row.opens):
        query["toggled"] = " ".join(sorted(toggled ^ {row.key}))
        row.toggle = f"?{query.urlencode()}"
    return show(
        request,
        "overview/processes.html",
        environment,
        section="processes",
        filters=filters,
        filtered=any(filters.cleaned_data.values()) or bool(filters.errors),
        statuses=STATUS_FILTERS,
        shown=shown,
        rows=rows,
        any_open=any(row.is_open for row in rows),
        builds=builds_to_report(request, environment),
    )


def _matching(environment: Environment, filters: Filters) -> QuerySet[Run]:
    asked = filters.cleaned_data
    if asked["date"]:
        runs = Run.objects.filter(environment=environment, schedule_date=asked["date"], parent_job=None)
    elif asked["status"] == "failed":
        runs = failed_runs(environment)
    else:
        runs = current_runs(environment)
    if asked["status"]:
        runs = runs.filter(status__in=STATUS_FILTERS[asked["status"]])
    if text := asked["q"]:
        named = Q(name__icontains=text) | Q(
            Exists(Job.objects.filter(run=OuterRef("pk"), name__icontains=text))
        )
        runs = runs.filter(named | Q(Exists(Run.objects.filter(named, root=OuterRef("pk")))))
    return runs
