import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.soak.faults import FAULTS

ROOT = Path(__file__).parents[2]


@pytest.mark.postgres
def test_every_kind_of_fault_at_once_loses_nothing_and_runs_nothing_twice():
    command = [sys.executable, "-m", "tests.faults.soak", "--faults", str(len(FAULTS)), "--commands", "100"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as soak:
        try:
            report, _ = soak.communicate(timeout=300)
        finally:
            soak.terminate()  # Unlike a kill, this lets it stop all that it started.

    assert soak.returncode == 0, report
    figures = json.loads(report)
    assert len(figures["faults by kind"]) == len(FAULTS)
    assert figures["actions acknowledged"]
