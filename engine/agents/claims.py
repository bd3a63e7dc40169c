"""All that an agent writes on its attempts. Each write names the state that it expects to find."""

import uuid
from collections.abc import Collection, Sequence

from django.db import connection, transaction
from django.utils import timezone

from config.hints import wake
from engine.agents.watch import Report, Watch
from engine.models import Attempt
from engine.rules.attempts import ON_AGENT, UNREPORTED, AttemptState, Ending
from scheduling.messages import store_messages
from scheduling.models import Agent
from workflows.rules.errors import Invalid

_CLAIM = """
    UPDATE engine_attempt SET state = 'claimed', spool = %s, started_at = %s
    WHERE agent_id = %s AND unreported AND state = 'queued'
    RETURNING id, "order", environment_id
"""


def claim_queued(agent: Agent) -> list[Attempt]:
    """Everything that is queued for the agent. However often it is asked, each attempt is given once."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return list(Attempt.objects.raw(_CLAIM, [agent.spool, now, agent.pk]))


def unreported(agent: Agent) -> list[Attempt]:
    attempts = Attempt.objects.filter(agent=agent, unreported=True, state__in=UNREPORTED)
    return list(attempts.only("state", "stop", "spool", "environment_id"))


def disown(agent: Agent, attempts: Collection[Attempt], *, spool_intact: bool) -> None:
    """Account for claims of which the spool knows nothing."""
    for attempt in attempts:
        claim = Attempt.objects.filter(pk=attempt.pk, state__in=UNREPORTED)
        if spool_intact and attempt.spool == agent.spool:
            detail = "Its agent stopped before launching it, so it is queued again."
            claim.update(state=AttemptState.VOID, unreported=False, open=True, started_at=None, detail=detail)
        elif attempt.state in ON_AGENT:
            detail = "its agent has lost its record of the launch."
            claim.update(state=AttemptState.LOST, ending=Ending.UNKNOWN, detail=detail)
        else:
            continue
        wake(attempt.environment_id)


def note_timeout(attempt: Attempt, detail: str) -> None:
    Attempt.objects.filter(pk=attempt.pk, state=AttemptState.CLAIMED).update(
        state=AttemptState.TIMING_OUT, detail=detail
    )
    wake(attempt.environment_id)


def report(watches: Sequence[Watch]) -> None:
    """Store each result together with the rest of its log and its messages."""
    with transaction.atomic():
        expected = Attempt.objects.filter(pk__in=[watch.attempt for watch in watches], state__in=UNREPORTED)
        environments: dict[uuid.UUID, int] = dict(
            expected.select_for_update().order_by("pk").values_list("pk", "environment_id")
        )
        for watch in watches:
            if watch.report and watch.attempt in environments:
                _store(watch, watch.report)
        for environment_id in set(environments.values()):
            wake(environment_id)


def _store(watch: Watch, report: Report) -> None:
    watch.ship_log()
    ending, detail, output = report.ending, report.detail, []
    try:
        if ending is Ending.EXITED and watch.family:
            output = store_messages(watch.family, watch.messages())
    except Invalid as error:
        ending, detail = Ending.BAD_OUTPUT, error.message
    Attempt.objects.filter(pk=watch.attempt).update(
        state=AttemptState.ENDED,
        unreported=False,
        open=True,
        ending=ending,
        detail=detail,
        exit_code=report.exit_code,
        output=output,
        finished_at=report.at,
    )
