from argparse import ArgumentParser
from typing import Any

from config import command
from engine.services.hosting import whole_platform
from engine.services.options import add_allowed_users, add_server_options, add_slots, doubts_about_pools
from scheduling.rules.serving import checked_names


class Command(command.Command):
    help = "Run the web server, the scheduler and an agent, in one process."
    takes_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)
        parser.add_argument(
            "--pool",
            action="append",
            default=[],
            help="a pool for its agent, which leaves the others to other agents; repeat for more (default: all)",
        )
        add_slots(parser)
        add_allowed_users(parser)

    def handle(self, *args: Any, host: str, port: int, slots: int, **options: Any) -> None:
        users, pools = options["allow_user"], checked_names(options["pool"], "A pool")
        for doubt in doubts_about_pools(pools):
            self.warn(doubt)
        with whole_platform(
            host=host, port=port, slots=slots, say=self.say, allowed_users=users, pools=pools
        ) as platform:
            platform.serve_until_stopped()
