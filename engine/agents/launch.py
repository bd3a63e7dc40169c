"""Launches a claimed attempt: noted in the spool first, spawned second, so that it starts at most once."""

import json
import os
import shutil
import time
import uuid
from functools import cache

from config.system_user import system_user
from engine.agents.command_watch import NOTE, CommandWatch, Note
from engine.agents.shim import spawn
from engine.agents.spool import Spool
from engine.agents.watch import Report, Watch
from engine.rules.attempts import Ending
from engine.rules.order import Order
from engine.services.outages import OUTAGES
from scheduling.messages import message_texts
from workflows.rules.errors import Refusal

SECRET_PREFIX = "NESTFLOW_JOB_SECRET_"


def launch(spool: Spool, attempt: uuid.UUID, order: Order) -> Watch:
    entry = spool.entry(attempt)
    try:
        secrets = _secrets(order)
        entry.mkdir()
        with (entry / "input").open("w", encoding="utf-8") as messages:
            messages.writelines(f"{text}\n" for text in message_texts(order.input))
        note = Note(time.time(), order.timeout, order.success_codes, order.family, list(secrets.values()))
        (entry / NOTE).write_text(json.dumps(note._asdict()))
        files = {"NESTFLOW_INPUT": str(entry / "input"), "NESTFLOW_OUTPUT": str(entry / "output")}
        variables = _basics() | order.variables | secrets | files
        shim = spawn(entry, order.parameters["command"], variables, order.directory, spool.bell)
    except OUTAGES:
        # Its input could not be read. The next check-in finds a claim with no launch, and voids it.
        shutil.rmtree(entry, ignore_errors=True)
        raise
    except (OSError, ValueError, Refusal) as error:
        shutil.rmtree(entry, ignore_errors=True)
        return Watch(
            attempt, Report(Ending.NOT_LAUNCHED, f"It could not be launched: {_cause(error, order)}.")
        )
    return CommandWatch(attempt, entry, note, shim)


def pick_up(spool: Spool, attempt: uuid.UUID) -> Watch | None:
    """Resume watching what an earlier process launched. Without a whole note, nothing was spawned."""
    entry = spool.entry(attempt)
    try:
        return CommandWatch(attempt, entry, Note(**json.loads((entry / NOTE).read_text())))
    except (FileNotFoundError, ValueError):
        shutil.rmtree(entry)
        return None


def _secrets(order: Order) -> dict[str, str]:
    if missing := [name for name in order.secrets if SECRET_PREFIX + name not in os.environ]:
        raise Refusal(f"its agent has no secret '{missing[0]}'. Set {SECRET_PREFIX}{missing[0]} there")
    return {name: os.environ[SECRET_PREFIX + name] for name in order.secrets}


@cache
def _basics() -> dict[str, str]:
    """All that a command gets of the agent's own environment."""
    defaults = {"PATH": os.defpath, "HOME": os.path.expanduser("~"), "USER": system_user(), "LANG": "C.UTF-8"}  # noqa: PTH111
    return {name: os.environ.get(name, default) for name, default in defaults.items()}


def _cause(error: Exception, order: Order) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if order.directory and error.filename == order.directory:
        return f"its working directory '{order.directory}' cannot be entered ({error.strerror})"
    return f"{error.strerror}" + (f" ({error.filename})" if error.filename else "")
