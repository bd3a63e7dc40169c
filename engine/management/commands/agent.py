import socket
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from config import command
from engine.services.options import add_allowed_users, add_dialling_options, add_slots, doubts_about_pools
from workflows.rules.errors import Refusal
from workflows.rules.values import MAX_NAME_LENGTH


class Command(command.Command):
    help = "Run an agent, which launches the commands of its pools."
    takes_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--name",
            type=_name,
            default=socket.gethostname(),
            help="the agent's name (default: the host's name)",
        )
        parser.add_argument(
            "--pool", type=_name, action="append", help="a pool to serve; repeatable (default: default)"
        )
        parser.add_argument(
            "--env",
            type=_name,
            action="append",
            help="an environment to serve; repeatable (default: default)",
        )
        add_slots(parser)
        add_allowed_users(parser)
        # For the help only: given --server, `config.cli` starts that agent before it loads Django.
        add_dialling_options(parser)

    def handle(self, *args: Any, name: str, slots: int, **options: Any) -> None:
        from engine.services.platform import Platform

        if any(options.get(each) for each in ("server", "token_file", "ca_file", "spool")):
            raise Refusal("--token-file, --ca-file and --spool go with `nestflow agent --server URL`.")
        pools, environments = options["pool"] or ["default"], options["env"] or ["default"]
        for doubt in doubts_about_pools(pools):
            self.warn(doubt)
        with Platform(self.say) as platform:
            platform.start_agent(
                name, pools=pools, environments=environments, slots=slots, allowed_users=options["allow_user"]
            )
            self.say(
                f"Agent '{name}' serves {', '.join(pools)} in {', '.join(environments)}, {slots} at a time."
            )
            platform.serve_until_stopped()


def _name(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_NAME_LENGTH or not text.isprintable():
        raise ArgumentTypeError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters")
    return text.strip()
