"""Compares the commands' own testimony and the operator's notes with the database."""

from collections import Counter

from deployments.environments import find_environment
from engine.invariants import violations
from engine.models import Attempt
from engine.rules.attempts import AttemptState, Ending
from scheduling.board import locked_board
from scheduling.models import Job, Run
from workflows.models import History


def unfinished(cluster):
    """All that must go away by itself once the faults have stopped."""
    return _found(
        {
            "Unfinished runs": Run.objects.filter(finished_at=None).values_list("pk", "path", "status"),
            "Open attempts": Attempt.objects.filter(open=True).values_list("job_id", "state"),
            "Unreported attempts": Attempt.objects.filter(unreported=True).values_list("job_id", "state"),
            "Jobs that hold units": Job.objects.filter(holding=True).values_list("pk", "name", "status"),
            "Entries left in a spool": cluster.spooled(),
        }
    )


def broken_promises(cluster, operator):
    ran = Counter(cluster.witnessed())
    launched = _as_witnessed(Attempt.objects.exclude(state=AttemptState.VOID))
    exited = _as_witnessed(Attempt.objects.filter(ending=Ending.EXITED))
    recorded = Counter(History.objects.exclude(action="status").values_list("action", "reason"))
    with locked_board(find_environment("default").pk) as board:
        violated = list(violations(board))
    return _found(
        {
            "Ran twice": [line for line, times in ran.items() if times > 1],
            "Said to have exited, but never ran": exited - set(ran),
            "Ran, but has no attempt": set(ran) - launched,
            "Actions not recorded exactly once": [act for act in operator.acknowledged if recorded[act] != 1],
            "Builds lost": set(operator.built) - set(Run.objects.values_list("pk", flat=True)),
            "Set aside as faulty": History.objects.filter(reason__contains="Set aside").values_list("reason"),
            "Invariants violated": violated,
            "Processes left": cluster.installation.processes(),
        }
    )


def late_results():
    """How many jobs were given up as unknown, and then got their true result."""
    return History.objects.filter(reason="Its agent has reported.").count()


def _as_witnessed(attempts):
    return {" ".join(map(str, row)) for row in attempts.values_list("job__run_id", "job__name", "number")}


def _found(checks):
    return [f"{what} ({len(rows)}): {list(rows)[:10]}" for what, rows in checks.items() if rows]
