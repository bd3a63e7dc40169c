"""The chain beside jobs that wait. Each crowd has an installation, which takes turns with one that has none."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.systems import System, started
from benchmarks.waits import CROWDS, FOLLOWED, FOLLOWERS, SIZE

ROUNDS = 7
# For the timers that fell due while a system was suspended.
CATCH_UP_SECONDS = 0.1


def measure() -> Iterator[tuple[str, str]]:
    with started("beside_waiters") as alone:
        alone.measure("chain")  # Warms every worker and connection.
        for awaited, size in {FOLLOWED: FOLLOWERS, **dict.fromkeys(CROWDS, SIZE)}.items():
            with started("beside_waiters", awaited) as crowded:
                crowded.measure("chain")
                ratios = [_chain(crowded, alone) / _chain(alone, crowded) for _ in range(ROUNDS)]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            yield (
                f"beside {size:,} jobs that wait for {awaited}",
                f"{statistics.median(ratios):.2f}× ({spread})",
            )


def _chain(system: System, other: System) -> float:
    with other.suspended():
        time.sleep(CATCH_UP_SECONDS)
        return system.measure("chain")
