"""What the stored files lead to: what they break, and when each workflow next runs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date

from django.utils import timezone

from deployments.breakage import broken_since
from deployments.impact import Neighbours, impact_of
from deployments.rules.bundle import Bundle
from deployments.rules.outlook import LiveDeployment, outlook
from deployments.snapshot import Snapshot
from deployments.visibility import visible_environments
from engine.apply_comparison import StatedWorkflows
from engine.apply_report import AppliedWorkflow, ApplyReport
from scheduling.forecast import next_qualifying_date
from scheduling.match_warnings import match_warnings
from scheduling.nightly import next_automatic_date
from scheduling.planning import Sources
from workflows.commit import Commit, reference_warnings
from workflows.history import definitions_stamp
from workflows.models import Workflow
from workflows.rules.caller import Caller
from workflows.rules.definition import AutoBuildSettings, WorkflowDefinition
from workflows.rules.errors import Refusal
from workflows.rules.references import WorkflowReference


class Consequences:
    """Keeps what a rehearsal has found, for as long as no other author has changed anything."""

    def __init__(self) -> None:
        self._found: ApplyReport | None = None
        self._stamp: object = None

    def forget_if_outdated(self) -> None:
        """Call it under the lock, before the first write."""
        if (stamp := definitions_stamp()) != self._stamp:
            self._found, self._stamp = None, stamp

    def add(
        self,
        bundle: Bundle,
        workflows: StatedWorkflows,
        commits: Mapping[Workflow, Commit],
        report: ApplyReport,
        caller: Caller,
        earlier: Snapshot,
    ) -> None:
        if self._found is None:
            self._found = ApplyReport(report.dry_run)
            add_consequences(bundle, workflows, commits, self._found, caller, earlier)
        report.warnings += self._found.warnings
        # A new workflow had another id in the rehearsal.
        described = zip(workflows, self._found.workflows, strict=True)
        report.workflows += [replace(each, id=workflow.id) for workflow, each in described]


def add_consequences(
    bundle: Bundle,
    workflows: StatedWorkflows,
    commits: Mapping[Workflow, Commit],
    report: ApplyReport,
    caller: Caller,
    earlier: Snapshot,
) -> None:
    """Adds to the report what the files lead to. It only reads."""
    report.warnings += broken_since(earlier, [workflow.pk for workflow in workflows], caller)
    _describe_all(workflows, commits, report, caller)
    for notification in (stated.definition for stated in bundle.notifications):
        report.warnings += match_warnings(notification.name, notification.match.document(), caller)


def _describe_all(
    workflows: StatedWorkflows, commits: Mapping[Workflow, Commit], report: ApplyReport, caller: Caller
) -> None:
    neighbours = Neighbours()
    served = {each.name: Sources(each) for each in visible_environments(caller)}
    for workflow, stated in workflows.items():
        report.workflows.append(_describe(workflow, stated.definition, commits[workflow], served))
        impact = impact_of(workflow, stated.definition, commits[workflow].previous, neighbours, caller)
        report.warnings += filter(
            None, [*reference_warnings(stated.definition), impact.warning, *impact.notices]
        )


def _describe(
    workflow: Workflow, definition: WorkflowDefinition, committed: Commit, served: Mapping[str, Sources]
) -> AppliedWorkflow:
    now, number = timezone.now(), committed.version.number
    live = [
        LiveDeployment(each.environment.name, each.pinned_version.number if each.pinned_version else None)
        for each in workflow.deployments.select_related("environment")
        if each.environment.name in served and each.is_live(each.environment.today(now))
    ]
    auto_builds = {
        each.environment: _auto_build(workflow, definition, served[each.environment]) for each in live
    }
    next_dates = {
        name: None if definition.sub_workflow else _next_date(workflow, automatic, served[name])
        for name, automatic in auto_builds.items()
    }
    return AppliedWorkflow(
        id=workflow.id,
        name=workflow.name,
        sub_workflow=definition.sub_workflow,
        version=number,
        changed=committed.changed,
        outlook=outlook(definition, number, live, next_dates, auto_builds),
    )


def _auto_build(
    workflow: Workflow, definition: WorkflowDefinition, sources: Sources
) -> AutoBuildSettings | None:
    """As today's nightly build sees it, which is after the transform rules."""
    # Rules that cannot be applied have a warning of their own.
    with suppress(Refusal):
        for served in sources.matching(
            WorkflowReference(id=workflow.id), sources.environment.today(timezone.now())
        ):
            return served.definition.auto_build_settings
    return definition.auto_build_settings


def _next_date(workflow: Workflow, automatic: AutoBuildSettings | None, sources: Sources) -> date | None:
    if automatic and automatic.enabled:
        return next_automatic_date(sources, workflow, automatic)
    return next_qualifying_date(sources, workflow.id, sources.environment.today(timezone.now()))
