from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.management.base import CommandParser
from rich.table import Table

from config import command
from deployments.models import Environment
from engine.agent_management import drain_agent, find_agent, resume_agent, revoke_agent
from engine.agent_tokens import add_agent
from engine.agents.forget import forget_agent, known_agents
from engine.presenters.agents import list_agents, present_agent, standing_of
from engine.services.options import doubts_about_pools
from engine.terminal.acting import add_reason
from scheduling.models import Agent
from scheduling.rules.serving import EVERY, serves
from workflows.rules.access import Right

CHANGES = {
    "drain": (drain_agent, "Let an agent finish what it has, and give it nothing new."),
    "resume": (resume_agent, "Give a drained agent work again."),
    "revoke": (revoke_agent, "Shut an agent out at once. Its commands are not stopped."),
}


class Command(command.Command):
    help = "Register agents, and list, drain, resume, revoke or remove them."

    def add_arguments(self, parser: CommandParser) -> None:
        add = self._add_verb(
            parser, "add", self.add, "Register an agent and print its token, or give it a new one."
        )
        for flag, what in (("--pool", "pools"), ("--env", "environments")):
            add.add_argument(
                flag,
                action="extend",
                nargs="+",
                help=f"the {what} to serve, or * for all (default: those it has, or else default)",
            )
        self.add_subcommand(parser, "list", self.show_all, "List the agents of every environment.")
        for verb, (operation, summary) in CHANGES.items():
            self._add_verb(parser, verb, partial(self.change, operation), summary)
        self._add_verb(parser, "remove", self.remove, "Forget an agent that is not running, and its token.")

    def _add_verb(
        self, parser: CommandParser, name: str, handler: Callable[..., None], help: str
    ) -> CommandParser:
        verb = self.add_subcommand(parser, name, handler, help)
        verb.add_argument("name", metavar="NAME", help="the agent's name")
        add_reason(verb)
        return verb

    def add(self, *, name: str, pool: list[str] | None, env: list[str] | None, **_: Any) -> None:
        agent, token = add_agent(name, pools=pool or (), environments=env or (), actor=self.caller)
        self.report(present_agent(agent) | {"token": token}, token)
        for doubt in doubts_about_pools(pool or ()):
            self.warn(doubt)
        existing = ["default", *Environment.objects.values_list("name", flat=True)]
        for environment in agent.environments:
            if environment != EVERY and not serves(existing, environment):
                self.warn(f"There is no environment named '{environment}' yet.")

    def show_all(self, **_: Any) -> None:
        self.caller.require(Right.READ)
        agents = list_agents(known_agents())
        table = Table(
            "NAME", "LINK", "STATE", "SLOTS", "POOLS", "ENVIRONMENTS", "HOST", box=None, pad_edge=False
        )
        for agent in agents:
            table.add_row(
                agent["name"],
                agent["link"],
                agent["state"] + ", drained" * agent["drained"],
                f"{agent['slots_in_use']} of {agent['slots']}",
                ", ".join(agent["pools"]),
                ", ".join(agent["environments"]),
                agent["host"],
            )
        self.report(agents, table if agents else "There are no agents.")

    def change(self, operation: Callable[..., Agent], *, name: str, reason: str, **_: Any) -> None:
        agent = operation(self._find(name), reason=reason, actor=self.caller)
        self.report(present_agent(agent), standing_of(agent))

    def remove(self, *, name: str, **_: Any) -> None:
        agent = self._find(name)
        forget_agent(agent, actor=self.caller)
        self.report({"removed": agent.name}, f"Agent '{agent}' is removed.")

    def _find(self, name: str) -> Agent:
        self.caller.require(Right.READ)
        return find_agent(name)
