"""All that an agent writes on its attempts. Each write names the state that it expects to find."""

import json
import uuid
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from config.hints import wake, wake_for_reports
from engine.agents import transfers
from engine.agents.link import Claimed, MessagePiece, Outcome, as_link
from engine.agents.lost import give_up_on
from engine.agents.outcome import outcome_of
from engine.agents.watch import Watch
from engine.models import Attempt
from engine.rules.attempts import ON_AGENT, UNREPORTED, AttemptState, Ending
from engine.rules.message_masking import masked_text
from engine.rules.order import Order
from engine.rules.secret_forms import forms_of
from scheduling import rows
from scheduling.emitted_secrets import note_emitted_secrets
from scheduling.messages import store_messages
from scheduling.models import Agent, EmittedSecret
from scheduling.rules.messages import Batch, checked_message, excess
from workflows.rules.errors import Invalid, Refusal

LONGEST_DETAIL = 10_000

_CLAIM = """
    UPDATE engine_attempt SET state = 'claimed', spool = %s, started_at = %s
    WHERE agent_id = %s AND unreported AND state = 'queued'
        AND EXISTS (SELECT 1 FROM scheduling_agent WHERE id = %s AND spool = %s)
    RETURNING id, "order"
"""
_END = """
    UPDATE engine_attempt SET state = 'ended', unreported = FALSE, open = TRUE,
        ending = %s, detail = %s, exit_code = %s, output = %s, finished_at = %s
    WHERE id = %s AND agent_id = COALESCE(%s, agent_id) AND unreported AND state <> 'queued'
    RETURNING environment_id
"""


class Claim(NamedTuple):
    pk: uuid.UUID
    order: Order


def claim_orders(agent: Agent) -> list[Claimed]:
    """All that is queued for the agent, unless it was replaced. However often it asks, an attempt is given once."""
    now = rows.stored(Attempt, "started_at", timezone.now())
    claimed = rows.query(_CLAIM, agent.spool, now, agent.pk, agent.pk, agent.spool)
    return [Claimed(uuid.UUID(str(pk)).hex, json.loads(order)) for pk, order in claimed]


def claim_queued(agent: Agent) -> list[Claim]:
    """`claim_orders`, for a caller of the engine's own release, which can read every order."""
    return [Claim(uuid.UUID(each.attempt), Order.read(each.order)) for each in claim_orders(agent)]


def unreported(agent: Agent) -> list[Attempt]:
    attempts = Attempt.objects.filter(agent=agent, unreported=True, state__in=UNREPORTED)
    return list(attempts.only("state", "stop", "spool", "environment_id"))


def disown(agent: Agent, attempts: Collection[Attempt], *, spool_intact: bool) -> None:
    """Account for claims of which the spool knows nothing."""
    for attempt in attempts:
        claim = Attempt.objects.filter(pk=attempt.pk, agent=agent, state__in=UNREPORTED)
        if spool_intact and attempt.spool == agent.spool:
            detail = "Its agent stopped before launching it, so it is queued again."
            claim.update(state=AttemptState.VOID, unreported=False, open=True, started_at=None, detail=detail)
        elif attempt.state in ON_AGENT:
            give_up_on(claim, "its agent has lost its record of the launch.")
        else:
            continue
        wake(attempt.environment_id)


def note_timeout(attempt: Attempt, detail: str) -> None:
    Attempt.objects.filter(pk=attempt.pk, state=AttemptState.CLAIMED).update(
        state=AttemptState.TIMING_OUT, detail=_storable(detail)
    )
    wake(attempt.environment_id)


def report(watches: Sequence[Outcome | Watch], agent: Agent | None = None) -> None:
    """Store the agent's outcomes, each with its messages. The engine's own code may give watches, and no agent."""
    if agent is None and not all(isinstance(watch, Watch) for watch in watches):
        raise TypeError("An outcome needs the agent that reports it.")
    outcomes = [
        outcome_of(each, as_link(agent)) if isinstance(each, Watch) else each
        for each in watches
        if isinstance(each, Outcome) or each.report
    ]
    # One statement is a transaction by itself, and saves two trips.
    alone = len(outcomes) == 1 and outcomes[0].messages is None
    with nullcontext() if alone else transaction.atomic():
        # In the order in which a pass locks them.
        ended = [_store(agent, outcome) for outcome in sorted(outcomes, key=lambda outcome: outcome.attempt)]
        for environment_id in set(filter(None, ended)):
            wake_for_reports(environment_id)


def store_piece(family: uuid.UUID, piece: MessagePiece, earlier: Batch | None) -> list[Batch]:
    """Add to the `earlier` messages what they lack of the piece, and return them all. Raises `Invalid`."""
    _, count, size = earlier or ("", 0, 0)
    if not 0 <= piece.first <= count:
        # Not the command's fault, so not `Invalid`: the agent sends its messages again from the first.
        raise Refusal(f"Messages came from number {piece.first} on, but only {count} are stored.")
    lines = [text.encode(errors="surrogatepass") for text in piece.texts[count - piece.first :]]
    if limit := excess(count + len(lines), size + sum(map(len, lines))):
        raise Invalid(f"Its output makes {limit}.")
    texts = [checked_message(line, f"Message {number}") for number, line in enumerate(lines, count + 1)]
    note_emitted_secrets(family, set(filter(None, map(transfers.decoded, piece.secrets))))
    return store_messages(family, texts, earlier)


def _store(agent: Agent | None, outcome: Outcome) -> int | None:
    """Returns the attempt's environment, unless its result is not expected from this agent."""
    ending, at = ending_and_time(outcome)
    detail, output = outcome.detail, []
    if (piece := outcome.messages) and ending is Ending.EXITED:
        family = transfers.lock_for_messages(agent, outcome.attempt)
        if family is None:
            return None
        try:
            output = store_piece(family, piece, transfers.set_aside(outcome.attempt) if piece.first else None)
        except Invalid as error:
            ending, detail = Ending.BAD_OUTPUT, error.message
    if detail:
        families = transfers.expected(agent, outcome.attempt).values("job__run__family")
        secrets = EmittedSecret.objects.filter(family__in=families).values_list("value", flat=True)
        detail = _storable(masked_text(detail, forms_of(map(bytes, secrets))))
    found = rows.query(
        _END,
        ending.value,
        detail,
        outcome.exit_code,
        json.dumps(output),
        rows.stored(Attempt, "finished_at", at),
        rows.stored(Attempt, "id", transfers.attempt_id(outcome.attempt)),
        agent.pk if agent else None,
    )
    return found[0][0] if found else None


def ending_and_time(outcome: Outcome) -> tuple[Ending, datetime]:
    try:
        ending, at = Ending(outcome.ending), datetime.fromisoformat(outcome.at)
    except ValueError as error:
        raise Invalid(f"The outcome cannot be read: {error}.") from None
    if at.tzinfo is None:
        raise Invalid("The outcome's time needs an offset from UTC.")
    if abs(outcome.exit_code or 0) >= 2**31:
        raise Invalid(f"{outcome.exit_code} is not an exit status.")
    return ending, at


def _storable(detail: str) -> str:
    """A file's name may hold what a text column cannot."""
    return detail[:LONGEST_DETAIL].encode(errors="replace").decode().replace("\0", "?")
