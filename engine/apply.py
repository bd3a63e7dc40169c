"""Store what definition files say: all of it, or nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar
from uuid import UUID

from django.db import transaction

from deployments.access import Policy
from deployments.change_requests import at_the_seal
from deployments.changes import Change
from deployments.define import check_environment_rules
from deployments.deploy import deploy
from deployments.environments import find_environment
from deployments.models import Environment
from deployments.rehearsal import rehearsing
from deployments.rename import rename, renaming
from deployments.rules.access import Right
from deployments.rules.bundle import Bundle, read_bundle
from deployments.snapshot import snapshot, without_deleted
from deployments.visibility import find_visible_environment, visible_of
from deployments.where_deployed import where_deployed
from engine.apply_changes import record_changes
from engine.apply_commits import commit_all
from engine.apply_comparison import Comparison, StatedWorkflows, compare, standing_of
from engine.apply_consequences import Consequences
from engine.apply_held import Held, RestWaits, what_is_stored
from engine.apply_records import define_records
from engine.apply_report import AppliedRecord, AppliedWorkflow, ApplyReport
from engine.prediction.snapshot import one_snapshot
from scheduling.rebuild_stale import rebuild_stale
from scheduling.stale_marks import MarkedRun, Marks, Reach, doubt_runs, find_marks, store_marks
from workflows.commit import Commit, stored_surroundings
from workflows.files import read_files
from workflows.handed_files import skipped_folders
from workflows.locking import authoring
from workflows.models import Workflow
from workflows.private_copy import on_private_copy, takes_a_copy
from workflows.rules.caller import Actor, Caller, authorise
from workflows.rules.errors import Invalid
from workflows.rules.problems import Problem
from workflows.rules.strictness import Notice, refuse_warnings
from workflows.rules.yaml_reader import Source

__all__ = ["AppliedRecord", "AppliedWorkflow", "ApplyReport", "StatedWorkflows", "apply", "apply_sources"]

TRIES_WITHOUT_LOCK = 3
# So few workflows are judged in less time than it may take to copy the database.
JUDGED_UNDER_LOCK = 20
Finding = TypeVar("Finding", Comparison, Marks)


def apply(
    paths: Sequence[Path],
    *,
    actor: Actor,
    deploy_to: str | None = None,
    dry_run: bool = False,
    force: bool = False,
    strict: bool = False,
    rebuild_unstarted: bool = False,
    comment: str = "",
    check: bool = False,
) -> ApplyReport:
    authorise(actor, Right.BUILD)
    sources, problems = read_files(paths)
    if not sources and not problems:
        raise Invalid(f"There are no definitions in {', '.join(map(str, paths))}.")
    report = apply_sources(
        sources,
        problems,
        actor=actor,
        deploy_to=deploy_to,
        dry_run=dry_run,
        force=force,
        strict=strict,
        rebuild_unstarted=rebuild_unstarted,
        comment=comment,
        check=check,
    )
    if check:
        report.warnings += [
            Notice(f"{folder} was not compared, because it is applied separately.")
            for folder in skipped_folders(paths)
        ]
    return report


def apply_sources(
    sources: Sequence[Source],
    reading_problems: Sequence[Problem] = (),
    *,
    actor: Actor,
    policy: Policy | None = None,
    comment: str = "",
    deploy_to: str | None = None,
    dry_run: bool = False,
    force: bool = False,
    strict: bool = False,
    rebuild_unstarted: bool = False,
    check: bool = False,
) -> ApplyReport:
    """Commit a version of each workflow that changed. A dry run does the same work and rolls it back.

    A `check` is a dry run that only compares, so a draft's uncommitted edits do not stop it.
    Rights go by what would change, so that a builder can apply a whole folder and own only some of it.
    With a `policy`, the actor has the grants of that policy's user.
    If some of it meets a seal, the versions and the rest are stored, and then `RestWaits` is raised.
    """
    actor = authorise(replace(policy.caller, name=str(actor)) if policy else actor, Right.BUILD)
    day_starts = Environment.objects.values_list("day_starts_at", flat=True)
    bundle = read_bundle(sources, stored_surroundings(day_starts))
    dry_run = dry_run or check
    store = partial(
        _store,
        bundle,
        reading_problems,
        Consequences(),
        comment=comment,
        deploy_to=deploy_to,
        force=force,
        strict=strict,
        rebuild_unstarted=rebuild_unstarted,
        check=check,
    )
    if strict and not dry_run and len(bundle.workflows) > JUDGED_UNDER_LOCK and takes_a_copy():
        # Its warnings must be known before it commits, and on SQLite every pass would wait while they are found.
        store(actor.intending(actor.reason), dry_run=True)
    return store(actor, dry_run=dry_run)


def _store(
    bundle: Bundle,
    reading_problems: Sequence[Problem],
    consequences: Consequences,
    actor: Caller,
    *,
    comment: str,
    deploy_to: str | None,
    dry_run: bool,
    force: bool,
    strict: bool,
    rebuild_unstarted: bool,
    check: bool,
) -> ApplyReport:
    report = ApplyReport(dry_run)
    # A pipeline that deploys with a comment checks without one, and its own versions are still routine.
    compare_now = partial(
        compare, bundle, reading_problems, author=actor.name, commented=bool(comment) or check
    )
    with on_private_copy() if dry_run else nullcontext(), _locked_after(compare_now) as comparison:
        consequences.forget_if_outdated()
        workflows = comparison.workflows
        report.changes = [*record_changes(bundle, actor=actor.name), *comparison.changes]
        report.warnings += [warning for changes in report.changes for warning in changes.warnings]
        earlier = snapshot()
        held = Held(actor)
        define_records(bundle, report, held)
        environment = None if deploy_to is None else find_visible_environment(actor, deploy_to)
        actor.require(Right.BUILD, environment)
        sealed_names = _keep_sealed_names(comparison, held)
        names = {
            workflow: stated.definition.name
            for workflow, stated in workflows.items()
            if not workflow._state.adding
        }
        with renaming(names, held.caller):
            commits = commit_all(bundle, comparison, report, actor, comment, force=force, check=check)
        for pk, name in sealed_names.items():
            held.attempt(partial(_rename, pk, name))
        for record in report.environments:
            if record.changed:
                check_environment_rules(find_environment(record.name))
        deploys_to_seal = environment is not None and environment.pk in held.sealed
        if environment and not deploys_to_seal:
            _deploy_lacking(workflows, environment, report, held.caller)
        # Now, since the held steps are about to add to the report.
        done = list(what_is_stored(report, commits, environment)) if held or deploys_to_seal else []
        judge = partial(consequences.add, bundle, workflows, commits, report, actor)
        with held.as_if_approved() if held or deploys_to_seal else nullcontext():
            if environment and deploys_to_seal:
                change = _deploy_lacking(workflows, environment, report, rehearsing(actor))
                if change.workflows:
                    held.add(change.request(), environment.pk)
            # Warnings that cannot undo the apply are found once the lock is free.
            judge_later = not (dry_run or strict or held)
            if not judge_later:
                judge(earlier)
        if strict:
            refuse_warnings(report.warnings)
        reach = Reach(
            workflows=[workflow.pk for workflow in workflows],
            environments=[find_environment(record.name).pk for record in report.environments],
            calendars=bool(report.calendars),
        )
        if dry_run:
            stale = find_marks(reach).stale
        else:
            doubt_runs(_altered(report, commits))
        transaction.set_rollback(dry_run)
    if not dry_run:
        with _locked_after(partial(_find_marks, reach)) as marks:
            stale = store_marks(marks)
    stale = visible_of(actor, stale)
    report.stale_runs = [MarkedRun.of(run) for run in stale]
    if judge_later:
        with one_snapshot():
            judge(without_deleted(earlier))
    report.differs = _differs(report) or bool(held)
    if rebuild_unstarted and not dry_run:
        report.rebuilt = rebuild_stale(stale, actor=actor)
    if held and not dry_run:
        raise RestWaits(held.request(), held.environment_ids, report, done)
    if held:
        report.warnings.append(at_the_seal(held.request(), held.environment_ids, actor))
    return report


@contextmanager
def _locked_after(find: Callable[[], Finding]) -> Iterator[Finding]:
    """Takes the lock once the slow reading is done, and lets go to read again if another author came between."""
    for _ in range(TRIES_WITHOUT_LOCK):
        found = find()
        with authoring():
            if found.is_current():
                yield found
                return
    with authoring():  # Or busy authors could keep it out for ever.
        yield find()


def _find_marks(reach: Reach) -> Marks:
    with one_snapshot():
        return find_marks(reach)


def _altered(report: ApplyReport, commits: Mapping[Workflow, Commit]) -> Reach:
    deployed = set(report.deployed)
    return Reach(
        workflows=[each.pk for each, commit in commits.items() if commit.changed or each.name in deployed],
        environments=[find_environment(record.name).pk for record in report.environments if record.changed],
        calendars=any(record.changed for record in report.calendars),
    )


def _keep_sealed_names(comparison: Comparison, held: Held) -> dict[UUID, str]:
    """A rename that reaches a seal is a step of its own, and the version is committed under the old name."""
    workflows, new_names = comparison.workflows, {}
    for workflow, stated in workflows.items():
        renamed = not workflow._state.adding and workflow.name != stated.definition.name
        if renamed and any(each.pk in held.sealed for each in where_deployed([str(workflow.pk)])):
            new_names[workflow.pk] = stated.definition.name
            definition = stated.definition.model_copy(update={"name": workflow.name})
            workflows[workflow] = replace(stated, definition=definition)
            comparison.standings[workflow] = standing_of(workflow, definition)
    return new_names


def _rename(pk: UUID, name: str, caller: Caller) -> None:
    rename(Workflow.objects.get(pk=pk), name, actor=caller)


def _deploy_lacking(
    workflows: Iterable[Workflow], environment: Environment, report: ApplyReport, caller: Caller
) -> Change:
    deployed = set(environment.deployments.values_list("workflow_id", flat=True))
    lacking = [workflow for workflow in workflows if workflow.id not in deployed]
    report.deployed = [workflow.name for workflow in lacking]
    change = deploy(lacking, environment, actor=caller)
    # What it broke is found later, with what the rest of the apply broke.
    report.warnings += [each for each in change.warnings if each not in change.broken]
    return change


def _differs(report: ApplyReport) -> bool:
    records = [*report.environments, *report.calendars, *report.notifications]
    changed = [record.changed for record in records] + [workflow.changed for workflow in report.workflows]
    return any(changed) or bool(report.deployed)
