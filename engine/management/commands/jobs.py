import codecs
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from typing import Any

from django.core.management.base import CommandParser

from config import command
from config.printable import printable
from engine.logs import read_log
from engine.lookup import find_job
from engine.terminal.log_stream import chosen_attempt, follow_attempt, follow_job
from scheduling.models import Job
from workflows.rules.errors import Refusal


class Command(command.Command):
    help = "Read a job's log."

    def add_arguments(self, parser: CommandParser) -> None:
        logs = self.add_verb(parser, "logs", self.logs, "Print what a job's command printed.")
        logs.add_argument("--follow", action="store_true", help="keep printing until the job ends")
        logs.add_argument("--attempt", type=int, metavar="N", help="which attempt (default: the latest)")

    def add_verb(
        self, parser: CommandParser, name: str, handler: Callable[..., None], help: str
    ) -> ArgumentParser:
        """Add a subcommand that takes a job's ID, and calls `handler(job, **options)`."""

        def with_job(**options: Any) -> None:
            handler(find_job(options["id"], options["env"], options["date"]), **options)

        verb = self.add_subcommand(parser, name, with_job, help)
        verb.add_argument("id", metavar="ID", help="the job's id or hierarchy path")
        self.add_env(verb)
        self.add_date(verb)
        return verb

    def logs(self, job: Job, *, follow: bool, attempt: int | None, **_: Any) -> None:
        if not job.runs_on_agent:
            beneath = f" `nestflow runs show {job.run_id}` lists the jobs beneath it." if job.embeds else ""
            raise Refusal(f"'{job.name}' runs no command, so it has no log.{beneath}", code="no_log")
        chosen = chosen_attempt(job, attempt)
        output: Iterable[bytes] = ()
        if follow:
            output = follow_attempt(chosen) if chosen and attempt else follow_job(job)
        elif chosen:
            output = [read_log(chosen).data]
        else:
            self.warn(f"'{job.name}' has not started, so it has no log. It is {job.status}.")

        if self.as_json:
            text = b"".join(output).decode(errors="replace")
            last = chosen_attempt(job, attempt)
            self.report({"id": job.pk, "job": job.name, "attempt": last and last.number, "log": text}, "")
        else:
            _print_output(output)


def _print_output(output: Iterable[bytes]) -> None:
    """A pipe gets the bytes as they were written; a terminal gets nothing that it would obey."""
    if sys.stdout.isatty():
        for text in codecs.iterdecode(output, "utf-8", errors="replace"):
            print(printable(text), end="", flush=True)
    else:
        for data in output:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
