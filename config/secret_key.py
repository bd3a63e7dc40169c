import contextlib
import os
import secrets
import tempfile
from pathlib import Path


def stored_secret_key(home: Path) -> str:
    """The data folder's secret key, generated on first use."""
    path = home / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as candidate:
            candidate.write(secrets.token_urlsafe(50))
            candidate.flush()
            # A link is atomic and never replaces, so processes that start together agree on one key.
            with contextlib.suppress(FileExistsError):
                os.link(candidate.name, path)
    return path.read_text()
