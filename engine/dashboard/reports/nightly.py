from django.http import HttpRequest, HttpResponse

from engine.dashboard.pages import environment_in_view, page, show
from engine.dashboard.reports.asking import newest_first
from scheduling.models import NightlyBuild

NIGHTS = 14


@page
def nightly_page(request: HttpRequest) -> HttpResponse:
    environment = environment_in_view(request)
    nights = newest_first(
        request, NightlyBuild.objects.filter(environment=environment), by="date", size=NIGHTS
    )
    return show(request, "reports/nightly.html", environment, section="nightly", page=nights)
