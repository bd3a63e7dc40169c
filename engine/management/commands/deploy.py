from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from config import command
from deployments.changes import Change
from deployments.deploy import deploy
from deployments.models import Deployment
from deployments.promote import promote
from deployments.rehearsal import rehearsing
from deployments.rules_file import read_rules
from deployments.transforms import preview_rules
from deployments.visibility import find_visible_environment
from engine.terminal.acting import add_reason_at_seal
from engine.terminal.deploying import add_window, report_change, window_of
from engine.terminal.stale import add_rebuild
from workflows.lookup import find_workflow
from workflows.rules.caller import Caller
from workflows.rules.errors import Invalid


class Command(command.Command):
    help = "Make workflows available in an environment, all or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="+", metavar="NAME", help="a workflow's name or id")
        self.add_env(parser)
        add_window(parser)
        add_reason_at_seal(parser)
        parser.add_argument(
            "--pin", type=int, metavar="N", help="keep to version N, and do not follow the latest"
        )
        parser.add_argument(
            "--rules",
            type=Path,
            metavar="FILE",
            help="a file of transform rules, which adapt it to the environment",
        )
        parser.add_argument(
            "--with-children",
            action="store_true",
            help="also deploy the workflows nested in it, on the dates that lack them",
        )
        parser.add_argument(
            "--like", metavar="ENV", help="pin it, and all that is nested in it, to the versions that ENV has"
        )
        add_rebuild(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="check it and show what the rules do, but change nothing"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["dry_run"]:
            report_change(
                self, self._change(options, self.caller), rebuild_unstarted=options["rebuild_unstarted"]
            )
            return
        with transaction.atomic():
            change = self._change(options, rehearsing(self.caller))
            change.warn_if_it_would_wait(self.caller)
            placed = Deployment.objects.filter(pk__in=change.placed)
            previews = {each.workflow.name: diff for each in placed if (diff := preview_rules(each))}
            report_change(self, change, previews=previews)
            transaction.set_rollback(True)
        for name, diff in previews.items():
            self.say(f"\nWhat the transform rules do to '{name}':\n{diff}")
        self.say("This was a dry run: nothing was changed.")

    def _change(self, options: dict[str, Any], caller: Caller) -> Change:
        workflows = [find_workflow(name) for name in options["names"]]
        environment, window = find_visible_environment(self.caller, options["env"]), window_of(options)
        if options["like"] is None:
            return deploy(
                workflows,
                environment,
                actor=caller,
                window=window,
                pin=options["pin"],
                rules=read_rules(options["rules"]) if options["rules"] else (),
                with_children=options["with_children"],
            )
        if options["pin"] is not None or options["rules"]:
            raise Invalid(
                "--like chooses the versions and keeps the rules, so it takes neither --pin nor --rules."
            )
        return promote(
            workflows,
            environment,
            like=find_visible_environment(self.caller, options["like"]),
            actor=caller,
            window=window,
        )
