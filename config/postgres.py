"""How to connect to PostgreSQL. By default either side would wait minutes or hours for a silent peer."""

from typing import Any

# Both libpq and the server give up on a vanished host after about ten seconds.
KEEPALIVES = {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3}
UNACKNOWLEDGED_MS = 11_000


def connection_options(from_url: dict[str, Any], *, longest_pause_ms: int) -> dict[str, Any]:
    """Whatever the URL sets wins."""
    client = {
        "connect_timeout": 5,
        "tcp_user_timeout": UNACKNOWLEDGED_MS,
        **KEEPALIVES,
        # Only the engine's own few statements are prepared: the ORM's cursors never are.
        "prepare_threshold": 2,
    }
    server = {
        # Or a frozen process would hold its environment's lock for ever.
        "idle_in_transaction_session_timeout": longest_pause_ms,
        "tcp_user_timeout": UNACKNOWLEDGED_MS,
        **{f"tcp_{name}": value for name, value in KEEPALIVES.items()},
    }
    flags = " ".join(f"-c {name}={value}" for name, value in server.items())
    return client | from_url | {"options": f"{flags} {from_url.get('options', '')}".strip()}
