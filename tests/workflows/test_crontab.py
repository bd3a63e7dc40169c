import random
import subprocess
from datetime import UTC, date, datetime, timedelta

import pytest
from croniter import CroniterBadDateError, croniter

from scheduling.rules.qualification import NothingQualifies, qualifying_jobs
from workflows.rules.business_calendar import Calendars
from workflows.rules.crontab import convert_crontab

NEW_YEAR = datetime(2027, 1, 1, tzinfo=UTC)
DAYS = [NEW_YEAR + timedelta(days) for days in range(731)]
MONTHS = ["jan", "Feb", "MAR", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["sun", "Mon", "TUE", "wed", "thu", "fri", "sat"]


def converted(text, **options):
    return convert_crontab(text.splitlines(), prefix="host", **options)


def random_field(chance, least, most, names=()):
    def spelt(value):
        return names[value - least] if value - least < len(names) and chance.random() < 0.4 else str(value)

    def item():
        first, last = sorted(chance.sample(range(least, most + 1), 2))
        span = f"{spelt(first)}-{spelt(last)}"
        return chance.choice([spelt(first), span, f"{span}/{chance.randint(1, 4)}"])

    listed = ",".join(item() for _ in range(chance.randint(1, 3)))
    return chance.choice(["*", f"*/{chance.randint(2, most)}", listed, listed])


def random_times(chance):
    limits = [(0, 59), (0, 23), (1, 31), (1, 12, MONTHS), (0, 6, WEEKDAYS)]
    return " ".join(random_field(chance, *each) for each in limits)


def fires_on(workflow, day):
    try:
        return bool(qualifying_jobs(workflow, day, Calendars()))
    except NothingQualifies:
        return False


def first_after(times, moment):
    try:
        # The option is cron's own reading of `*/2` beside a weekday.
        return croniter(times, moment - timedelta(seconds=1), implement_cron_bug=True).get_next(datetime)
    except CroniterBadDateError:
        return datetime.max.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "times",
    [*(random_times(random.Random(seed)) for seed in range(60)), "0 0 * * 7", "0 0 29 2 *", "0 0 */2 * mon"]
    + [f"@{word}" for word in ("yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly")],
)
def test_a_line_fires_on_the_dates_and_at_the_times_of_an_independent_cron(times):
    [workflow], _ = converted(f"{times} job")
    job = workflow.jobs[0]
    expected, moment = [], NEW_YEAR
    while (moment := first_after(times, moment)) < DAYS[-1] + timedelta(1):
        expected.append(moment := moment.replace(hour=0, minute=0))
        moment += timedelta(1)

    assert [day for day in DAYS if fires_on(workflow, day.date())] == expected
    day = first_after(times, NEW_YEAR).replace(hour=0, minute=0)
    cron = croniter(times, day - timedelta(seconds=1), implement_cron_bug=True)
    ours = [day + time for time in (job.repeat.at if job.repeat else [job.start])]
    assert ours == [cron.get_next(datetime) for _ in ours]
    assert cron.get_next(datetime).date() > day.date()


@pytest.mark.parametrize(
    ("crontab", "printed"),
    [
        (r"@daily echo 100\% done", "100% done\n"),
        (r"@daily cat; echo end%it's%$HOME 5\%", "it's\n$HOME 5%\nend\n"),
        ("SHELL=/bin/bash\n@daily echo {1..3} 'a'", "1 2 3 a\n"),
        ('A = " one "\nB=$A # two\n@daily echo "$A|$B"\nA=late', " one |$A # two\n"),
        ("USER=batch\n0 0 * * * echo $LOGNAME", "batch\n"),
    ],
)
def test_a_command_does_what_it_did_under_cron(crontab, printed):
    [workflow], _ = converted(crontab)
    command = ["/bin/sh", "-c", workflow.jobs[0].parameters.command]
    variables = {"PATH": "/usr/bin:/bin", **workflow.properties}

    assert subprocess.check_output(command, env=variables, stdin=subprocess.DEVNULL, text=True) == printed


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("@reboot warm-up", "no date or time"),
        ("@fortnightly x", "is none of"),
        ("61 * * * * x", "'61' is not a minute"),
        ("0 22-2 * * * x", "runs backwards"),
        ("0 0 L * * x", "'L' is not a day of the month"),
        ("*/0 * * * * x", "step"),
        ("0 0 * * *", "no command"),
        ("just words", "five time fields"),
        ("MAILTO=ops@example.com", "Notification"),
        ("CRON_TZ=Asia/Tokyo", "timeZone"),
    ],
)
def test_a_line_that_cannot_be_carried_over_is_listed_with_why(line, why):
    workflows, [left] = converted(f"@daily first\n{line}\n@daily last")

    assert (len(workflows), left.line, left.text) == (2, 2, line)
    assert why in left.reason


def test_a_system_crontab_gives_each_user_a_pool_and_every_line_a_name_of_its_own():
    workflows, _ = converted(
        "@daily root cd /srv && ./bin/backup.sh a\n@daily db sh backup.sh b", system=True
    )

    assert [(each.name, each.jobs[0].pool) for each in workflows] == [
        ("host-backup", "root"),
        ("host-backup.2", "db"),
    ]


def test_the_output_applies_is_built_on_hold_and_runs_at_each_time_whatever_fails(cli, night, tmp_path):
    crontab = tmp_path / "ops.cron"
    crontab.write_bytes(
        "\ufeff# Übersicht\r\n0,30 21 * * 5\treport --all\r\n@reboot a\u2028b: c\r\n".encode()
    )

    outcome = cli("crontab", crontab)
    night.apply(outcome.stdout)
    cli("autobuild")

    assert "Line 3 is not carried over" in outcome.stderr
    assert "# Line 3 is not carried over" in outcome.stdout
    run = night.run("ops-report")
    assert (run.status, run.schedule_date) == ("ON_HOLD", date(2026, 9, 11))
    night.act_on_run("release", "ops-report")
    for wait in ("1h", "30m"):
        assert night.active() == []
        night.wait(wait)
        night.finish("ops-report/report", 1)
    assert night.run("ops-report").has_ended
