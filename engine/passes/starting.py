"""Starts one job that has everything it waited for."""

from datetime import timedelta
from typing import Any

from engine.gates.asking import word_question
from engine.models import Attempt
from engine.passes import mail, resources
from engine.passes.containers import adopt
from engine.passes.cut_offs import binding_cut_off
from engine.passes.deferral import defer_to_builder
from engine.passes.endings import conclude, end
from engine.passes.for_each import take_messages
from engine.passes.read_ahead import read_beneath
from engine.rules.attempts import Result
from engine.rules.order import Order
from engine.rules.rerun import HEAL
from scheduling.board import Board
from scheduling.confirmation import note_execution
from scheduling.delete import delete_tree
from scheduling.models import Agent, Job
from scheduling.planning import is_outdated
from scheduling.rules.report import BuildReport
from scheduling.rules.statuses import Fault, JobStatus
from scheduling.run_tokens import tokens_in_run
from scheduling.transitions import move_job
from workflows.rules.errors import Invalid
from workflows.rules.job_kinds import OnPlatform, kind_of, load


def start_on_platform(board: Board, job: Job) -> None:
    runs = kind_of(job.type).runs
    if isinstance(runs, OnPlatform):
        load(runs.start)(board, job)
    elif job.is_gate:
        ask(board, job)
    else:
        begin(board, job)  # A person will end it.


def ask(board: Board, gate: Job) -> None:
    try:
        begin(board, gate, word_question(board, gate))
    except Invalid as fault:
        end(board, gate, Result(JobStatus.INITIALIZATION_ERROR, fault.message, Fault.NOT_LAUNCHED.value))


def pass_messages_on(board: Board, job: Job) -> None:
    begin(board, job)
    conclude(board, job, Result(JobStatus.FINISHED_OK, output=mail.received(board, job)))


def refuse_unknown_kind(board: Board, job: Job) -> None:
    description = f"Its kind, '{job.type}', {kind_of(job.type).fault}."
    end(board, job, Result(JobStatus.INITIALIZATION_ERROR, description, Fault.NOT_LAUNCHED.value))


def start_for_each(board: Board, job: Job) -> None:
    resume = job.resume
    begin(board, job)
    take_messages(board, job, resume)


def start_container(board: Board, job: Job) -> None:
    read_beneath(board, job)
    if (nested := board.nested_run(job)) and is_outdated(job, nested) and job.resume != HEAL:
        delete_tree(board, nested, BuildReport(), "Its container was pointed at another workflow.")
    if nested := board.nested_run(job):
        resume = job.resume
        begin(board, job)
        adopt(board, job, nested, resume)
    else:
        defer_to_builder(board, job)


def start_on_agent(board: Board, job: Job, agent: Agent) -> None:
    kind = kind_of(job.type)
    attempt = Attempt(
        job_id=job.pk,
        environment_id=job.environment_id,
        agent_id=agent.pk,
        number=job.attempts + 1,
        order=_order(board, job).stored(),
        edited=job.edited,
        takes_slot=kind.takes_slot,
        queued_at=board.now,
    )
    board.add(attempt)
    # The history outlives the attempt, so it says what was sent where.
    what = kind.headline_of(job.task["parameters"]).strip()
    where = f"on agent '{agent.name}'" + (f" as user '{job.policy.run_as}'" if job.policy.run_as else "")
    reason = f"Attempt {attempt.number} {where}{', as edited' if job.edited else ''}: {what}"
    _leave_queue(board, job, JobStatus.STARTING, reason, attempt=attempt.pk)


def begin(board: Board, job: Job, description: str = "") -> None:
    """Start a job that runs on the platform itself."""
    healing = job.resume == HEAL
    timeout: timedelta | None = job.policy.timeout
    _leave_queue(
        board,
        job,
        JobStatus.RUNNING,
        description,
        description=description,
        begins=not healing,
        attempts=job.attempts + (not healing),
        started_at=job.started_at if healing and job.started_at else board.now,
        deadline=board.now + timeout if timeout else None,
    )


def _leave_queue(
    board: Board, job: Job, status: JobStatus, reason: str, description: str = "", **values: Any
) -> None:
    resources.take(board, job)
    note_execution(board, job)
    move_job(
        board,
        job,
        status,
        reason=reason,
        description=description,
        expansion_failed=False,
        exit_code=None,
        resume="",
        not_before=None,
        first_started_at=job.first_started_at or board.now,
        **values,
    )
    board.review(job)


def _order(board: Board, job: Job) -> Order:
    run, policy = board.run_of(job), job.policy
    facts = {
        "SCHEDULE_DATE": run.schedule_date.isoformat(),
        "ENVIRONMENT": board.environment.name,
        "WORKFLOW": run.workflow_name,
        "RUN_ID": run.pk,
        "JOB": job.name,
        "ATTEMPT": job.attempts + 1,
        "DEPTH": run.depth,
        "PARENT_RUN_ID": run.parent_run_id or "",
    }
    properties = run.environment_properties | run.properties | policy.properties
    texts = "\n".join(kind_of(job.type).token_texts(job.task["parameters"]).values())
    return Order(
        type=job.type,
        parameters=job.task["parameters"],
        variables={"TZ": run.time_zone}
        | properties
        | {f"NESTFLOW_{key}": str(fact) for key, fact in facts.items()},
        secrets=list(policy.secrets),
        directory=policy.working_directory,
        timeout=policy.timeout.total_seconds() if policy.timeout else None,
        success_codes=list(policy.success_exit_codes),
        input=mail.received(board, job),
        family=run.family.hex,
        tokens=tokens_in_run(texts, properties, run, job.name, board.now) if texts else {},
        user=policy.run_as,
        stop_at=stop_at.timestamp() if (stop_at := binding_cut_off(board, job)) else None,
    )
