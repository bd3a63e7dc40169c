import pytest

from config import cli as command_line
from engine.models import LogChunk

RETRIED = "{name: Top, jobs: [{name: J, command: work, retry: {times: 1}}]}"


@pytest.fixture
def prints(night):
    def add(data):
        attempt = night.attempt("Top/J")
        start = sum(len(chunk.data) for chunk in attempt.chunks.all())
        LogChunk.objects.create(attempt=attempt, start=start, end=start + len(data), data=data)

    return add


def test_a_pipe_gets_the_very_bytes(night, prints, capsysbinary):
    night.start(RETRIED)
    prints(b"\xff\x1b[31m\r\nno end of line")

    command_line.run(["jobs", "logs", r"top\j"])

    assert capsysbinary.readouterr().out == b"\xff\x1b[31m\r\nno end of line"


def test_it_prints_the_latest_attempt_unless_told_another(cli, night, prints):
    night.start(RETRIED)
    prints(b"first")
    night.finish("Top/J", 1)
    prints(b"second")

    assert cli("jobs", "logs", r"Top\J").stdout == "second"
    assert cli("jobs", "logs", r"Top\J", "--attempt", 1, "--json").json["log"] == "first"
    assert "no attempt 3" in cli("jobs", "logs", r"Top\J", "--attempt", 3).stderr


def test_follow_waits_for_the_start_and_goes_through_retries_to_the_end(cli, night, prints, meanwhile):
    def end(data, exit_code):
        prints(data)
        night.finish("Top/J", exit_code)

    night.apply(RETRIED)
    night.build("Top")
    meanwhile(night.settle, lambda: prints(b"a"), lambda: end(b"b", 1), lambda: end(b"c", 0))

    assert cli("jobs", "logs", r"Top\J", "--follow").stdout == "abc"


def test_a_job_with_no_log_says_why(cli, night, top):
    night.build("Top")

    assert "runs no command" in cli("jobs", "logs", r"Top\K").stderr
    assert "has not started" in cli("jobs", "logs", r"Top\K\Load").stderr
    assert r"Top\K\Load" in cli("jobs", "logs", r"Top\K\Laod").stderr
