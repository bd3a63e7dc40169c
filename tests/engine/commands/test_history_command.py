import csv
import io
from datetime import UTC, datetime

import pytest

from workflows.models import History


def entry(at, subject, **values):
    moment = datetime.fromisoformat(at).replace(tzinfo=UTC)
    History.objects.create(
        at=moment, actor="ops", action="hold", subject_type="job", subject=subject, **values
    )


def subjects(outcome):
    return [each["subject"] for each in outcome.json]


def test_it_tells_the_story_of_a_run_oldest_first(night, cli):
    night.start("{name: Top, jobs: [{name: A, command: x}]}")
    night.finish("Top/A", 3)

    lines = cli("history").stdout.splitlines()

    assert lines[0].startswith("2026-09-11 20:00:00 UTC  tester") and "workflow Top" in lines[0]
    assert "run Top in default  IN_PROCESS → FAILED  Failed at Top\\A" in lines[-1]


def test_both_dates_count_and_are_days_in_the_zone_of_the_environment(night, cli):
    night.apply("{kind: Environment, name: East, timeZone: America/New_York}")
    entry("2026-01-01 23:59", "early", environment="East")
    entry("2026-01-02 02:00", "small hours", environment="East")
    entry("2026-01-02 23:59", "elsewhere", environment="default")
    entry("2026-01-03 00:00", "evening", environment="East")
    day = ("history", "--from", "2026-01-02", "--until", "2026-01-02", "--json")

    assert subjects(cli(*day)) == ["small hours", "elsewhere"]
    assert subjects(cli(*day, "--env", "east")) == ["evening"]
    assert len(cli("history", "--env", "East", "--until", "9999-12-31", "--json").json) == 3
    assert cli("history", "--until", "2020-01-01", "--json").json == []


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1+1", ' =1,"2"\n3'])
def test_a_spreadsheet_computes_nothing_in_the_csv(cli, text):
    entry("2026-01-01", text, reason=text, before=text, after={"name": text})

    (row,) = csv.DictReader(io.StringIO(cli("history", "--csv").stdout))

    assert row["subject"] == row["reason"] == row["before"] == f"'{text}"
    assert row["after"].startswith('{"name"')


def test_an_entry_is_one_plain_line_in_a_terminal(cli):
    entry("2026-01-01", "A", reason="one\ntwo\x1b[2J")

    (line,) = cli("history").stdout.splitlines()

    assert "one two" in line and "\x1b" not in line


def test_a_call_that_cannot_be_meant_is_refused(cli):
    assert "after the last" in cli("history", "--from", "2026-02-01", "--until", "2026-01-01").stderr
    assert "no environment" in cli("history", "--env", "nowhere").stderr
    assert cli("history", "--csv", "--json").status == 2
