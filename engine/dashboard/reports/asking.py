"""What the address of a report asks for: filters, and which page of a long list."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict

from workflows.rules.errors import Invalid

PAGE = 50


class Paging(forms.Form):
    before = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    is_first: bool
    # What to ask for as `before`, if there is an older page.
    older: int | None


def asked(form_class: type[forms.Form], data: QueryDict) -> dict[str, Any]:
    form = form_class(data)
    if not form.is_valid():
        raise Invalid(" ".join(f"'{name}': {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def newest_first(request: HttpRequest, rows: QuerySet[Any], *, by: str = "pk", size: int = PAGE) -> Page:
    """Paged by id, so that nothing is counted and a page keeps still while rows are added."""
    if before := asked(Paging, request.GET)["before"]:
        rows = rows.filter(**{f"{by}__lt": rows.model.objects.filter(pk=before).values(by)})
    found = list(rows.order_by(f"-{by}")[: size + 1])
    return Page(found[:size], is_first=not before, older=found[size - 1].pk if len(found) > size else None)
