"""Suggestions for a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches

from workflows.rules.references import name_key
from workflows.rules.values import MAX_NAME_LENGTH


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name; empty when none is near."""
    by_key = {name_key(name): name for name in known}
    nearest = get_close_matches(name_key(typed[:MAX_NAME_LENGTH]), by_key, n=1)
    return f" Did you mean '{by_key[nearest[0]]}'?" if nearest else ""
