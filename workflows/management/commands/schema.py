from typing import Any

from config import command
from deployments.rules.file_schema import file_schema


class Command(command.Command):
    help = "Print the JSON Schema of definition files, for an editor or a linter."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(command.to_json(file_schema()))
