"""Turns a request that met a seal into a change. Surfaces call it once the failed transaction is undone."""

import json
from dataclasses import asdict

from django.contrib.auth.models import User

from deployments.emergency import check_emergency
from deployments.models import Environment
from engine.changes.carry_out import carry_out
from engine.changes.kinds import kind_named
from engine.changes.trail import close, note
from engine.models import Change, ChangeStatus
from workflows.locking import authoring
from workflows.rules.access import Right
from workflows.rules.caller import Actor, authorise
from workflows.rules.reasons import checked_reason
from workflows.rules.seal import NeedsApproval, moved_since, out_of_date


@authoring()
def ask_for_change(needs: NeedsApproval, *, actor: Actor) -> Change:
    """The change that now waits or, in an emergency, has been applied and awaits its review."""
    caller = authorise(actor, Right.OPERATE)
    kind = kind_named(needs.request.kind)
    payload = json.loads(json.dumps(needs.request.payload))  # As it will be read back.
    kind.authorise(payload, caller)
    environments = list(Environment.objects.filter(pk__in=needs.environment_ids).order_by("name_key"))
    if caller.emergency:
        check_emergency(caller, environments)
    change = Change(
        kind=kind.name,
        payload=payload,
        summary=needs.request.summary,
        environments=[each.name for each in environments],
        environment_ids=[each.pk for each in environments],
        status=ChangeStatus.UNREVIEWED if caller.emergency else ChangeStatus.WAITING,
        emergency=caller.emergency,
        reason=checked_reason(caller.reason),
        asked_by=caller.name,
        asked_account=caller.account or _account_named(caller.name),
        asked_way=caller.way,
        rests_on=kind.rests_on(payload),
    )
    if twin := _waiting_twin(change):
        moved = _differences(twin, change)
        if not moved and not caller.emergency:
            return twin
        reason = out_of_date(moved) if moved else f"{caller} applied the same in an emergency."
        close(twin, ChangeStatus.OUT_OF_DATE, caller, reason)
    change.preview = asdict(kind.preview(payload, caller))
    change.save()
    note(change, caller, change.reason)
    if caller.emergency:
        carry_out(change, caller)
    return change


def _account_named(name: str) -> int | None:
    """A shell's user is taken for the owner of the account of that name, whatever it is called later."""
    return User.objects.filter(username__iexact=name).values_list("pk", flat=True).first()


def _waiting_twin(change: Change) -> Change | None:
    waiting = Change.objects.filter(status=ChangeStatus.WAITING, kind=change.kind)
    return next((each for each in waiting if each.payload == change.payload), None)


def _differences(earlier: Change, later: Change) -> list[str]:
    newly_sealed = set(later.environment_ids) - set(earlier.environment_ids)
    return moved_since(earlier.rests_on, later.rests_on) + ["the seals that it meets"] * bool(newly_sealed)
