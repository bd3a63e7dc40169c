"""Suggestions for a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches

from workflows.rules.references import name_key
from workflows.rules.values import MAX_NAME_LENGTH


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name; empty when none is near."""
    by_key = {name_key(name): name for name in known}
    key = name_key(typed[:MAX_NAME_LENGTH])
    # A name that begins alike comes first: `retries` means `retry`, though it shares more with `properties`.
    nearest = sorted(get_close_matches(key, by_key), key=lambda near: near[:4] != key[:4])
    return f" Did you mean '{by_key[nearest[0]]}'?" if nearest else ""
