import json
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse

from deployments.models import Environment
from engine.dashboard.pages import environment_in_view, page, show
from engine.dashboard.reports.asking import asked, newest_first
from scheduling.board import ENGINE
from workflows.history_export import as_text, csv_lines, history_between
from workflows.models import History

# A longer value is folded away, and cut short beyond the second figure; the CSV has all of it.
INLINE_CHARACTERS, SHOWN_CHARACTERS = 48, 10_000
LOOKUPS = {"actor": "actor__iexact", "action": "action__iexact", "subject": "subject__icontains"}


class Filters(forms.Form):
    actor = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, max_length=200)
    subject = forms.CharField(required=False, max_length=2000)
    first = forms.DateField(required=False)
    last = forms.DateField(required=False)
    people = forms.BooleanField(required=False)


@page
def history_page(request: HttpRequest) -> HttpResponse:
    environment, filters = environment_in_view(request), asked(Filters, request.GET)
    entries = newest_first(request, _matching(environment, filters))
    return show(
        request,
        "reports/history.html",
        environment,
        section="history",
        page=entries,
        rows=[_row(entry) for entry in entries.rows],
        filters=filters,
        is_filtered=any(filters.values()),
    )


@page
def history_csv(request: HttpRequest) -> Any:
    entries = _matching(environment_in_view(request), asked(Filters, request.GET))
    return StreamingHttpResponse(
        csv_lines(entries.iterator()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="history.csv"'},
    )


def _matching(environment: Environment, filters: dict[str, Any]) -> QuerySet[History]:
    """What happened in the environment, and to what belongs to none: definitions, users and tokens."""
    entries = history_between(filters["first"], filters["last"], zone=ZoneInfo(environment.time_zone)).filter(
        environment__in=[environment.name, ""],
        **{lookup: filters[name] for name, lookup in LOOKUPS.items() if filters[name]},
    )
    return entries.exclude(actor=ENGINE) if filters["people"] else entries


def _row(entry: History) -> dict[str, Any]:
    folded = any(len(as_text(value)) > INLINE_CHARACTERS for value in (entry.before, entry.after))
    written = _spread_out if folded else as_text
    return {"entry": entry, "folded": folded, "before": written(entry.before), "after": written(entry.after)}


def _spread_out(value: Any) -> str:
    text = (
        json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict | list) else as_text(value)
    )
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}\n… The CSV has the rest."
