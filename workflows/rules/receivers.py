"""Apprise URLs. They hold tokens, so nothing here lets one reach a message or a log."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase


def receiver_at(url: str) -> "NotifyBase | None":
    """The service that the URL names, or None if Apprise cannot use it. Nothing is contacted."""
    for name in ("apprise", "urllib3"):  # Both quote URLs in their logs.
        logging.getLogger(name).propagate = False
    # Imported late: it loads over a hundred services.
    from apprise import Apprise

    try:
        return Apprise.instantiate(url)
    except ValueError:
        return None
