import re
import sys
from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.core.management import call_command
from rich.table import Table
from rich.tree import Tree

from config import cli as command_line
from config.command import Command, ExitStatus
from config.console import TextConsole
from workflows.rules.errors import NotFound

pytestmark = pytest.mark.embedded

HOSTILE = "[bold]x[/nothing] :smile: \x1b]0;title\x07"
HARMLESS = re.compile(r"\[bold]x\[/nothing] :smile: \ufffd?]0;title")


class Ledgers(Command):
    def add_arguments(self, parser):
        show = self.add_subcommand(parser, "show", self.show, "Show a ledger.")
        show.add_argument("name")
        self.add_env(show)
        self.add_date(show)
        self.add_subcommand(parser, "table", self.table, "Show a table.").add_argument("cell")
        self.add_subcommand(parser, "wait", self.wait, "Give up waiting.")

    def show(self, name, env, date, **options):
        if name == "missing":
            raise NotFound("There is no ledger 'missing'.")
        self.say("Looking.")
        self.warn("It is late.")
        self.report({"env": env, "date": date, "at": datetime(2027, 1, 4, tzinfo=UTC)}, name)

    def table(self, cell, **options):
        table = Table.grid()
        table.add_row(cell)
        table.add_row("short")
        self.report({}, table)

    def wait(self, **options):
        self.exit(ExitStatus.TIMED_OUT)


@pytest.fixture
def ledgers(cli, monkeypatch):
    monkeypatch.setattr(command_line, "get_commands", lambda: {"ledgers": "engine"})
    monkeypatch.setattr(command_line, "load_command_class", lambda app, name: Ledgers())
    return lambda *arguments: cli("ledgers", *arguments)


def test_json_is_alone_on_standard_output_and_warnings_go_to_standard_error(ledgers):
    outcome = ledgers("show", "cash", "--env", "test", "--date", "2027-01-04", "--json")

    assert outcome.json == {"env": "test", "date": "2027-01-04", "at": "2027-01-04T00:00:00.000000+00:00"}
    assert (outcome.status, outcome.stderr) == (0, "Warning: It is late.\n")


def test_json_may_come_before_the_subcommand(ledgers):
    assert ledgers("--json", "show", "cash").json["env"] == "default"


def test_a_refusal_is_a_plain_sentence(ledgers):
    outcome = ledgers("show", "missing")

    assert (outcome.status, outcome.stdout, outcome.stderr) == (1, "", "There is no ledger 'missing'.\n")


def test_a_refusal_under_json_is_the_error_shape(ledgers):
    outcome = ledgers("show", "missing", "--json")

    assert (outcome.status, outcome.stderr) == (1, "")
    assert outcome.json == {"error": {"code": "not_found", "message": "There is no ledger 'missing'."}}


@pytest.mark.parametrize("call", [[], ["burn"], ["show"], ["show", "cash", "--date", "2027-02-30"]])
def test_a_wrong_call_exits_2_with_the_usage(ledgers, call):
    outcome = ledgers(*call)

    assert outcome.status == 2
    assert "usage: nestflow ledgers" in outcome.stderr


def test_a_command_chooses_its_exit_status(ledgers):
    assert ledgers("wait").status == 3


@pytest.mark.parametrize("subcommand", ["show", "table"])
def test_users_text_is_neither_markup_nor_an_escape(ledgers, subcommand):
    assert HARMLESS.search(ledgers(subcommand, HOSTILE).stdout)


def test_users_text_is_no_escape_on_a_terminal_either(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    TextConsole(sys.stdout).print(Tree(HOSTILE))

    assert HARMLESS.search(capsys.readouterr().out)


def test_piped_output_is_neither_wrapped_nor_padded(ledgers):
    assert ledgers("table", "word " * 99 + "end").stdout == "word " * 99 + "end\nshort\n"


def test_call_command_captures_the_report_and_raises_a_refusal(db):
    output = StringIO()

    call_command(Ledgers(), "show", "cash", "--date", date(2027, 1, 4), "--json", stdout=output)

    assert '"date": "2027-01-04"' in output.getvalue()
    with pytest.raises(NotFound):
        call_command(Ledgers(), "show", "missing")
