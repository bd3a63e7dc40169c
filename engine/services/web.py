from typing import Any

from django.conf import settings
from waitress.server import create_server

from config.wsgi import application
from workflows.rules.errors import Refusal

THREADS = 6


def bind(host: str, port: int) -> tuple[Any, str]:
    """A server that is listening but not yet answering, and its address."""
    try:
        server: Any = create_server(
            application, host=host, port=port, threads=THREADS, ident="nestflow", **_limits()
        )
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Cannot listen on {host}:{port}: {error}. Choose another with --port or --host."
        ) from None
    shown = f"[{host}]" if ":" in host else host
    return server, f"http://{shown}:{getattr(server, 'effective_port', port)}/"


def _limits() -> dict[str, Any]:
    # Waitress reads a whole body before Django sees any of it, so it needs a limit of its own.
    options: dict[str, Any] = {"max_request_body_size": 2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE}
    if settings.HTTPS:
        options |= {
            "trusted_proxy": settings.TRUSTED_PROXY,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    return options
