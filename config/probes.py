"""What a load balancer or a service manager asks."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from config.database import is_migrated


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """The process answers. It does not ask the database, whose outage no restart would mend."""
    return _answer("ok")


@login_not_required
@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    try:
        migrated = _is_migrated()
    except Error:
        connection.close()
        return _answer("the database does not answer", status=503)
    return _answer("ok") if migrated else _answer("the database is not migrated", status=503)


def _is_migrated() -> bool:
    """Its own statement checks a kept connection. In a busy process, Django's check would double its waits."""
    if connection.connection is not None:
        connection.health_check_done = True
        try:
            return is_migrated()
        except Error:
            connection.close()
    return is_migrated()


def _answer(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)
