from django.http import HttpRequest, HttpResponse

from engine.dashboard.pages import environment_in_view, page, show


@page
def pulse(request: HttpRequest) -> HttpResponse:
    """Every page asks for this, so that a stopped engine or a lost connection shows wherever one is."""
    return show(request, "pulse.html", environment_in_view(request))
