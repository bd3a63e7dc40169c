"""`python -m benchmarks` compares systems. Each of `MODES` is a module that says what it measures."""

import pkgutil
import statistics
import subprocess
import sys

from benchmarks import shapes
from benchmarks.systems import started, variables
from benchmarks.workloads import JOBS

ROUNDS = 3
MODES = ("scale", "remote", "prediction", "accuracy")
SYSTEMS = {"floor": "floor", "production": "driver", "embedded": "driver", "DBOS": "rival"}


def one_round(name: str) -> dict[str, float]:
    with started(SYSTEMS[name], embedded=name == "embedded") as system:
        for workload in JOBS:  # Warms every worker and connection.
            system.measure(workload)
        return {workload: system.measure(workload) for workload in JOBS}


def compare() -> None:
    # The systems take turns, so that a slow minute of the machine does not fall on one alone.
    rounds = [{system: one_round(system) for system in SYSTEMS} for _ in range(ROUNDS)]
    seconds = {
        system: {name: statistics.median(each[system][name] for each in rounds) for name in JOBS}
        for system in SYSTEMS
    }
    ours = seconds["production"]
    lines = {f"{system}, seconds": times for system, times in seconds.items()} | {
        "production / floor": {name: ours[name] / seconds["floor"][name] for name in JOBS},
        "DBOS / production": {name: seconds["DBOS"][name] / ours[name] for name in JOBS},
        "embedded / production": {name: seconds["embedded"][name] / ours[name] for name in JOBS},
    }
    print(f"{f'Median of {ROUNDS}':24}" + "".join(f"{name:>9}" for name in JOBS))
    for label, figures in lines.items():
        print(f"{label:24}" + "".join(f"{figure:9.3f}" for figure in figures.values()))


def measure_shapes(names: list[str]) -> None:
    """Each has servers of its own, so that what one leaves behind does not slow the next."""
    known = [module.name for module in pkgutil.iter_modules(shapes.__path__) if module.name[0] != "_"]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no shape '{unknown[0]}'. The shapes are: {', '.join(known)}.")
    for name in names or known:
        with variables() as environment:
            subprocess.run([sys.executable, "-m", "benchmarks.shapes", name], env=environment, check=True)


if sys.argv[1:2] == ["shapes"]:
    measure_shapes(sys.argv[2:])
elif sys.argv[1:] and sys.argv[1] in MODES:
    with variables(embedded=sys.argv[1] == "accuracy") as environment:
        subprocess.run(
            [sys.executable, "-m", f"benchmarks.{sys.argv[1]}", *sys.argv[2:]], env=environment, check=True
        )
else:
    compare()
