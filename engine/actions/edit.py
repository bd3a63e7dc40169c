"""A builder's edit of one built job. The run changes and the workflow does not."""

from copy import copy
from dataclasses import dataclass
from typing import Any

from engine.actions.consequences import follow_through
from engine.actions.guards import check_above
from engine.actions.jobs import current_job
from engine.actions.rebuilding import replace_nested
from engine.gates.guards import check_gates_of_edited
from engine.passes.items import items_in
from engine.passes.requeueing import go_on_requeueing
from engine.passes.stopping import reap
from engine.rules.for_each import ItemState
from scheduling.board import Board, locked_board
from scheduling.models import Job, Run
from scheduling.planning import NestedPlan, is_outdated, plan_beneath
from scheduling.rules.statuses import ACTIVE, UNSTARTED, JobStatus, RunStatus
from scheduling.rules.stored_job import CannotExpand
from scheduling.seen import check_seen, note_intervention
from scheduling.transitions import note_change, record
from workflows.rules.access import Right
from workflows.rules.caller import Actor
from workflows.rules.errors import Invalid, Refusal
from workflows.rules.job_definition import JobDefinition
from workflows.rules.job_kinds import kind_of
from workflows.rules.parameter_edits import with_changes
from workflows.rules.parsing import parse
from workflows.rules.reasons import authorise_with_reason
from workflows.rules.references import name_key
from workflows.rules.seal import ChangeRequest
from workflows.rules.task_definition import JobType
from workflows.seal import sealed_for, stop_at_seal


@dataclass(frozen=True)
class Edit:
    name: str | None = None
    command: str | None = None
    workflow: dict[str, Any] | None = None  # A reference: its name, and optionally its id.
    reason: str = ""
    seen: str | None = None
    parameters: dict[str, Any] | None = None  # New values by dotted path. None removes one.


def edit_job(job: Job, edit: Edit, *, actor: Actor) -> Job:
    caller = authorise_with_reason(actor, Right.BUILD, job.environment, edit.reason)
    name, task = edited(job, edit)
    preview = copy(job)
    preview.task = task
    plan = plan_beneath(preview) if edit.workflow and job.type == JobType.CONTAINER else None
    with locked_board(job.environment_id, caller) as board:
        current = current_job(board, job)
        check_seen(board, current, edit.seen)
        if (current.name, current.task) != (job.name, job.task):
            raise Refusal(f"Somebody else has just edited '{job.name}'. Look at it again first.")
        check_gates_of_edited(board, current, changes_task=task != job.task)
        _check(board, current, name)
        repoints = bool(plan) and current.status in UNSTARTED and not _runs_its_workflow(board, current)
        if (name, task) == (job.name, job.task) and not repoints and sealed_for(caller, [board.environment]):
            return current  # Or a repeated request would ask somebody to review nothing.
        stop_at_seal(caller, [board.environment], lambda: _request(board, current, edit))
        note_intervention(board, current)
        before, after = {"name": job.name, "task": job.task}, {"name": name, "task": task}
        record(board, current, "edit", before=before, after=after, reason=caller.reason)
        if name != current.name:
            board.set(current, built_name=current.built_name or current.name)
        board.set(current, name=name, task=task, edited=True)
        _rename_beneath(board, current)
        if name != job.name:
            _reword_mentions(board, current)
        if edit.workflow and current.type == JobType.FOR_EACH and task != job.task:
            _forget_unfinished_children(board, current)
        if plan and current.status in UNSTARTED:
            _point_at(board, current, plan)
        follow_through(board)
    return current


def _request(board: Board, job: Job, edit: Edit) -> ChangeRequest:
    asked = {"name": edit.name, "command": edit.command, "workflow": edit.workflow}
    if edit.parameters:
        asked["parameters"] = edit.parameters
    summary = f"Edit the built job {board.path_of(job)} of {board.run_of(job).schedule_date}."
    return ChangeRequest(
        "edit-job", {"job": job.pk, "environment": job.environment_id, "edit": asked}, summary
    )


def edited(job: Job, edit: Edit) -> tuple[str, dict[str, Any]]:
    if edit.name is None and edit.command is None and edit.workflow is None and not edit.parameters:
        raise Invalid("There is nothing to change. Give a name, a command or a workflow, or set a parameter.")
    if edit.parameters and not kind_of(job.type).runs_on_agent:
        raise Invalid(f"'{job.name}' does not run on an agent, so its parameters cannot be set.")
    if edit.command is not None and job.type != JobType.COMMAND:
        raise Invalid(f"'{job.name}' runs no command.")
    if edit.workflow is not None and not job.embeds:
        raise Invalid(f"'{job.name}' runs no workflow.")
    changes = {
        key: value
        for key, value in (("command", edit.command), ("workflow", edit.workflow))
        if value is not None
    }
    parameters = with_changes(job.task.get("parameters") or {}, edit.parameters or {})
    task = {"type": job.type, "parameters": parameters | changes}
    definition, problems = parse(
        JobDefinition, {"name": job.source if edit.name is None else edit.name, "taskDefinition": task}
    )
    if definition is None:
        raise Invalid(f"That edit is not valid: {problems[0].message}.")
    return job.name if edit.name is None else definition.name, {
        "parameters": {}
    } | definition.task_definition.document()


def _check(board: Board, job: Job, name: str) -> None:
    if job.status in ACTIVE:
        raise Refusal(
            f"{board.path_of(job)} is {job.status}. A job can be edited only while it is not active."
        )
    run = board.run_of(job)
    check_above(board, run)
    if name != job.name and any(
        name_key(other.name) == name_key(name) for other in board.jobs_of(run) if other != job
    ):
        raise Refusal(f"'{run.name}' has a job named '{name}' already.")


def _rename_beneath(board: Board, job: Job) -> None:
    for nested in board.runs(Run.objects.filter(parent_job=job)) if job.embeds else ():
        names = board.run_of(job).names.nested(job.name, nested.workflow_name, nested.index)
        if names != nested.names:
            board.set(nested, name=names.name, path=names.path)
            _reword_run(board, nested)
            for below in board.jobs_of(nested):
                _rename_beneath(board, below)


def _reword_mentions(board: Board, job: Job) -> None:
    """Its successors name it in their stored reasons."""
    run = board.run_of(job)
    for successor in board.jobs_at(run, job.successor_positions):
        if successor.status in UNSTARTED or successor.status == JobStatus.NOT_RUN:
            board.review(successor)
    _reword_run(board, run)


def _reword_run(board: Board, run: Run) -> None:
    """Jobs of other workflows name what they wait for, and a failed run names its job at fault."""
    note_change(board, run)
    if run.status == RunStatus.FAILED:
        board.review(run)


def _forget_unfinished_children(board: Board, job: Job) -> None:
    """The messages that still lack a completed child get one of the new workflow."""
    go_on_requeueing(board, job, at_once=True)
    unfinished = items_in(job, ItemState.PENDING, ItemState.FAILED)
    for child in board.runs(Run.objects.filter(item__in=unfinished)):
        board.set(child, superseded=True)
        reap(board, child)
    unfinished.update(run=None)


def _runs_its_workflow(board: Board, job: Job) -> bool:
    nested = board.nested_run(job)
    return nested is not None and not is_outdated(job, nested)


def _point_at(board: Board, job: Job, plan: NestedPlan) -> None:
    if _runs_its_workflow(board, job):
        return
    if isinstance(plan, CannotExpand):
        replace_nested(board, job, None)
        board.set(job, description=plan.message, expansion_failed=True)
    else:
        replace_nested(board, job, plan)
