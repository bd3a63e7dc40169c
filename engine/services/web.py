import gc
import resource
import sys
from typing import Any

from django.conf import settings
from django.core.signals import request_finished
from waitress.server import create_server

from config.base_url import in_address, note_listening_at
from config.wsgi import application
from engine.services.web_dispatcher import Dispatcher
from workflows.rules.errors import Refusal

THREADS = 6
FEWEST_CONNECTIONS, MOST_CONNECTIONS = 100, 4000
# For the database, the broker, and an agent in the same process.
SPARE_FILES = 256
# After each blocking call a thread waits this long for every thread that computes, and a probe makes a dozen
# such calls. Python's own is 0.005.
SWITCH_SECONDS = 0.0005


def connection_limit() -> int:
    """Each agent that dials in keeps a connection or two open."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return MOST_CONNECTIONS
    return max(FEWEST_CONNECTIONS, min(files - SPARE_FILES, MOST_CONNECTIONS))


def bind(host: str, port: int) -> tuple[Any, str]:
    """A server that is listening but not yet answering, and its address."""
    try:
        server: Any = create_server(
            application,
            host=host,
            port=port,
            _dispatcher=Dispatcher(THREADS),
            connection_limit=connection_limit(),
            # The default, `select`, fails on a descriptor above 1023.
            asyncore_use_poll=True,
            ident="nestflow",
            # Waitress reads a whole body before Django sees any of it, so it needs a limit of its own.
            max_request_body_size=2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            # Waitress can trust one address only, so config.proxy judges these headers.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Cannot listen on {host}:{port}: {error}. Choose another with --port or --host."
        ) from None
    port = int(getattr(server, "effective_port", port))
    note_listening_at(host, port)
    sys.setswitchinterval(SWITCH_SECONDS)
    request_finished.connect(_spare_the_code_from_collection)
    return server, f"http://{in_address(host)}:{port}/"


def _spare_the_code_from_collection(**_: object) -> None:
    """A full collection stops every thread, and would spend most of its time on modules that never go.

    The first request imports every view. Until then they take no memory.
    """
    if request_finished.disconnect(_spare_the_code_from_collection):
        gc.freeze()
