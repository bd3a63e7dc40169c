"""Why an action cannot be taken now."""

from collections.abc import Sequence

from engine.gates.asking_again import followers_of, gates_after
from engine.rules.actions import job_actions, run_actions
from scheduling.board import Board
from scheduling.models import Job, Run
from scheduling.rules.statuses import ACTIVE, ENDED_WELL
from scheduling.turns import describe_obstacle, run_at_work
from workflows.rules.errors import Refusal


def check_job_action(board: Board, job: Job, action: str) -> None:
    _check_allowed(board.path_of(job), job.status, action, job_actions(job.status))
    run = board.run_of(job)
    check_above(board, run, stopping=action in ("cancel", "kill"))
    if action == "restart":
        _check_no_active_successor(board, [job, *_would_reopen(board, run)])


def check_run_action(board: Board, run: Run, action: str) -> None:
    if action == "start" and run.is_nested:
        raise Refusal(
            f"'{run.name}' is a nested run, which only its container starts: {run.path}.", code="not_allowed"
        )
    _check_allowed(f"'{run.name}'", run.status, action, run_actions(run.status, nested=run.is_nested))
    check_above(board, run, stopping=action == "cancel")
    if action == "restart":
        _check_no_active_successor(board, _would_reopen(board, run))
    if action == "start" and run.turn and not run.started:
        board.flush()
        if rival := run_at_work(run):
            raise Refusal(
                f"'{run.workflow_name}' is exclusive, and {describe_obstacle(rival)}. Deal with that run first.",
                code="not_allowed",
            )


def check_above(board: Board, run: Run, *, stopping: bool = False) -> None:
    """Nothing is changed beneath a container whose fate is decided. The outermost one is the one to act on."""
    for container, nested in board.levels_down_to(run):
        if why := _closed(container, nested):
            path = board.path_of(container)
            raise Refusal(
                f"It is beneath {path}, which {why}. Act on that container instead.", code="not_allowed"
            )
    runs = [run, *map(board.run_of, board.ancestors(run))]
    if not stopping and (
        cancelling := next((each for each in runs if each.cancelled and not each.has_ended), None)
    ):
        raise Refusal(f"'{cancelling.name}' is being cancelled. Wait until it has ended.", code="not_allowed")


def _closed(container: Job, nested: Run) -> str:
    if container.stop:
        return "is being stopped"
    if container.resolved:
        return f"an operator resolved as {container.status}"
    if container.status in ENDED_WELL:
        return "ended well"
    if nested.superseded or (nested.index and not container.input_fixed):
        return "has moved on to other messages"
    return "ended without running it" if nested.reaped else ""


def _check_allowed(subject: str, status: str, action: str, allowed: Sequence[str]) -> None:
    if action not in allowed:
        raise Refusal(
            f"{subject} is {status}, which does not allow {action}. It allows: {', '.join(allowed)}.",
            code="not_allowed",
        )


def _would_reopen(board: Board, run: Run) -> list[Job]:
    return [container for container in board.ancestors(run) if container.has_ended]


def _check_no_active_successor(board: Board, jobs: Sequence[Job]) -> None:
    for job in jobs:
        # A gate that waits is no obstacle: it asks again. What it let through is one.
        gates = gates_after(board, job) + [job] * job.is_gate
        let_through = [follower for gate in gates for _, follower in followers_of(board, gate)]
        for successor in (*board.jobs_at(board.run_of(job), job.successor_positions), *let_through):
            if successor.status in ACTIVE and not successor.awaits_answer:
                raise Refusal(
                    f"{board.path_of(successor)} follows {board.path_of(job)} and is active. "
                    "Let it finish, or stop it, before this restart.",
                    code="not_allowed",
                )
