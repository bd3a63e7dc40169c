from django.http import HttpRequest, HttpResponse
from django_htmx.http import reswap, retarget

from engine.actions.instruction import Instruction

CONFIRMATION_REQUIRED = "confirmation_required"


def posted_instruction(request: HttpRequest, action: str) -> Instruction:
    form = request.POST
    return Instruction(
        action,
        reason=form.get("reason", "").strip(),
        mode=form.get("mode") or None,
        force="force" in form,
        now="now" in form,
        drain="drain" in form,
    )


def as_dialog(response: HttpResponse) -> HttpResponse:
    """Whatever asked, the answer opens as a dialog."""
    return reswap(retarget(response, "#dialog"), "innerHTML")
