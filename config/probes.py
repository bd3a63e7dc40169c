"""What a load balancer or a service manager asks."""

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from config.database import is_migrated


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """The process answers. It does not ask the database, whose outage no restart would mend."""
    return _answer("ok")


@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    try:
        migrated = is_migrated()
    except Error:
        connection.close()
        return _answer("the database does not answer", status=503)
    return _answer("ok") if migrated else _answer("the database is not migrated", status=503)


def _answer(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)
