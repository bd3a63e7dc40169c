"""Writes the history of everything but runs, whose entries go with their board."""

from typing import Any

from django.db.models import Count, Max

from workflows.models import History
from workflows.rules.caller import Actor, as_caller
from workflows.rules.reasons import checked_reason


def record(
    actor: Actor,
    action: str,
    subject_type: str,
    subject: object,
    *,
    before: Any = None,
    after: Any = None,
    environment: str = "",
    reason: str = "",
    changes: list[str] | None = None,
) -> None:
    entry(
        actor,
        action,
        subject_type,
        subject,
        before=before,
        after=after,
        environment=environment,
        reason=reason,
        changes=changes,
    ).save()


def entry(
    actor: Actor, action: str, subject_type: str, subject: object, *, reason: str = "", **columns: Any
) -> History:
    """Unsaved, so that many can be stored together."""
    return History(
        actor=str(actor),
        action=action,
        subject_type=subject_type,
        subject=str(subject),
        reason=_with_callers(reason, checked_reason(as_caller(actor).reason)),
        **columns,
    )


def definitions_stamp() -> object:
    """Differs once anything has changed that a build is made from."""
    subjects = ("workflow", "deployment", "environment", "calendar")
    return History.objects.filter(run_id=None, subject_type__in=subjects).aggregate(Count("pk"), Max("pk"))


def _with_callers(reason: str, callers: str) -> str:
    """An operation's own words, such as the file that was applied, must not hide why the person did it."""
    if callers in reason:
        return reason
    return f"{reason.rstrip('.')}: {callers}" if reason else callers
