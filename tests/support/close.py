"""The example nightly close, as the tests run and judge it."""

import csv

from config.bundled import bundled
from tests.support.trees import all_jobs, all_runs

EXAMPLE = bundled("examples") / "nightly-close.yaml"


def close_options(installation):
    """Keep the example's files in the installation's folder, and leave out its pauses."""
    return ["--set", f"WORK_DIR={installation.folder}", "--set", "PAUSE=0"]


def assert_books_closed(installation, run):
    assert (run["workflow"], run["status"]) == ("NightlyClose", "COMPLETED")
    assert sorted(each["depth"] for each in all_runs(run)) == [0, 1, 1, 2, 2, 2, 2]
    assert {each["status"] for each in all_runs(run)} == {"COMPLETED"}
    assert {job["status"] for job in all_jobs(run)} == {"FINISHED_OK"}
    assert {job["attempts"] for job in all_jobs(run) if job["type"] == "agent:command"} == {1}

    [folder] = installation.folder.glob(f"close-*-{run['schedule_date']}")
    cents = sum(int(row[3]) for row in csv.reader((folder / "statements.csv").read_text().splitlines()))
    assert (folder / "position.txt").read_text().split()[-1] == f"{cents / 100:.2f}"
