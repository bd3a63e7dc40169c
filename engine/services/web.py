from typing import Any

from waitress.server import create_server

from config.wsgi import application
from workflows.rules.errors import Refusal

THREADS = 6


def bind(host: str, port: int) -> tuple[Any, str]:
    """A server that is listening but not yet answering, and its address."""
    try:
        server: Any = create_server(application, host=host, port=port, threads=THREADS, ident="nestflow")
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Cannot listen on {host}:{port}: {error}. Choose another with --port or --host."
        ) from None
    shown = f"[{host}]" if ":" in host else host
    return server, f"http://{shown}:{getattr(server, 'effective_port', port)}/"
