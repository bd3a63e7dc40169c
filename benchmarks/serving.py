"""Each system is a process of its own, which is sent a workload's name and answers with its seconds."""

import os
import sys
from collections.abc import Callable


def serve(measure: Callable[[str], float], leave: Callable[[], object] = lambda: None) -> None:
    try:
        for line in sys.stdin:
            print(f"seconds {measure(line.strip())}", flush=True)
    finally:
        leave()
    os._exit(0)
