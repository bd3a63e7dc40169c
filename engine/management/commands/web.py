from argparse import ArgumentParser
from typing import Any

from config import command
from engine.services.options import add_server_options


class Command(command.Command):
    help = "Run the web server."
    takes_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from engine.services.platform import Platform

        with Platform(self.say) as platform:
            platform.start_web(host, port)
            platform.serve_until_stopped()
