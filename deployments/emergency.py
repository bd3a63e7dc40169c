"""Who may pass a seal without waiting. No role includes it: it is a grant of its own."""

from collections.abc import Iterable

from deployments.models import Environment, Grant
from workflows.rules.access import EMERGENCY, Forbidden
from workflows.rules.caller import Caller, Way
from workflows.rules.errors import Invalid


def may_declare_emergency(caller: Caller, environment: Environment | None = None) -> bool:
    """With no environment, whether they may in any."""
    places = _places(caller)
    return bool(places) if environment is None else bool(places & {None, environment.pk})


def require_emergency_grant(caller: Caller, environments: Iterable[Environment]) -> None:
    for environment in environments:
        if not may_declare_emergency(caller, environment):
            how = " A shell has the grants of the account that is named like its system user."
            raise Forbidden(
                f"An emergency needs the emergency grant in environment '{environment}', which '{caller}' "
                f"does not have.{how if caller.way is Way.SHELL else ''}"
            )


def check_emergency(caller: Caller, environments: Iterable[Environment]) -> None:
    require_emergency_grant(caller, environments)
    if not caller.reason:
        raise Invalid("An emergency needs a reason.", code="reason_required", flags="Give --reason.")


def _places(caller: Caller) -> set[int | None]:
    grants = Grant.objects.filter(role=EMERGENCY, user__is_active=True)
    if caller.account is not None:
        grants = grants.filter(user_id=caller.account)
    elif caller.way is Way.SHELL:
        grants = grants.filter(user__username=caller.name)
    else:
        return set()
    return set(grants.values_list("environment_id", flat=True))
