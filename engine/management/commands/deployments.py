from functools import partial
from typing import Any

from django.core.management.base import CommandParser

from config import command
from deployments.activate import set_active
from deployments.environments import find_environment
from deployments.placements import placements_in
from engine.presenters.deployments import present_deployment
from engine.terminal.deploying import deployment_table, report_change


class Command(command.Command):
    help = "List deployments, or switch one on or off."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_env(
            self.add_subcommand(parser, "list", self.list_deployments, "List an environment's deployments.")
        )
        for name, active, summary in [
            ("activate", True, "Put a deployment back into service."),
            ("deactivate", False, "Take a deployment out of service, keeping its dates, pin and rules."),
        ]:
            verb = self.add_subcommand(parser, name, partial(self.switch, active), summary)
            verb.add_argument("id", type=int, metavar="ID")
            self.add_env(verb)

    def list_deployments(self, *, env: str, **_: Any) -> None:
        environment = find_environment(env)
        rows = [(environment, placement) for placement in placements_in(environment)]
        nothing = f"Nothing is deployed in {environment}. --env looks elsewhere."
        self.report([present_deployment(*row) for row in rows], deployment_table(rows) if rows else nothing)

    def switch(self, active: bool, *, id: int, **_: Any) -> None:
        report_change(self, set_active(id, active=active, actor=self.actor))
