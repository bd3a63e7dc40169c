"""Every error of the API has the commands' shape."""

from collections.abc import Iterator
from typing import Any

from django.db import connection
from rest_framework import views
from rest_framework.response import Response

from config.database import OUTAGES
from deployments.rules.access import Forbidden
from workflows.rules.errors import Invalid, NotFound, Refusal

STATUSES: dict[type[Refusal], int] = {Invalid: 400, Forbidden: 403, NotFound: 404, Refusal: 409}
MEANINGS = {
    400: "The input is not valid.",
    401: "There is no valid token.",
    403: "The user lacks the role.",
    404: "There is no such thing.",
    409: "It is not allowed now.",
    413: "The body is too large.",
    415: "The body is not JSON.",
}
_CODES = {400: "invalid", 401: "not_authenticated", 403: "forbidden", 404: "not_found"}


def status_of(refusal: Refusal) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))


def handle(error: Exception, context: Any) -> Response | None:
    if isinstance(error, Refusal):
        return Response(_shape(error.code, error.message), status_of(error))
    if isinstance(error, OUTAGES):
        connection.close()
        return Response(_shape("database_unavailable", "The database is not answering. Try again."), 503)
    if response := views.exception_handler(error, context):
        code = _CODES.get(response.status_code) or getattr(error, "default_code", "refused")
        response.data = _shape(str(code), " ".join(_sentences(response.data)))
    return response


def document_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A hook of drf-spectacular, which adds the error responses to every operation."""
    text = {"type": "string"}
    error = {"type": "object", "properties": {"code": text, "message": text}, "required": ["code", "message"]}
    result["components"].setdefault("schemas", {})["Error"] = {
        "type": "object",
        "properties": {"error": error},
        "required": ["error"],
    }
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operation in (operation for path in result["paths"].values() for operation in path.values()):
        for status, meaning in MEANINGS.items():
            if status < 413 or "requestBody" in operation:
                operation["responses"].setdefault(str(status), {"description": meaning, "content": content})
    return result


def _shape(code: str, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def _sentences(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            yield from _sentences(
                value, path if key in ("detail", "non_field_errors") else f"{path}.{key}".lstrip(".")
            )
    elif isinstance(detail, list):
        for value in detail:
            yield from _sentences(value, path)
    else:
        yield f"{path}: {detail}" if path else str(detail)
