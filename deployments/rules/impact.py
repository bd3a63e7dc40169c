from collections.abc import Iterable

from workflows.rules.references import name_key

IMPACT = "Changes will impact all workflows that use this as a sub-workflow."
SHOWN = 3


def impact_warning(parents: Iterable[str]) -> str:
    names = sorted(set(parents), key=lambda name: (name_key(name), name))
    more = [f"+{len(names) - SHOWN} more"] if len(names) > SHOWN else []
    return f"{IMPACT} Used by: {', '.join(names[:SHOWN] + more)}" if names else ""
