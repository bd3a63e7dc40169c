from dataclasses import asdict
from typing import Any

from django.conf import settings

from config import command
from engine.doctor import examine


class Command(command.Command):
    help = "Check the database, broker, scheduler, agents and the engine's own bookkeeping."
    # A database that is down or not migrated is a finding here, and no refusal.
    needs_database = settings.EMBEDDED_DATABASE

    def handle(self, *args: Any, **options: Any) -> None:
        findings = list(examine())
        healthy = all(finding.ok for finding in findings)
        lines = (
            f"{'ok' if each.ok else 'PROBLEM':8}{each.check:12}{each.detail}"
            + (f"\n{'':20}{each.fix}" if each.fix else "")
            for each in findings
        )
        self.report({"ok": healthy, "findings": [asdict(each) for each in findings]}, "\n".join(lines))
        self.exit(command.ExitStatus.OK if healthy else command.ExitStatus.REFUSED)
