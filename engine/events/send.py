"""An event from outside: from the command or the API."""

from django.utils import timezone

from deployments.models import Environment
from engine.events.applying import apply_event, apply_pending
from scheduling.models import Event
from workflows.rules.errors import Refusal
from workflows.rules.event_text import parse_event, tokens_for


def send_event(text: str, environment: Environment, *, actor: str) -> Event:
    """Applied before it returns, after those that were waiting. A refusal is stored, unless it is malformed."""
    parse_event(text)
    apply_pending(environment.pk)
    environment.refresh_from_db()
    now = timezone.now()
    today = environment.today(now)
    event = Event(
        environment=environment,
        text=text,
        tokens=tokens_for(text, environment.properties, today),
        actor=actor,
        schedule_date=today,
        sent_at=now,
    )
    try:
        apply_event(event)
    except Refusal as refusal:
        event.pk = None  # The row that it was given has been rolled back.
        event.outcome, event.message, event.settled_at = (
            Event.Outcome.REFUSED,
            refusal.message,
            timezone.now(),
        )
        event.save()
        raise
    return event
